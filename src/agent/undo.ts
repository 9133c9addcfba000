import { types } from "node:util";
import { loadClassContract } from "../contract/index.ts";
import type { MembersOf } from "../values/declared.ts";
import { LacunaError } from "../values/errors.ts";
import { bytesOf, kindOf, own } from "../values/walk.ts";
import type { Agent } from "./agent.ts";
import { isAttachable } from "./attach.ts";
import { coreOf, newId, placeOf } from "./core.ts";
import { currentCall, currentFrame } from "./frame.ts";
import { restoreFields, saveFamily } from "./saving.ts";

/**
 * Runs `work`, and if it throws puts the agent's data fields back in place, so every alias stays valid. The default is
 * the agent whose method is running, if there is one.
 */
export async function withUndo<T>(given: Agent | undefined, work: () => Promise<T>): Promise<T> {
  const { callers = [] } = currentFrame();
  const core = given ? coreOf(given) : (callers.at(-1) ?? currentCall()?.core);
  if (given && !core) throw new LacunaError("invalid", "`agent` must be an instance of a class that extends Agent.");
  if (!core) return work();
  const { agent, membersOf } = core;
  if (!membersOf(agent)) core.declared = (await loadClassContract(agent)).membersOf;
  let above = currentCall()?.plan.place;
  for (const caller of callers) if (caller !== core) above = placeOf(caller, above, newId());
  const place = placeOf(core, above, newId());
  const { log } = place.session;
  const save = (): void => saveFamily(place, (event) => log.append("", event));
  // Otherwise the first call would load the stored fields after this, and undoing would bring back the constructor's.
  await log.hold(() => {
    const lost = restoreFields(place);
    if (lost.length > 0) process.emitWarning(`These fields could not be restored: ${lost.join(", ")}`);
    save();
  });
  const undo = markFields(agent, membersOf);
  core.transactions++;
  try {
    return await work();
  } catch (error) {
    undo();
    throw error;
  } finally {
    if (--core.transactions === 0) await log.hold(save);
  }
}

function markFields(agent: Agent, membersOf: MembersOf): () => void {
  const found = new Set<unknown>();
  const fields = (membersOf(agent) ?? []).filter(({ kind, readonly }) => kind === "field" && !readonly);
  const names = fields.map(({ name }) => name).filter((name) => !isService(own(agent, name)));
  const undos = [markProperties(agent, names, found)];
  for (const value of found) {
    if (typeof value !== "object" || value === null || types.isProxy(value) || isService(value)) continue;
    undos.push(mark(value, membersOf, found));
  }
  return () => {
    for (const undo of undos) undo();
  };
}

function isService(value: unknown): boolean {
  return typeof value === "function" || coreOf(value) !== undefined || isAttachable(value);
}

/** Copies one level of a value, and adds what it holds to `found`. */
function mark(value: object, membersOf: MembersOf, found: Set<unknown>): () => void {
  const kind = kindOf(value);
  if (value instanceof Map || value instanceof Set) {
    const entries: [unknown, unknown][] = [...value.entries()];
    for (const [key, held] of entries) found.add(key).add(held);
    return () => {
      value.clear();
      for (const [key, held] of entries) value instanceof Map ? value.set(key, held) : value.add(held);
    };
  }
  if (Array.isArray(value)) {
    const items: unknown[] = value.slice();
    for (const item of items) if (typeof item === "object") found.add(item);
    return () => {
      if (!Reflect.set(value, "length", 0)) return;
      value.length = items.length;
      items.forEach((item, index) => void Reflect.set(value, index, item));
    };
  }
  if (value instanceof Date) return value.setTime.bind(value, value.getTime());
  if (kind === "bytes") {
    const bytes = Buffer.from(bytesOf(value));
    return () => void bytes.copy(bytesOf(value));
  }
  if (kind !== "object") {
    const names = (membersOf(value) ?? []).filter((member) => member.kind === "field").map(({ name }) => name);
    return markProperties(value, names, found);
  }
  const undo = markProperties(value, Object.keys(value), found);
  return () => {
    // All of them, so that the keys come back in their order.
    if (Object.isExtensible(value)) for (const key of Object.keys(value)) Reflect.deleteProperty(value, key);
    undo();
  };
}

function markProperties(holder: object, names: string[], found: Set<unknown>): () => void {
  const properties = names.map((name) => ({ name, was: Object.getOwnPropertyDescriptor(holder, name) }));
  for (const { was } of properties) if (typeof was?.value === "object") found.add(was.value);
  return () => {
    for (const { name, was } of properties) {
      if (was) Reflect.defineProperty(holder, name, was);
      else Reflect.deleteProperty(holder, name);
    }
  };
}
