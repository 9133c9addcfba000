// When the fields of an agent and its subagents are saved and restored.
import type { NewEvent, Saved } from "../../log/events.ts";
import type { SavedValues } from "../../log/saved.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import type { LacunaError } from "../../values/errors.ts";
import type { Fields } from "./fields.ts";
import type { Migrations } from "./migrations.ts";
import { withSubagents } from "./place.ts";
import { replayOf } from "./replay.ts";
import type { Place } from "./session.ts";
import { openedSync, syncOf } from "./syncs.ts";

/** Why each saved name did not come back, for the model. */
export function losses(values: SavedValues, lost: Record<string, string>): [name: string, reason: string][] {
  const unsaved = [...values].flatMap(([name, { unsaved: reason }]): [string, string][] =>
    reason ? [[name, reason]] : [],
  );
  return [...new Map([...Object.entries(lost), ...unsaved])];
}

/** Saves a value that the program will not supply again. */
export function saveOnce(fields: Fields, values: Record<string, unknown>, anchors: Record<string, unknown>): Saved {
  const snapshots = new Snapshots(fields.membersOf, Infinity);
  snapshots.restore({}, {}, anchors);
  return snapshots.take(values, anchors) ?? {};
}

const openTransactions = new WeakMap<Fields, number>();

/** Brings the fields up to date, and says what an earlier run could not save. Throws where that would make them wrong. */
export function restoreFields(place: Place, migrate?: Migrations): string[] {
  if (!place.session.log.stored) return [];
  const members = withSubagents(place).map((member) => ({ member, sync: syncOf(member) }));
  const replay = replayOf(place);
  const lost = members.flatMap(({ member, sync }) => {
    const saved = place.session.ledger.fields.get(member.path);
    if (!saved || sync.isCurrent(saved)) return [];
    return sync.load(saved, sync.at, {
      migrate: member.fields === place.fields ? migrate : undefined,
      ...replay.catchingUp(member),
    });
  });
  replay.caughtUp();
  return lost;
}

/**
 * Logs the fields that have changed, and gives the error for one that cannot be saved. An agent that is behind its
 * session has nothing to add to it. `byCall` says that a cell or a job may have made the changes.
 */
export function saveFields(place: Place, emit: (event: NewEvent) => unknown, byCall = true): LacunaError | undefined {
  const { log, ledger } = place.session;
  let firstFailure: LacunaError | undefined;
  for (const member of log.stored ? withSubagents(place) : []) {
    if (openTransactions.get(member.fields)) continue;
    const [sync, saved] = [syncOf(member), ledger.fields.get(member.path)];
    if (!sync.isCurrent(saved)) continue;
    const { changes, failure } = sync.take(saved);
    firstFailure ??= failure;
    if (!changes) continue;
    sync.at = log.seq + 1;
    emit({ type: "save", agent: member.path, ...changes, ...(byCall && { byCall }) });
  }
  return firstFailure;
}

/** Opens the session if need be, takes in what others have saved, and stores what the developer's code has changed. */
export async function syncFields(place: Place, migrate?: Migrations, returned?: string): Promise<void> {
  const { log } = place.session;
  await log.hold(() => {
    const lost = restoreFields(place, migrate);
    if (lost.length > 0) process.emitWarning(`These fields could not be restored: ${lost.join(", ")}`, "LacunaWarning");
    const failure = saveFields(place, (event) => log.append("", { ...event, ...(returned && { returned }) }), false);
    if (failure) throw failure;
  });
}

/** Stores what the developer's code has changed outside any call. */
export async function saveBetweenCalls(place: Place, returned?: string): Promise<void> {
  const isChanged = (member: Place): boolean => {
    const sync = openedSync(member);
    return sync?.isOpen === true && sync.changedHere().size > 0;
  };
  if (place.session.log.stored && withSubagents(place).some(isChanged)) await syncFields(place, undefined, returned);
}

/** Calls that are running will save the fields themselves, and a rerun has nothing new until it has caught up. */
export async function saveAfterMethod(place: Place, returned: string | undefined): Promise<void> {
  if (place.session.activity.hasCalls) return;
  const replay = replayOf(place);
  if (returned) replay.returned(returned);
  if (!replay.isReplaying) await saveBetweenCalls(place, returned);
}

/** Runs work during which the agent's fields are not stored, so that a kill rolls them back. */
export async function inTransaction<T>(place: Place, work: () => Promise<T>): Promise<T> {
  const count = (change: number): number => {
    const open = (openTransactions.get(place.fields) ?? 0) + change;
    openTransactions.set(place.fields, open);
    return open;
  };
  // Otherwise the first call would load the stored fields after this, and undoing would bring back the constructor's.
  await syncFields(place);
  count(1);
  try {
    return await work();
  } finally {
    if (count(-1) === 0) await syncFields(place);
  }
}
