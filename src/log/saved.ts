// Adds up `save` events.
import type { Json } from "../values/message.ts";
import { applyEdits, type Edit } from "./edits/apply.ts";
import type { Saved } from "./events.ts";

export type { Edit } from "./edits/apply.ts";
export { difference } from "./edits/difference.ts";

/** It is replaced and never changed. Neither `json` nor `unsaved` means that the name has no saved value. */
export interface SavedValue {
  /** The event that last changed the value, or 0 if there has only been an `about`. */
  seq: number;
  /** Shared with events and with earlier values, so it must not be changed. */
  readonly json?: Json;
  unsaved?: string;
  about?: Json;
  /** Only the agent's first save has written the value. */
  first?: true;
}

export type SavedValues = Map<string, SavedValue>;

/** Edits wait until the value is read, so that a replay copies a list once and not at every push. */
class Version {
  #json: Json = null;
  #pending: { earlier: Version; edits: Edit[] } | undefined;

  static of(json: Json): Version {
    const version = new Version();
    version.#json = json;
    return version;
  }

  edited(edits: Edit[]): Version {
    const version = new Version();
    version.#pending = { earlier: this, edits };
    return version;
  }

  get json(): Json {
    const waiting: Edit[][] = [];
    let known: Version = this;
    for (; known.#pending; known = known.#pending.earlier) waiting.push(known.#pending.edits);
    if (known === this) return this.#json;
    this.#json = applyEdits(known.#json, waiting.reverse().flat());
    this.#pending = undefined;
    return this.#json;
  }
}

const versions = new WeakMap<SavedValue, Version>();

function versionOf(value: SavedValue | undefined): Version | undefined {
  return value && (versions.get(value) ?? (value.json === undefined ? undefined : Version.of(value.json)));
}

function withVersion(value: SavedValue, version: Version | undefined): SavedValue {
  if (!version) return value;
  versions.set(value, version);
  return Object.defineProperty(value, "json", { enumerable: true, get: () => version.json });
}

export function applySaved(
  values: SavedValues,
  changes: Saved & { about?: Record<string, Json> },
  seq: number,
  first = false,
): SavedValues {
  const stamp = (name: string): SavedValue => {
    const about = values.get(name)?.about;
    return { seq, ...(about !== undefined && { about }), ...(first && { first }) };
  };
  const edited = Object.entries(changes.edits ?? {}).map(
    ([name, edits]) => [name, versionOf(values.get(name))?.edited(edits)] as const,
  );
  for (const name of changes.removed ?? []) values.set(name, stamp(name));
  for (const [name, unsaved] of Object.entries(changes.unsaved ?? {})) values.set(name, { ...stamp(name), unsaved });
  for (const [name, json] of Object.entries(changes.set ?? {})) values.set(name, { ...stamp(name), json });
  for (const [name, version] of edited)
    values.set(
      name,
      version ? withVersion(stamp(name), version) : { ...stamp(name), unsaved: "its earlier copy is missing" },
    );
  for (const [name, about] of Object.entries(changes.about ?? {})) {
    const old = values.get(name) ?? { seq: 0 };
    const kept = {
      seq: old.seq,
      ...(old.unsaved !== undefined && { unsaved: old.unsaved }),
      ...(old.first && { first: old.first }),
    };
    values.set(name, withVersion({ ...kept, about }, versionOf(old)));
  }
  return values;
}

export function savedJson(values: SavedValues): Record<string, Json> {
  return Object.fromEntries([...values].flatMap(([name, { json }]) => (json === undefined ? [] : [[name, json]])));
}
