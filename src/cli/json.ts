import type { MembersOf } from "../values/declared.ts";
import { isPlain, visibleEntries } from "../values/walk.ts";

/** A result as JSON: maps, sets and big integers in the forms that `predict` reads, and no hidden member. */
export function toJson(result: unknown, membersOf: MembersOf, indent: number): string {
  const converted = new Map<object, unknown>();
  const convert = (value: object): unknown => {
    if (value instanceof Set) return [...value];
    if (value instanceof Map) return Array.from(value, ([key, held]) => ({ key, value: held }));
    if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
    return Array.isArray(value) || (isPlain(value) && !membersOf(value))
      ? value
      : Object.fromEntries(visibleEntries(value, membersOf));
  };
  const replace = (_: string, value: unknown): unknown => {
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object" || value === null) return value;
    // The same copy each time, so that a cycle is reported as one.
    if (!converted.has(value)) converted.set(value, convert(value));
    return converted.get(value);
  };
  return JSON.stringify(result, replace, indent) ?? "null";
}
