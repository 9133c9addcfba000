import type { MembersOf } from "../../values/declared.ts";
import type { Json } from "../../values/message.ts";
import type { Key, Places } from "./places.ts";

export type Entries = [string, Json][];

/**
 * JSON data is saved as it is, and all else as one of these. A tag's meaning never changes: a new form gets a new tag,
 * which an older reader reports as lost.
 */
export type Tagged =
  | { $: "undefined" | "hole" }
  | { $: "number" | "bigint" | "url"; text: string }
  | { $: "date"; time: number | null }
  | { $: "regexp"; source: string; flags: string; lastIndex: number }
  | { $: "bytes"; class: string; base64: string }
  | { $: "image"; base64: string; name: string | null }
  | { $: "error"; class: string; message: string; entries: Entries }
  | { $: "set"; items: Json[] }
  | { $: "map"; entries: [Json, Json][] }
  /** An object without a prototype, or with a key that needs care. */
  | { $: "object"; bare: boolean; entries: Entries }
  /** `whole`: the entries are all that it holds, so it can be made without its constructor. */
  | { $: "instance"; class: string; whole: boolean; entries: Entries }
  /** The object that was saved `index`th under `name`. */
  | { $: "same"; name: string; index: number }
  | { $: "anchor"; path: Key[]; fingerprint: number | null }
  /** An object that the constructor made at `path`, or with null did not make, unlike the one it put here. */
  | { $: "moved"; path: Key[] | null; value: Json }
  /** Stands in for an earlier copy that is out of date. */
  | { $: "unsaved"; reason: string };

export interface Surroundings {
  membersOf: MembersOf;
  /** The objects as the constructor made them. */
  origins: Places;
  anchors(): Places;
  /** Whether the anchors are as they are now, rather than as the constructor made them. */
  live: boolean;
}

/** Why a value cannot be saved or restored, in words for the model. */
export class Refusal {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}
