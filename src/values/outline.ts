import { types } from "node:util";
import type { MembersOf } from "./declared.ts";
import { ancestors, apparentKindOf, isPlain, type Kind, kindOf, own as ownData, sizeOf } from "./walk.ts";

/** In the source of every class and function that a cell defines. The model wrote those, so nothing in them is hidden. */
export const cellMark = "/*lacuna:cell*/";

/** Stands for a property that only running code could read. */
export const unread: unique symbol = Symbol("getter");

/** What there is to show of an object, found without running any of its code. */
export type Outline =
  | { kind: "atom"; text: string }
  /** Shown as a call, such as `Date("…")`. */
  | { kind: "wrapped"; name: string; value: unknown }
  | { kind: "list"; name: string; length: number; items(): Iterable<unknown> }
  | { kind: "map"; name: string; length: number; items(): Iterable<[unknown, unknown]> }
  | { kind: "record"; name: string; keys: readonly string[]; read(key: string): unknown };

const typedArray: object = Object.getPrototypeOf(Uint8Array.prototype);
const bases = new Set<unknown>(
  [Object, Error, AggregateError, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map(
    (base) => base.prototype,
  ),
);

const own = (object: object, key: PropertyKey): unknown => ownData(object, key, unread);

function inherited(object: object, key: string): unknown {
  const holder = [object, ...ancestors(object)].find((candidate) => Object.hasOwn(candidate, key));
  return holder && own(holder, key);
}

/** Reads through the built-in's own getter, which a subclass cannot override. */
function builtIn<T>(prototype: object, key: string, object: object): T {
  return Reflect.get(prototype, key, object);
}

function constructorOf(prototype: object): object | undefined {
  const found = own(prototype, "constructor");
  return typeof found === "function" && !types.isProxy(found) ? found : undefined;
}

function nameOf(fn: object | undefined): string {
  const name = fn && own(fn, "name");
  return typeof name === "string" ? name.slice(0, 80) : "";
}

function className(chain: readonly object[]): string {
  for (const prototype of chain) {
    const tag = own(prototype, Symbol.toStringTag);
    const name = nameOf(constructorOf(prototype)) || (typeof tag === "string" ? tag.slice(0, 80) : "");
    if (name) return name;
  }
  return "Object";
}

/** Whether objects with this prototype have nothing to hide. */
function isOpen(prototype: object): boolean {
  if (bases.has(prototype)) return true;
  const maker = constructorOf(prototype);
  if (!maker) return !Object.hasOwn(prototype, "constructor") && !Object.hasOwn(prototype, Symbol.toStringTag);
  const source = Function.prototype.toString.call(maker);
  // The second case is a plain object from another realm.
  return source.includes(cellMark) || source.startsWith("function Object() { [native code]");
}

function visibleKeys(object: object, chain: readonly object[], membersOf?: MembersOf): string[] | undefined {
  const members = membersOf?.(object);
  if (!members) {
    const isWholeChain = Object.getPrototypeOf(chain.at(-1) ?? object) === null;
    return isWholeChain && chain.every(isOpen) ? Object.keys(object) : undefined;
  }
  if (isPlain(object)) return Object.keys(object).filter((key) => members.some(({ name }) => name === key));
  return members
    .filter(({ kind, name }) => kind === "accessor" || (kind === "field" && Object.hasOwn(object, name)))
    .map(({ name }) => name);
}

function indexed(name: string, object: object, length: number): Outline {
  function* items(): Iterable<unknown> {
    for (let index = 0; index < length; index++) yield own(object, index);
  }
  return { kind: "list", name, length, items };
}

function record(name: string, fields: Record<string, unknown>): Outline {
  return { kind: "record", name, keys: Object.keys(fields), read: (key) => fields[key] };
}

function builtInOutline(object: object, kind: Kind, name: string, chain: readonly object[]): Outline | undefined {
  const wrapped = (value: unknown): Outline => ({ kind: "wrapped", name, value });
  const length = sizeOf(object, kind);
  switch (kind) {
    case "array":
      return indexed(name, object, length);
    case "bytes":
      return types.isTypedArray(object) ? indexed(name, object, builtIn(typedArray, "length", object)) : undefined;
    case "set":
      return { kind: "list", name, length, items: () => Set.prototype.values.call(object) };
    case "map":
      return { kind: "map", name, length, items: () => Map.prototype.entries.call(object) };
    case "date": {
      const time = Date.prototype.getTime.call(object);
      return wrapped(Number.isNaN(time) ? time : new Date(time).toISOString());
    }
    case "regexp":
      return { kind: "atom", text: pattern(object) };
    case "promise":
      return { kind: "atom", text: "Promise(await it for its value)" };
    case "buffer":
      return record(name, { byteLength: builtIn(ArrayBuffer.prototype, "byteLength", object) });
    case "url":
      return wrapped(builtIn(URL.prototype, "href", object));
    case "image":
      return record(name, imageFields(object));
    case "blob":
      return record(name, blobFields(object, chain));
  }
  if (types.isStringObject(object)) return wrapped(String.prototype.valueOf.call(object));
  if (types.isNumberObject(object)) return wrapped(Number.prototype.valueOf.call(object));
  if (types.isBooleanObject(object)) return wrapped(Boolean.prototype.valueOf.call(object));
  if (chain.includes(URLSearchParams.prototype)) return wrapped(URLSearchParams.prototype.toString.call(object));
  if (!chain.includes(DOMException.prototype)) return undefined;
  const read = (key: string): unknown => builtIn(DOMException.prototype, key, object);
  return record(name, { name: read("name"), message: read("message") });
}

const flags = {
  g: "global",
  i: "ignoreCase",
  m: "multiline",
  s: "dotAll",
  u: "unicode",
  v: "unicodeSets",
  y: "sticky",
};

function pattern(regExp: object): string {
  const set = Object.entries(flags).filter(([, key]) => builtIn(RegExp.prototype, key, regExp));
  return `/${builtIn(RegExp.prototype, "source", regExp)}/${set.map(([letter]) => letter).join("")}`;
}

function imageFields(image: object): Record<string, unknown> {
  const name = own(image, "name");
  const size = builtIn(typedArray, "length", own(image, "bytes") as object);
  return { ...(name ? { name } : {}), mediaType: own(image, "mediaType"), size };
}

function blobFields(blob: object, chain: readonly object[]): Record<string, unknown> {
  return {
    ...(chain.includes(File.prototype) && { name: builtIn(File.prototype, "name", blob) }),
    type: builtIn(Blob.prototype, "type", blob),
    size: builtIn(Blob.prototype, "size", blob),
  };
}

/** The internal slots of a map, a date and the like cannot be read through a proxy, so those count as instances. */
function kindBehind(proxy: object): Kind {
  const kind = apparentKindOf(proxy);
  return ["array", "url", "image", "blob"].includes(kind) ? kind : "instance";
}

/** Runs a proxy's traps if given one, and throws on an object that only poses as a built-in. */
export function outlineOf(object: object, membersOf?: MembersOf): Outline {
  const outline = bareOutline(object, membersOf);
  const follow = membersOf?.follow;
  if (!follow || outline.kind === "atom" || outline.kind === "wrapped") return outline;
  const followed = <T>(key: string | number | undefined, value: T): T => {
    follow(object, key, value);
    return value;
  };
  if (outline.kind === "record") return { ...outline, read: (key) => followed(key, outline.read(key)) };
  const { kind, items: bare } = outline;
  function* items(): Iterable<unknown> {
    let index = 0;
    for (const item of bare()) {
      const [key, value] = kind === "map" ? (item as unknown[]) : [];
      if (kind === "map") yield [followed(undefined, key), followed(index++, value)];
      else yield followed(index++, item);
    }
  }
  return { ...outline, items } as Outline;
}

function bareOutline(object: object, membersOf?: MembersOf): Outline {
  if (typeof object === "function") return { kind: "atom", text: `[Function ${nameOf(object) || "(anonymous)"}]` };
  const chain = ancestors(object);
  const name = className(chain);
  const kind = types.isProxy(object) ? kindBehind(object) : kindOf(object);
  const special = kind === "object" ? undefined : builtInOutline(object, kind, name, chain);
  if (special) return special;
  const keys = visibleKeys(object, chain, membersOf);
  const read = (key: string): unknown => (Object.hasOwn(object, key) ? own(object, key) : inherited(object, key));
  if (kind !== "error") return keys ? { kind: "record", name, keys, read } : { kind: "atom", text: name };
  const cause = Object.hasOwn(object, "cause") ? ["cause"] : [];
  const shown = new Set(["message", ...(keys ?? []), ...cause]);
  shown.delete("stack");
  return { kind: "record", name, keys: [...shown], read };
}
