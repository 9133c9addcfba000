import type { View } from "./declared.ts";
import { bytesOf, declaredFields, isObject, itemsOf, type Kind, kindOf, own, walk } from "./walk.ts";

/** A copy of one level of an object: the values that it held, and a function that puts them back. */
interface Mark {
  held: unknown[];
  undo(): void;
}

/**
 * Copies an object's visible, writable data fields and all that they hold. The returned function puts the copy back
 * into the same objects, so every alias stays valid. Functions, proxies and services are left as they are.
 */
export function markFields(object: object, { membersOf, isService }: View): () => void {
  const isData = (value: unknown): boolean => typeof value !== "function" && !(isObject(value) && isService(value));
  const fields = (membersOf(object) ?? []).filter(({ kind, readonly }) => kind === "field" && !readonly);
  const names = fields.map(({ name }) => name).filter((name) => isData(own(object, name)));
  const top = markProperties(object, names);
  const undos = [top.undo];
  const enter = (value: object): unknown[] => {
    const kind = kindOf(value);
    if (kind === "proxy" || isService(value)) return [];
    const contents = markContents(value, kind);
    if (contents) undos.push(contents.undo);
    // A subclass of a collection has both contents and fields.
    const declared = kind === "object" ? undefined : declaredFields(value, membersOf);
    if (!declared) return contents?.held ?? [];
    const { held, undo } = markProperties(value, declared);
    undos.push(undo);
    return held.concat(contents?.held ?? []);
  };
  walk(top.held, { order: "breadth", enter });
  return () => {
    for (const undo of undos) undo();
  };
}

function markContents(value: object, kind: Kind): Mark | undefined {
  if (kind === "object") return markPlain(value);
  if (kind === "array") return markArray(value as unknown[]);
  if (kind === "map" || kind === "set") {
    const items = itemsOf(value, kind);
    const undo = (): void => {
      (value as Set<unknown>).clear();
      for (const [key, item] of items) {
        if (kind === "map") (value as Map<unknown, unknown>).set(key, item);
        else (value as Set<unknown>).add(item);
      }
    };
    return { held: items.flat(), undo };
  }
  if (kind === "date") {
    const time = (value as Date).getTime();
    return { held: [], undo: () => (value as Date).setTime(time) };
  }
  if (kind !== "bytes" && kind !== "buffer") return undefined;
  const bytes = Buffer.from(bytesOf(value));
  return { held: [], undo: () => bytes.copy(bytesOf(value)) };
}

function markArray(list: unknown[]): Mark {
  const held = list.slice();
  const undo = (): void => {
    // This fails for a frozen list, which cannot have changed.
    if (!Reflect.set(list, "length", 0)) return;
    list.length = held.length;
    held.forEach((item, index) => void Reflect.set(list, index, item));
  };
  return { held, undo };
}

function markPlain(object: object): Mark {
  const properties = markProperties(object, Object.keys(object));
  const undo = (): void => {
    // Every key is deleted first, so that the keys come back in their order.
    if (Object.isExtensible(object)) for (const key of Object.keys(object)) Reflect.deleteProperty(object, key);
    properties.undo();
  };
  return { held: properties.held, undo };
}

function markProperties(holder: object, names: string[]): Mark {
  const properties = names.map((name) => ({ name, was: Object.getOwnPropertyDescriptor(holder, name) }));
  const undo = (): void => {
    for (const { name, was } of properties) {
      if (was) Reflect.defineProperty(holder, name, was);
      else Reflect.deleteProperty(holder, name);
    }
  };
  return { held: properties.map(({ was }) => was?.value), undo };
}
