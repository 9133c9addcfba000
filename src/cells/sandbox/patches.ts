// How the host takes the changes that a cell made to its own copy of an object.
import type { Key } from "../../contract/typing/type.ts";
import type { Access } from "./access.ts";
import { copyOf } from "./built-ins.ts";
import { isAddress, isBytes } from "./protocol.ts";

/** Throws if the changes, taken together, break the object's type. */
export function checkPatch(
  { checks }: Access,
  object: object,
  removed: unknown[],
  written: [unknown, unknown][],
): void {
  if (isBytes(object)) return;
  const [, first] = written[0] ?? [];
  if (object instanceof Date) checks.replace(object, new Date(Number(first)));
  else if (isAddress(object))
    checks.replace(object, new (object instanceof URL ? URL : URLSearchParams)(String(first)));
  else if (Array.isArray(object) || object instanceof Map || object instanceof Set) {
    const after = (): object => {
      const copy = copyOf(object);
      for (const key of removed) (copy as Set<unknown>).delete(key);
      for (const [key, value] of written) {
        if (copy instanceof Map) copy.set(key, value);
        else if (copy instanceof Set) copy.add(key);
        else Reflect.set(copy, String(key), value);
      }
      return copy;
    };
    const added = written.flatMap(([key, value]): [Key, unknown][] => {
      if (Array.isArray(object)) return key === "length" ? [] : [[Number(key), value]];
      return object instanceof Map
        ? [
            [undefined, key],
            [0, value],
          ]
        : [[0, key]];
    });
    checks.change(object, added, after);
  } else {
    const together = Object.fromEntries(written.map(([key, value]) => [String(key), value]));
    for (const [key, value] of Object.entries(together)) checks.write(object, key, value, together);
    for (const key of removed) checks.remove(object, String(key));
  }
}
