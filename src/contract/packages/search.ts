import { types } from "node:util";
import { ancestors, isObject, own } from "../../values/walk.ts";
import type { PackageType } from "./type.ts";
import { isMemberName } from "./visibility.ts";

const mostSearched = 5000;
const deepest = 4;

/**
 * The type of something that a package's object holds, found by looking for it. Confined cells need none of this, since
 * their references carry their types. No getter runs, but a proxy is asked for the members that it lists.
 */
export function typeWithin(root: object, type: PackageType, subject: object): PackageType | undefined {
  const seen = new Set([root]);
  const paths: { object: object; steps: [object, string][] }[] = [{ object: root, steps: [] }];
  for (const { object, steps } of paths) {
    if (object === subject) {
      return steps.reduce<PackageType | undefined>((from, [holder, name]) => from?.member(holder, name), type);
    }
    if (steps.length >= deepest || seen.size > mostSearched) continue;
    for (const [name, value] of membersOf(object)) {
      if (!isObject(value) || seen.has(value)) continue;
      seen.add(value);
      paths.push({ object: value, steps: [...steps, [object, name]] });
    }
  }
  return undefined;
}

function membersOf(object: object): [string, unknown][] {
  if (Array.isArray(object) || ArrayBuffer.isView(object)) return [];
  if (types.isProxy(object)) return Object.entries(object).filter(([name]) => isMemberName(name));
  return [object, ...ancestors(object)]
    .filter((holder) => holder !== Object.prototype && holder !== Function.prototype)
    .flatMap((holder) =>
      Object.getOwnPropertyNames(holder)
        .filter(isMemberName)
        .map((name): [string, unknown] => [name, own(holder, name)]),
    );
}
