import type { MembersOf } from "./declared.ts";
import type { Image } from "./media.ts";
import type { Json } from "./message.ts";
import { preview } from "./preview.ts";
import { apparentKindOf, bytesOf, isObject, visibleEntries } from "./walk.ts";

/** What the model may see of a value, as JSON. */
export function dataOf(value: unknown, membersOf: MembersOf, above: readonly object[] = []): Json {
  if (value === undefined || value === null) return null;
  if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
  if (!isObject(value)) return String(value);
  if (above.includes(value)) return "[Circular]";
  const inner = (key: string | number | undefined, held: unknown): Json => {
    membersOf.follow?.(value, key, held);
    return dataOf(held, membersOf, [...above, value]);
  };
  switch (apparentKindOf(value)) {
    case "array":
    case "set":
      return Array.from(value as Iterable<unknown>, (item, at) => inner(at, item));
    case "map":
      return Array.from(value as Map<unknown, unknown>, ([key, item], at) => [inner(undefined, key), inner(at, item)]);
    case "date":
    case "url":
      return (value as Date | URL).toJSON();
    case "bytes":
    case "buffer":
      return Buffer.from(bytesOf(value)).toString("base64");
    case "image":
      return Buffer.from((value as Image).bytes).toString("base64");
    case "object":
    case "instance": {
      const entries = visibleEntries(value, membersOf).filter(([, held]) => held !== undefined);
      return Object.fromEntries(entries.map(([key, held]) => [key, inner(key, held)]));
    }
    default:
      return preview(value, { membersOf });
  }
}
