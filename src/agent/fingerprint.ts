import type { MembersOf } from "../values/declared.ts";
import { Image } from "../values/media.ts";
import { isPlain, visibleEntries } from "../values/walk.ts";
import { isAttachable } from "./attach.ts";
import { coreOf } from "./core.ts";

// Loaded on first use, since most calls hash nothing.
const createHash = (): import("node:crypto").Hash => process.getBuiltinModule("node:crypto").createHash("sha256");

export function sha256(text: string): string {
  return createHash().update(text).digest("hex").slice(0, 32);
}

/**
 * A hash of a value's visible data that is the same in every process. Hidden members, agents and attached objects
 * count by kind alone: they hold connections and clocks that differ from run to run. Blobs are added to `blobs`.
 */
export function fingerprint(root: unknown, membersOf: MembersOf, blobs: Blob[] = []): string {
  const hash = createHash();
  const seen = new Map<object, number>();
  let text = "";
  const flush = (): void => {
    hash.update(text, "utf16le");
    text = "";
  };
  // A stack in place of recursion, so that depth is no limit.
  for (const stack = [root]; stack.length > 0; ) {
    if (text.length > 65_536) flush();
    const value = stack.pop();
    if (typeof value !== "object" || value === null) {
      const shown = typeof value === "function" ? "" : String(value);
      text += `${typeof value} ${shown.length} ${shown}`;
    } else if (seen.has(value)) {
      text += `again ${seen.get(value)}`;
    } else if (value instanceof Image || ArrayBuffer.isView(value)) {
      const { buffer, byteOffset, byteLength } = value instanceof Image ? value.bytes : value;
      text += `bytes ${byteLength}`;
      flush();
      hash.update(new Uint8Array(buffer, byteOffset, byteLength));
    } else if (value instanceof Blob) {
      text += `blob ${blobs.push(value)} ${value.size}`;
    } else {
      seen.set(value, seen.size);
      const parts = partsOf(value, membersOf);
      text += `parts ${parts.length}`;
      for (const part of parts) stack.push(part);
    }
  }
  flush();
  return hash.digest("hex").slice(0, 32);
}

function partsOf(value: object, membersOf: MembersOf): unknown[] {
  if (Array.isArray(value)) return ["array", ...value];
  if (value instanceof Map || value instanceof Set) return [value instanceof Map ? "map" : "set", ...value];
  if (value instanceof Date) return ["date", value.getTime()];
  if (value instanceof URL || value instanceof RegExp || value instanceof Error) return ["text", String(value)];
  if (value instanceof ArrayBuffer) return [new Uint8Array(value)];
  if (coreOf(value) || isAttachable(value)) return ["service"];
  const entries = visibleEntries(value, membersOf).filter(([, held]) => held !== undefined);
  return [isPlain(value) ? "object" : "instance", ...entries.sort(([a], [b]) => (a < b ? -1 : 1)).flat()];
}

/** The fingerprint of a call's values, with the contents of their blobs. */
export async function valuesHash(values: unknown, membersOf: MembersOf): Promise<string> {
  const blobs: Blob[] = [];
  const hash = createHash().update(fingerprint(values, membersOf, blobs));
  for (const blob of blobs) hash.update(new Uint8Array(await blob.arrayBuffer()));
  return hash.digest("hex").slice(0, 32);
}
