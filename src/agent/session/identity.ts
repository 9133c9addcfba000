// What makes a call the same call when the program runs again, and how a keyed call's result is kept.
import type { Saved } from "../../log/events.ts";
import type { CallRecord } from "../../log/ledger.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import type { Conversation } from "../../prompt/chat/read.ts";
import type { Task } from "../../prompt/task.ts";
import { LacunaError } from "../../values/errors.ts";
import { valuesHash } from "../../values/fingerprint.ts";
import type { Json } from "../../values/message.ts";
import { isService } from "./fields.ts";
import type { Occurrences } from "./occurrences.ts";
import { saveOnce } from "./saving.ts";
import type { Place } from "./session.ts";

export interface Identity {
  identity: string;
  valuesHash: string;
}

interface Origin {
  key: string | undefined;
  thread: string | undefined;
  conversation?: Conversation | undefined;
  parent: { id: string; occurrences: Occurrences } | undefined;
}

/** Undefined for a call that could never be met again. */
export async function identify(
  { session, fields, path }: Place,
  task: Task,
  { key, thread, conversation, parent }: Origin,
): Promise<Identity | undefined> {
  if (key === undefined && (!session.log.stored || task.oneShot)) return undefined;
  // A history that is read back from the thread grows between two tries of one message.
  const said = thread === undefined ? conversation : (conversation?.message ?? conversation?.history);
  // The values of a resumed call are restored beside the fields, and change with them.
  const values = task.resumes ? {} : said ? [task.values, said] : task.values;
  const hash = await valuesHash(values, { membersOf: fields.membersOf, isService });
  // An agent that is on no field is named after its first call, which is not the same in every run. Nor is
  // its place in a list, so both go by their class.
  const agent = path.replace(/#[^/]*/g, "").replace(/[^/]*\]$/, () => fields.agent.constructor.name);
  const method = `${agent} ${task.contract.method}`;
  if (key !== undefined) return { identity: `${method} key ${key}`, valuesHash: hash };
  const same = `${method} ${parent?.id ?? ""} ${thread ?? ""} ${hash}`;
  return { identity: (parent ?? session).occurrences.next(same), valuesHash: hash };
}

function anchorsOf({ fields }: Place, task: Task): Record<string, unknown> {
  return { ...fields.anchors(), "(values)": task.values };
}

/** Gives what a keyed call's end must hold for `keptResult`. */
export function keepResult(place: Place, task: Task, callId: string, result: unknown): { saved?: Saved } {
  if (!place.session.log.stored) {
    place.session.unstored.set(callId, result);
    return {};
  }
  if (task.kind === "predict") return { saved: { set: { result: result as Json } } };
  return { saved: saveOnce(place.fields, { result }, anchorsOf(place, task)) };
}

/** A finished call's result as the model gave it, not yet checked again. */
export function keptResult(place: Place, task: Task, { start, end }: CallRecord): unknown {
  if (!place.session.log.stored) return place.session.unstored.get(start.callId);
  const saved = end?.saved?.set ?? {};
  if (start.kind === "predict") return saved.result;
  const { values, lost } = new Snapshots(place.fields.membersOf).restore(saved, {}, anchorsOf(place, task));
  const reason = end?.saved?.unsaved?.result ?? lost.result;
  if (!reason) return values.result;
  throw new LacunaError(
    "unsupported",
    `The stored result of ${start.method} with key "${start.key}" cannot be given again: ${reason}. The call is not repeated under this key.`,
  );
}
