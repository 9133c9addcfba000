// Keeps the fields of an agent and its subagents in step with their session.
import type { NewEvent, Saved } from "../../log/events.ts";
import type { CallRecord, Ledger, SavedValues } from "../../log/ledger.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import type { Json } from "../../values/message.ts";
import { type Fields, isService } from "./fields.ts";
import { withSubagents } from "./place.ts";
import type { Place } from "./session.ts";

/** Names that no field can have, for what is saved beside the data fields. */
const contextName = "(context)";
const attachmentName = (field: string): string => `(${field})`;

export function savedJson(values: SavedValues): Record<string, Json> {
  return Object.fromEntries([...values].flatMap(([name, { json }]) => (json === undefined ? [] : [[name, json]])));
}

/** Why each saved name did not come back, for the model. */
export function losses(values: SavedValues, lost: Record<string, string>): [name: string, reason: string][] {
  const unsaved = [...values].flatMap(([name, { unsaved: reason }]): [string, string][] =>
    reason ? [[name, reason]] : [],
  );
  return [...new Map([...Object.entries(lost), ...unsaved])];
}

/** Saves a value that the program will not supply again. */
export function saveOnce(fields: Fields, values: Record<string, unknown>, anchors: Record<string, unknown>): Saved {
  const snapshots = new Snapshots(fields.membersOf);
  snapshots.restore({}, {}, anchors);
  return snapshots.take(values, anchors) ?? {};
}

/** Tracks how one agent's fields differ from one session's copy of them. */
class FieldSync {
  readonly #fields: Fields;
  readonly #snapshots: Snapshots;
  /** The last event that the fields reflect. */
  #at = 0;
  /** The JSON text that the log holds of the context blocks and of each attached object. */
  readonly #extras = new Map<string, string>([[contextName, "{}"]]);
  /** Changes that were taken but not yet logged. */
  #unlogged: Record<string, Json> = {};
  #started = false;

  constructor(fields: Fields) {
    this.#fields = fields;
    this.#snapshots = new Snapshots(fields.membersOf);
  }

  isCurrent(saved: SavedValues | undefined): boolean {
    return ![...(saved?.values() ?? [])].some(({ seq }) => seq > this.#at);
  }

  /** Moves the fields forward to `saved`, never back. A field that only this process has changed keeps its value. */
  restore(saved: SavedValues): string[] {
    if (this.isCurrent(saved)) return [];
    const isNew = (name: string): boolean => (saved.get(name)?.seq ?? 0) > this.#at;
    const earlierBlocks: Record<string, string> = JSON.parse(this.#extras.get(contextName) ?? "{}");
    const local = this.#started ? Object.entries(this.take(this.#at)?.set ?? {}) : [];
    this.#unlogged = Object.fromEntries(local.filter(([name]) => !isNew(name)));
    const all = Object.entries({ ...savedJson(saved), ...this.#unlogged });
    const current = this.#data();
    const data = Object.fromEntries(all.filter(([name]) => this.#isData(name)));
    const { values, lost } = this.#snapshots.restore(data, current, this.#anchors(current));
    Object.assign(this.#fields.agent, values);
    for (const [name, json] of all.filter(([name]) => name.startsWith("(") && isNew(name))) {
      this.#extras.set(name, JSON.stringify(json));
      if (name === contextName) this.#fields.context.restore(json as Record<string, string>, earlierBlocks);
      else this.#restoreAttachment(name, json);
    }
    const news = losses(saved, lost).filter(([name]) => isNew(name));
    this.#at = Math.max(...[...saved.values()].map(({ seq }) => seq));
    this.#started = true;
    return news.map(([name, reason]) => `this.${name} (${reason})`);
  }

  /** What has changed, which the caller logs as event `seq`. */
  take(seq: number): Saved | undefined {
    const data = this.#data();
    const changes = this.#snapshots.take(data, this.#anchors(data));
    const set = { ...this.#unlogged, ...changes?.set };
    for (const [name, json] of this.#currentExtras()) {
      const text = JSON.stringify(json);
      if (text !== this.#extras.get(name)) set[name] = JSON.parse(text);
      this.#extras.set(name, text);
    }
    this.#unlogged = {};
    this.#started = true;
    if (!changes && Object.keys(set).length === 0) return undefined;
    this.#at = seq;
    return { ...changes, set };
  }

  /** Whether a `take` would find anything. */
  hasChanges(): boolean {
    this.#unlogged = this.#started ? (this.take(this.#at)?.set ?? {}) : {};
    return Object.keys(this.#unlogged).length > 0;
  }

  #isData(name: string): boolean {
    const { agent, membersOf } = this.#fields;
    const member = membersOf(agent)?.find((declared) => declared.name === name);
    if (member?.kind !== "field" || member.readonly) return false;
    const value: unknown = Reflect.get(agent, name);
    return typeof value !== "function" && !isService(value);
  }

  #data(): Record<string, unknown> {
    return Object.fromEntries(this.#fields.visible().filter(([name]) => this.#isData(name)));
  }

  #anchors(data: Record<string, unknown>): Record<string, unknown> {
    return Object.fromEntries(Object.entries(this.#fields.anchors()).filter(([name]) => !Object.hasOwn(data, name)));
  }

  #currentExtras(): [string, Json][] {
    const fields = this.#fields;
    const attached = fields.all().flatMap(([field, value]): [string, Json][] => {
      const json = fields.attachments.of(field, value)?.save?.();
      return json === undefined ? [] : [[attachmentName(field), json]];
    });
    return [[contextName, fields.context.fixed()], ...attached];
  }

  #restoreAttachment(name: string, json: Json): void {
    const found = this.#fields.all().find(([field]) => attachmentName(field) === name);
    if (found) this.#fields.attachments.of(...found)?.restore?.(structuredClone(json));
  }
}

/** By ledger and not by session, so that a session that was rebuilt from its store starts afresh. */
const syncs = new WeakMap<Ledger, WeakMap<Fields, FieldSync>>();
const openTransactions = new WeakMap<Fields, number>();

function syncOf({ fields, session }: Place): FieldSync {
  const ofSession = syncs.get(session.ledger) ?? new WeakMap<Fields, FieldSync>();
  const sync = ofSession.get(fields) ?? new FieldSync(fields);
  syncs.set(session.ledger, ofSession.set(fields, sync));
  return sync;
}

/** Brings the fields up to date, or up to `asOf`, and says what could not be brought back. */
export function restoreFields(place: Place, asOf?: CallRecord["fields"]): string[] {
  if (!place.session.log.stored) return [];
  const savedAt = (path: string): SavedValues | undefined => {
    if (!asOf) return place.session.ledger.fields.get(path);
    return path.startsWith(place.path) ? asOf.get(path.slice(place.path.length)) : undefined;
  };
  return withSubagents(place).flatMap((member) => syncOf(member).restore(savedAt(member.path) ?? new Map()));
}

/** Logs the fields that have changed. An agent that is behind its session has nothing to add to it. */
export function saveFields(place: Place, emit: (event: NewEvent) => unknown): void {
  const { log, ledger } = place.session;
  for (const member of log.stored ? withSubagents(place) : []) {
    if (openTransactions.get(member.fields)) continue;
    const sync = syncOf(member);
    const changes = sync.isCurrent(ledger.fields.get(member.path)) && sync.take(log.seq + 1);
    if (changes) emit({ type: "save", agent: member.path, ...changes });
  }
}

/** Stores what the developer's code has changed outside any call. */
export async function saveBetweenCalls(place: Place): Promise<void> {
  const { log } = place.session;
  if (!log.stored || !withSubagents(place).some((member) => syncOf(member).hasChanges())) return;
  await log.hold(() => saveFields(place, (event) => log.append("", event)));
}

/** Runs work during which the agent's fields are not stored, so that a kill rolls them back. */
export async function inTransaction<T>(place: Place, work: () => Promise<T>): Promise<T> {
  const { log } = place.session;
  const save = (): void => saveFields(place, (event) => log.append("", event));
  const count = (change: number): number => {
    const open = (openTransactions.get(place.fields) ?? 0) + change;
    openTransactions.set(place.fields, open);
    return open;
  };
  // Otherwise the first call would load the stored fields after this, and undoing would bring back the constructor's.
  await log.hold(() => {
    const lost = restoreFields(place);
    if (lost.length > 0) process.emitWarning(`These fields could not be restored: ${lost.join(", ")}`);
    save();
  });
  count(1);
  try {
    return await work();
  } finally {
    if (count(-1) === 0) await log.hold(save);
  }
}
