// The commands that take sessions out of a store, or put them in.
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import type { LogEvent } from "../../log/events.ts";
import type { SessionInfo, Store } from "../../log/store.ts";
import { openStore } from "../../log/stores/index.ts";
import type { Trajectory } from "../../trace/atif.ts";
import { toAtif } from "../../trace/convert.ts";
import { importTrajectories } from "../../trace/import.ts";
import { toEvents } from "../../trace/to-events.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { counted, inertJson, oneLine } from "../text.ts";
import { UsageError } from "../usage.ts";
import { type Session, sessionAt, type Where } from "./source.ts";
import { isFolder, locationOf, readerAt } from "./store.ts";
import type { Report } from "./text.ts";

function storeOnly(given: string | undefined): string {
  const where = locationOf(given);
  if (isFolder(where)) throw new UsageError(`${where} is a folder, and runs are only read here. Give a store.`);
  return where;
}

function named(names: readonly string[]): string[] {
  const shown = names.slice(0, 20).map((name) => `  ${oneLine(name, 100)}`);
  return names.length > 20 ? [...shown, `  … and ${names.length - 20} more`] : shown;
}

function trajectoryOf({ name, events, trajectory }: Session): Trajectory {
  return trajectory ?? toAtif({ format: "events", events }, { session: name });
}

export async function exportSession(
  name: string | undefined,
  { store, format, out, json }: Where & { format: "atif" | "events"; out?: string; json?: boolean },
): Promise<Report | undefined> {
  const session = await sessionAt(store, name);
  if (session.events.length === 0) throw new LacunaError("invalid", `"${session.name}" left no trajectory.`);
  const value = format === "atif" ? trajectoryOf(session) : session.events;
  const items = Array.isArray(value) && !json ? value : [value];
  const text = items.map((item) => inertJson(item, format === "atif" && !json ? 2 : 0)).join("\n");
  if (out === undefined) return void console.log(text);
  await writeFile(out, `${text}\n`, { flag: "wx" }).catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EEXIST" ? "it exists. Choose another name" : cause.message;
    throw new LacunaError("invalid", `${out} was not written: ${why}.`, { cause });
  });
  return { json: { session: session.name, file: out }, lines: [`Wrote ${oneLine(session.name, 100)} to ${out}.`] };
}

export async function importFile(file: string, flags: Where & { session?: string }): Promise<Report> {
  const where = storeOnly(flags.store);
  const { readText } = await import("../../eval/data/records.ts");
  const trajectories = await readText(file)
    .then(importTrajectories)
    .catch((cause: unknown) => {
      const why = messageOf(cause);
      throw new LacunaError("invalid", why.includes(file) ? why : `${file}: ${why}`, { cause });
    });
  const own = trajectories.map((trajectory) => trajectory.session_id);
  const isNamed = flags.session === undefined && own.every(Boolean) && new Set(own).size === own.length;
  const stem = flags.session ?? basename(file).replace(/(?<=.)(\.(traj|jsonl?|gz))+$/i, "");
  const names = own.map((id, at) => (isNamed ? String(id) : own.length > 1 ? `${stem}-${at + 1}` : stem));
  const logs = trajectories.map((trajectory) => toEvents(trajectory, Date.now()));
  const store = await openStore(where);
  for (const name of names) await mustBeNew(store, name);
  for (const [at, name] of names.entries()) await create(store, name, logs[at] ?? []);
  return { json: { imported: names }, lines: [`Imported ${counted(names.length, "session")}:`, ...named(names)] };
}

async function mustBeNew(store: Store, name: string): Promise<void> {
  if ((await store.read(name, 0, 1)).length === 0) return;
  throw new LacunaError("conflict", `Session "${name}" exists already. Choose another name with --session.`);
}

async function create(store: Store, name: string, events: readonly LogEvent[]): Promise<void> {
  const claim = await store.claim(name);
  try {
    await claim.append(events);
  } finally {
    await claim.release();
  }
}

const minutesIn: Record<string, number> = { m: 1, h: 60, d: 24 * 60, w: 7 * 24 * 60 };

function ageMs(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)([mhdw])$/.exec(text) ?? [];
  if (!amount) throw new UsageError(`--older-than takes an age such as 90m, 12h, 30d or 8w, not "${text}".`);
  return Number(amount) * (minutesIn[unit] ?? 0) * 60_000;
}

export async function erase(
  names: string[],
  { store: where, olderThan, dryRun = false }: Where & { olderThan?: string; dryRun?: boolean },
): Promise<Report> {
  if (names.length === 0 && olderThan === undefined) throw new UsageError("Name sessions, or give --older-than.");
  const before = olderThan === undefined ? Number.POSITIVE_INFINITY : Date.now() - ageMs(olderThan);
  const location = storeOnly(where);
  const store = await readerAt(location);
  const all = await store.list();
  const unknown = names.find((name) => !all.some(({ session }) => session === name));
  if (unknown !== undefined) {
    throw new LacunaError("invalid", `There is no session "${unknown}", so nothing was deleted. Give whole names.`);
  }
  const isChosen = ({ session, updated }: SessionInfo): boolean =>
    updated < before && (names.length === 0 || names.includes(session));
  const deleted: string[] = [];
  const failed: { session: string; message: string }[] = [];
  for (const { session, events } of all.filter(isChosen)) {
    // It may have been used while others were being deleted.
    if (olderThan !== undefined && (await store.read(session, events, 1)).length > 0) continue;
    try {
      if (!dryRun) await (await openStore(location)).delete(session);
      deleted.push(session);
    } catch (error) {
      if (!(error instanceof LacunaError && error.code === "busy")) throw error;
      failed.push({ session, message: error.message });
      process.exitCode = 1;
    }
  }
  const done = `${dryRun ? "Would delete" : "Deleted"} ${counted(deleted.length, "session")} of ${all.length}.`;
  const problems = failed.slice(0, 20).map(({ message }) => oneLine(message, 300));
  return { json: { deleted, failed, dryRun }, lines: [done, ...named(deleted), ...problems] };
}
