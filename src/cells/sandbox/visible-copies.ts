import { heldBy } from "../../contract/typing/checks.ts";
import type { Typing } from "../../contract/typing/typing.ts";
import { isCollection, isObject, kindOf, own, walk } from "../../values/walk.ts";
import { define } from "./protocol.ts";

export type Write = (object: object, key: string, value: unknown) => void;

interface Prepared {
  values: unknown[];
  /** The functions among them, at any depth. */
  functions: object[];
  /** Makes the changes that the package has made to the copies, if there are any copies, in the originals. */
  writeBack: (() => void) | undefined;
}

/**
 * A package knows nothing of the contract, and would print or send an object whole. So where a cell gives it one that
 * has hidden or undeclared parts, it gets a copy without them.
 */
export class VisibleCopies {
  readonly #typing: Typing;
  readonly #write: Write;
  readonly #originals = new WeakMap<object, object>();

  constructor(typing: Typing, write: Write) {
    this.#typing = typing;
    this.#write = write;
  }

  originalOf<T>(value: T): T {
    return (this.#originals.get(value as object) as T | undefined) ?? value;
  }

  of(values: unknown[]): Prepared {
    const { secretive, functions } = this.#search(values);
    if (secretive.size === 0) return { values, functions, writeBack: undefined };
    const copies = new Map<unknown, object>([...secretive].map((object) => [object, emptyLike(object)]));
    const copied = (value: unknown): unknown => copies.get(value) ?? value;
    for (const [original, copy] of copies as Map<object, object>) {
      this.#originals.set(copy, original);
      if (copy instanceof Set) for (const item of original as Set<unknown>) copy.add(copied(item));
      else if (copy instanceof Map)
        for (const [key, item] of original as typeof copy) copy.set(copied(key), copied(item));
      else for (const [key, value] of heldBy(original, this.#typing)) define(copy, String(key), copied(value));
    }
    const before = new Map([...copies.values()].map((copy) => [copy, { ...copy }]));
    const writeBack = (): void => {
      for (const [copy, was] of before) {
        const original = this.originalOf(copy);
        for (const [key, value] of Object.entries(copy)) {
          if (!Object.is(value, own(was, key))) this.#write(original, key, this.originalOf(value));
        }
        if (Array.isArray(copy) && copy.length < Object.keys(was).length) this.#write(original, "length", copy.length);
        before.set(copy, { ...copy });
      }
    };
    return { values: values.map(copied), functions, writeBack };
  }

  /** Finds the objects that have something to hide, or that hold one which has. */
  #search(values: unknown[]): { secretive: Set<object>; functions: object[] } {
    const typing = this.#typing;
    const secretive = new Set<object>();
    const functions: object[] = [];
    const holders = new Map<object, object[]>();
    const enter = (object: object): unknown[] => {
      const kind = kindOf(object);
      if (typing.lentOf(object) || !(isCollection(kind) || kind === "object" || kind === "instance")) return [];
      const members = isCollection(kind) ? undefined : typing.membersOf(object);
      const isWithheld = (key: string): boolean =>
        typeof own(object, key) !== "function" && !members?.some(({ name }) => name === key);
      if (members && Object.getOwnPropertyNames(object).some(isWithheld)) secretive.add(object);
      return heldBy(object, typing).map(([key, value]) => {
        typing.follow(object, key, value);
        if (isObject(value)) holders.get(value)?.push(object) ?? holders.set(value, [object]);
        return value;
      });
    };
    const leaf = (value: unknown): void => {
      if (typeof value !== "function") return;
      functions.push(value);
      if (typing.claimsOf(value)?.hidden.size) secretive.add(value);
    };
    walk(values, { order: "depth", enter, leaf });
    for (const object of secretive) for (const holder of holders.get(object) ?? []) secretive.add(holder);
    return { secretive, functions };
  }
}

function emptyLike(object: object): object {
  // Bound, a class still makes and recognises its instances, and has none of its statics.
  if (typeof object === "function") return object.bind(undefined);
  if (Array.isArray(object)) return [];
  if (object instanceof Map) return new Map();
  return object instanceof Set ? new Set() : Object.create(Object.getPrototypeOf(object));
}
