// The allow-list. Whatever the child asks of a host object is decided here, from the object itself.
import { types } from "node:util";
import type { Member, MembersOf } from "../../values/declared.ts";
import { apparentKindOf, isPlain } from "../../values/walk.ts";
import { define, type HandleType, isIndex, type Kind } from "./protocol.ts";

/** Members that cannot be assigned to. */
export function fixedMembers(methods: string, accessors = "", fields = ""): Member[] {
  const list = (names: string, kind: Member["kind"]): Member[] =>
    (names.match(/\S+/g) ?? []).map((name) => ({ name, kind, readonly: true, async: false, confirm: false }));
  return [...list(methods, "method"), ...list(accessors, "accessor"), ...list(fields, "field")];
}

/** Methods that take a function, such as `filter` and `sort`, run in the child. */
const builtIn = {
  array: fixedMembers("push pop shift unshift splice reverse"),
  map: fixedMembers("get has set delete clear", "size"),
  set: fixedMembers("add has delete clear", "size"),
  date: fixedMembers("getTime setTime"),
  iterator: fixedMembers("next return throw"),
  image: fixedMembers("", "bytes mediaType name"),
  blob: fixedMembers("text arrayBuffer slice", "size type"),
  file: fixedMembers("text arrayBuffer slice", "size type name lastModified"),
};
const neverMembers = new Set(["constructor", "prototype", "__proto__"]);

function builtInKind(object: object): keyof typeof builtIn | undefined {
  const kind = apparentKindOf(object);
  if (kind === "blob" && object instanceof File) return "file";
  if (kind in builtIn) return kind as keyof typeof builtIn;
  const isIterator = types.isGeneratorObject(object) || /Iterator( Helper)?\]$/.test({}.toString.call(object));
  return isIterator ? "iterator" : undefined;
}

/** An object whose keys are all data. A class's prototype looks like one, and is not. */
function isPlainData(object: object): boolean {
  if (typeof object !== "object" || !isPlain(object) || object === globalThis) return false;
  return !Object.hasOwn(object, "constructor") || Object.prototype.propertyIsEnumerable.call(object, "constructor");
}

function className(object: object): string {
  const name: unknown = typeof object === "function" ? object.name : Object.getPrototypeOf(object)?.constructor?.name;
  return typeof name === "string" ? name : "Object";
}

export class Access {
  readonly membersOf: MembersOf;
  readonly #guard: (target: object) => void;

  /** `guard` makes sure that an object's `@confirm` methods will ask. */
  constructor(membersOf: MembersOf, guard: (target: object) => void) {
    this.membersOf = membersOf;
    this.#guard = guard;
  }

  /** For an object that is handed out, since any of its methods, or one that it is passed to, may call a `@confirm` one. */
  meet(object: object): void {
    try {
      this.#guard(object);
    } catch {
      // It is frozen. The cell hears of that if it calls such a method.
    }
  }

  /** A plain object with declared methods, such as the tools of an MCP server, counts as an instance. */
  isRecord(object: object): boolean {
    return isPlainData(object) && !this.membersOf(object)?.some(isMethod);
  }

  typeOf(object: object): HandleType {
    const found = builtInKind(object);
    const members = this.isRecord(object) ? [] : this.#members(object);
    let kind: Kind = members ? "instance" : "opaque";
    if (typeof object === "function") kind = "function";
    else if (this.isRecord(object)) kind = "plain";
    else if (found && found !== "iterator" && found !== "date") kind = found;
    const protocols = (["iterator", "asyncIterator"] as const).filter((name) => members && Symbol[name] in object);
    return {
      kind,
      name: className(object),
      members: members?.map((member) => [member.name, isMethod(member) ? "method" : member.kind]) ?? [],
      protocols: members?.some(({ name }) => name === "then") ? [...protocols, "then"] : protocols,
    };
  }

  /** The visible properties that the object itself holds. */
  keys(object: object): string[] {
    if (typeof object === "function") return [];
    const members = this.membersOf(object);
    if (isPlainData(object) && !members?.some(isMethod)) return members?.map(({ name }) => name) ?? Object.keys(object);
    const fields =
      members?.filter(({ name, kind, confirm }) => kind === "field" && !confirm && !neverMembers.has(name)) ?? [];
    return fields.map(({ name }) => name).filter((name) => Object.hasOwn(object, name));
  }

  has(object: object, key: string): boolean {
    if (Array.isArray(object) && (key === "length" || isIndex(key))) return key in object;
    if (!this.isRecord(object)) return this.#member(object, key) !== undefined && key in object;
    const isOwn = Object.prototype.propertyIsEnumerable.call(object, key);
    return isOwn && (this.membersOf(object)?.some(({ name }) => name === key) ?? true);
  }

  /** A hidden member reads like one that is not there. A method is never handed out apart from its object. */
  read(object: object, key: string): unknown {
    if (!this.has(object, key)) return undefined;
    const member = this.isRecord(object) ? undefined : this.#member(object, key);
    return member && isMethod(member) ? undefined : Reflect.get(object, key);
  }

  write(object: object, key: string, value: unknown): void {
    this.#checkWritable(object, key);
    const isNew = this.isRecord(object) && !Object.hasOwn(object, key);
    if (!(isNew ? define(object, key, value) : Reflect.set(object, key, value))) {
      throw new TypeError(`Cannot assign to read only property '${key}' of ${className(object)}.`);
    }
    if (!isNew || this.has(object, key)) return;
    Reflect.deleteProperty(object, key);
    throw notVisible(object, key);
  }

  remove(object: object, key: string): void {
    if (!this.has(object, key)) return;
    this.#checkWritable(object, key);
    // A plain object's hidden keys are known by its other keys, so losing one could uncover them.
    if ((this.isRecord(object) && this.membersOf(object)) || !Reflect.deleteProperty(object, key)) {
      throw new TypeError(`Cannot delete property '${key}' of ${className(object)}.`);
    }
  }

  /** The function is taken from the object itself, where logging, middleware and approval are hooked. */
  method(object: object, key: string): (...args: unknown[]) => unknown {
    const member = this.isRecord(object) ? undefined : this.#member(object, key);
    if (!member || !isMethod(member)) throw notVisible(object, key);
    if (member.confirm) this.#guard(object);
    const method: unknown = Reflect.get(object, key);
    if (typeof method !== "function") throw new TypeError(`${className(object)}.${key} is not a function`);
    return method as (...args: unknown[]) => unknown;
  }

  call(object: object, key: string, args: unknown[]): unknown {
    return Reflect.apply(this.method(object, key), object, args);
  }

  /** Calls a function that was handed out as a value. It gets a `this` only if that visibly holds it. */
  apply(callee: unknown, self: unknown, args: unknown[]): unknown {
    if (typeof callee !== "function") throw new TypeError("That is not a function.");
    const holds = (key: string): boolean => Object.getOwnPropertyDescriptor(self, key)?.value === callee;
    const isHolder = typeof self === "object" && self !== null && this.keys(self).some(holds);
    return Reflect.apply(callee, isHolder ? self : undefined, args);
  }

  /** Only the iterator's two methods are handed out, since its other properties are its workings. */
  iterate(object: object, protocol: unknown): object {
    const name = this.typeOf(object).protocols.find((known) => known === protocol);
    if (name !== "iterator" && name !== "asyncIterator") throw new TypeError(`${className(object)} is not iterable`);
    const iterator: Iterator<unknown> = Reflect.get(object, Symbol[name]).call(object);
    return { next: () => iterator.next(), return: () => iterator.return?.() ?? { done: true } };
  }

  #members(object: object): readonly Member[] | undefined {
    if (typeof object === "function") return undefined;
    const kind = builtInKind(object);
    const declared = this.membersOf(object);
    if (!kind) return declared;
    if (!declared || kind === "image" || kind === "blob" || kind === "file") return builtIn[kind];
    // A subclass of a collection keeps what it declares. `length` is the array's own.
    const own = declared.filter(({ name }) => name !== "length");
    return [...own, ...builtIn[kind].filter(({ name }) => !own.some((member) => member.name === name))];
  }

  #member(object: object, key: string): Member | undefined {
    return neverMembers.has(key) ? undefined : this.#members(object)?.find(({ name }) => name === key);
  }

  #checkWritable(object: object, key: string): void {
    if (Array.isArray(object) && (key === "length" || isIndex(key))) return;
    if (this.isRecord(object)) {
      if (key === "__proto__" || (Object.hasOwn(object, key) && !this.has(object, key))) throw notVisible(object, key);

      if (!this.membersOf(object)?.some((member) => member.name === key && isFixed(member))) return;
    } else {
      const member = this.#member(object, key);
      if (!member) throw notVisible(object, key);
      if (!isFixed(member)) return;
    }
    throw new TypeError(`Cannot change ${className(object)}.${key}: it is read only.`);
  }
}

const isMethod = ({ kind, confirm }: Member): boolean => kind === "method" || confirm;
const isFixed = (member: Member): boolean => member.readonly || isMethod(member);

function notVisible(object: object, key: string): TypeError {
  return new TypeError(
    `${className(object)} has no visible member "${key.slice(0, 100)}". See doc() for those it has.`,
  );
}
