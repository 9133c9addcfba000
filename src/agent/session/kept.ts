// Saves values for a later process, in which what the agent holds must be that very object again, and no copy.
import type { Kept } from "../../log/events.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import { isCollection, isObject, itemsOf, kindOf, own, walk } from "../../values/walk.ts";
import type { Fields } from "./fields.ts";
import { saveOnce } from "./saving.ts";

type Named = Record<string, unknown>;
type Path = (string | number)[];

const searchedObjects = 500_000;

/**
 * A snapshot refers only to objects near the top of visible fields. Of the others that `partsOf` picks, those that the
 * agent holds are kept by their path too, if that `isSound`.
 */
export function keep(
  fields: Fields,
  values: Named,
  partsOf: (values: Named) => unknown[],
  isSound: (path: Path) => boolean = () => true,
): Kept {
  const saved = saveOnce(fields, values, fields.anchors());
  const back = new Set(partsOf(bringBack(fields, saved).values));
  const copied = partsOf(values).filter((part) => !back.has(part));
  const found = pathsTo(fields.agent, new Set(copied.filter(isObject))).filter(([, path]) => isSound(path));
  if (found.length === 0) return saved;
  const anchors = Object.fromEntries(found.map(([object], at) => [`(held ${at})`, object]));
  const held = Object.fromEntries(found.map(([, path], at) => [`(held ${at})`, path]));
  return { ...saveOnce(fields, values, { ...fields.anchors(), ...anchors }), held };
}

/** `lost` says why each of the others did not come back. */
export function bringBack(fields: Fields, kept: Kept | undefined): { values: Named; lost: Record<string, string> } {
  const held = Object.entries(kept?.held ?? {}).map(([name, path]) => [name, path.reduce(step, fields.agent)]);
  const anchors = { ...fields.anchors(), ...Object.fromEntries(held) };
  const { values, lost } = new Snapshots(fields.membersOf).restore(kept?.set ?? {}, {}, anchors);
  return { values, lost: { ...lost, ...kept?.unsaved } };
}

function step(holder: unknown, key: string | number): unknown {
  return isObject(holder) ? entriesOf(holder).find(([name]) => name === key)?.[1] : undefined;
}

/** All that an object holds, hidden or not. A number is a position, and a map's other keys go by theirs. */
function entriesOf(holder: object): [string | number, unknown][] {
  const kind = kindOf(holder);
  if (isCollection(kind)) {
    const isNamed = (key: unknown): boolean => kind === "map" && (typeof key === "string" || typeof key === "number");
    return itemsOf(holder, kind).map(([key, item], at) => [isNamed(key) ? JSON.stringify(key) : at, item]);
  }
  return kind === "object" || kind === "instance" ? Object.keys(holder).map((key) => [key, own(holder, key)]) : [];
}

/** The shortest path to each wanted object that can be found. */
function pathsTo(root: object, wanted: Set<object>): [object, Path][] {
  const parents = new Map<object, [holder: object, key: string | number]>();
  let left = wanted.size;
  const enter = (holder: object): unknown[] => {
    if (left === 0 || parents.size > searchedObjects) return [];
    return entriesOf(holder).flatMap(([key, child]) => {
      if (!isObject(child) || child === root || parents.has(child)) return [];
      parents.set(child, [holder, key]);
      if (wanted.has(child)) left--;
      return [child];
    });
  };
  walk([root], { order: "breadth", enter });
  const pathOf = (object: object): Path => {
    const path: Path = [];
    for (let link = parents.get(object); link; link = parents.get(link[0])) path.unshift(link[1]);
    return path;
  };
  return [...wanted].filter((object) => parents.has(object)).map((object) => [object, pathOf(object)]);
}
