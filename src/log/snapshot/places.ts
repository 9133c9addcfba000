import { types } from "node:util";
import type { MembersOf } from "../../values/declared.ts";
import { isCollection, isObject, itemsOf, own, walk } from "../../values/walk.ts";
import { savedKindOf } from "./classes.ts";

/** One step of a path. */
export type Key = string | number;

/** An object, and where it was found. */
export interface Place {
  value: object;
  key: Key;
  parent: Place | undefined;
  children?: Map<Key, Place>;
  /** What an object's properties were when it was found, and which of them have been something else since. */
  initial?: { values: Map<Key, unknown>; changed: Set<Key> };
  /** For what cannot be saved, a sign of its contents when they were first asked for. */
  sign?: string;
}

export function pathOf(place: Place): Key[] {
  return place.parent ? [...pathOf(place.parent), place.key] : [place.key];
}

/** A map's value goes by its key where that is a string or number, and otherwise by its position. */
export function mapKey(key: unknown, index: number): Key {
  if (typeof key === "string") return `=${key}`;
  return typeof key === "number" ? `#${key}` : index;
}

/** Listing an object's keys cannot stop early, so one with very many is not asked twice. */
const crowded = new WeakSet<object>();

/** The first `most` values that an object visibly holds, each under the key that a saved path has for it. */
export function keyedChildren(value: object, membersOf: MembersOf, most: number): [Key, unknown][] {
  if (typeof value === "function" || types.isProxy(value) || crowded.has(value)) return [];
  const kind = savedKindOf(value);
  if (isCollection(kind)) {
    return itemsOf(value, kind, most).map(([key, child], at) => [kind === "map" ? mapKey(key, at) : at, child]);
  }
  if (kind && kind !== "object") return [];
  const keys = membersOf(value)?.map(({ name }) => name) ?? (kind ? Object.keys(value) : []);
  if (keys.length > 20_000) crowded.add(value);
  return keys.slice(0, most).map((key) => [key, own(value, key)]);
}

/** Where the objects within some named values are, as far as a bounded search finds them. Nearer ones come first. */
export class Places {
  readonly roots = new Map<Key, Place>();
  readonly #places = new Map<object, Place>();

  /** Looks at `limit` entries under each name. */
  constructor(named: Record<string, unknown>, membersOf: MembersOf, limit: number, keepsInitial = false) {
    for (const name of Object.keys(named).sort()) this.#add(own(named, name), name, undefined);
    for (const root of new Set(this.roots.values())) {
      let left = limit;
      const enter = (value: object): unknown[] | undefined => {
        if (left <= 0) return undefined;
        // Only half of what is left, so that one long list leaves room for what lies beside and inside it.
        const children = keyedChildren(value, membersOf, Math.ceil(left / 2));
        left -= children.length;
        const parent = this.#places.get(value);
        const added: unknown[] = [];
        for (const [key, child] of children) if (this.#add(child, key, parent)) added.push(child);
        if (keepsInitial && parent && !isCollection(savedKindOf(value))) {
          parent.initial = { values: new Map(children), changed: new Set() };
        }
        return added;
      };
      walk([root.value], { order: "breadth", enter });
    }
  }

  of(value: object): Place | undefined {
    return this.#places.get(value);
  }

  at([name = "", ...keys]: Key[]): Place | undefined {
    return keys.reduce<Place | undefined>((place, key) => place?.children?.get(key), this.roots.get(name));
  }

  /** The prototypes of the instances and the classes found. */
  prototypes(): object[] {
    const found = new Set<unknown>();
    for (const value of this.#places.keys()) {
      found.add(typeof value === "function" ? own(value, "prototype") : Object.getPrototypeOf(value));
    }
    return [...found].filter(isObject);
  }

  /** Returns whether the value is an object that was not met before. */
  #add(value: unknown, key: Key, parent: Place | undefined): boolean {
    if (!isObject(value)) return false;
    const known = this.#places.get(value);
    const place = known ?? { value, key, parent };
    if (parent) parent.children ??= new Map();
    (parent?.children ?? this.roots).set(key, place);
    if (!known) this.#places.set(value, place);
    return !known;
  }
}

/**
 * Tells a list's element from its neighbours, by its first plain fields: a list that was reordered is supplied again
 * in its first order, and its path would then lead to another element.
 */
export function elementHash(value: object, membersOf: MembersOf): number {
  let hash = 0;
  for (const [, child] of keyedChildren(value, membersOf, 8)) {
    const text = isObject(child) ? "" : String(child).slice(0, 64);
    for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 31) + text.charCodeAt(index)) | 0;
  }
  return hash;
}
