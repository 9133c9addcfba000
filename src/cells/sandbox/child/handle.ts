import { types } from "node:util";
import type { Member } from "../../../values/declared.ts";
import { Image } from "../../../values/media.ts";
import { unread } from "../../../values/outline.ts";
import { type HandleType, handleKey, type Kind, maxPage, type Wire } from "../protocol.ts";
import { cache, decode, quiet, raw, request, useCache } from "./link.ts";
import { entry, ids, Proxied } from "./table.ts";

export interface LocalType {
  kind: Kind;
  name: string;
  members: Map<string, Member["kind"]>;
  isLent: boolean;
  /** The child's own, so `constructor` and `__proto__` lead nowhere near the host. */
  prototype: object;
}

type Method = (...args: unknown[]) => unknown;

/** In a row or a page, a value that is fetched when it is read. */
export const later = Symbol("later");

/** The functions that stand for methods of host objects. */
export const methods = new WeakMap<object, { owner: Handle; name: string }>();

export function handleOf(value: unknown): Handle | undefined {
  const found: unknown = types.isProxy(value) ? Reflect.get(value as object, handleKey) : undefined;
  return found instanceof Handle && found.proxy === value ? found : undefined;
}

const bases: Partial<Record<Kind, () => { prototype: object; name: string }>> = {
  array: () => Array,
  map: () => Map,
  set: () => Set,
  function: () => Function,
  image: () => Image,
  blob: () => Blob,
  file: () => File,
};

/** The types that the host has described, by id. */
export const localTypes: LocalType[] = [];

export function learn(added: readonly HandleType[]): void {
  for (const type of added) localTypes.push(localType(type));
}

function localType({ kind, name, members, protocols, isLent }: HandleType): LocalType {
  const base = bases[kind]?.() ?? Object;
  let { prototype } = base;
  if (kind !== "function" && (name !== base.name || (base === Object && protocols.length > 0))) {
    prototype = Object.create(prototype, { constructor: { value: { [name]: class {} }[name], writable: true } });
    for (const protocol of base === Object ? protocols : []) {
      if (protocol === "then") continue;
      Reflect.set(prototype, Symbol[protocol], function (this: object): unknown {
        return request("iterate", [this, protocol]);
      });
    }
  }
  const kinds = new Map(members);
  if (protocols.includes("then")) kinds.set("then", "method");
  return { kind, name, prototype, members: kinds, isLent };
}

/** Each key's place in a row, from 1. Rows with the same keys share one. */
type Layout = Map<string, number>;

// A bound class can be called with `new`, and has no `prototype` that the proxy would have to give.
const targets = { array: [], function: class {}.bind(null), other: {} };
/** What the language itself asks of any object. */
const probes = new Set(["then", "toJSON", "length"]);
const isCollection = (kind: Kind): boolean => kind === "array" || kind === "map" || kind === "set";
const none: unknown[] = [];
const batch = { epoch: 0, size: 1 };

/** The traps of the proxy that stands for one host object. */
export class Handle extends Proxied implements ProxyHandler<object> {
  readonly id: number;
  type: LocalType;
  readonly proxy: object;
  #epoch = 0;
  /** Null when it has too many keys to fetch them unasked. */
  #layout: Layout | null | undefined;
  /** The rows that came in one answer share this list. Its own values follow the place `#start`. */
  #values = none;
  #start = 0;
  #bound: Map<string, Method> | undefined;

  constructor(id: number, type: LocalType) {
    super();
    this.id = id;
    this.type = type;
    const { kind } = type;
    this.proxy = new Proxy(kind === "array" || kind === "function" ? targets[kind] : targets.other, this);
  }

  /** Whether a cell has lately read its row. */
  get isLoaded(): boolean {
    return this.#epoch === cache.epoch;
  }

  /** Lets go of what it has read. */
  drop(): void {
    this.#epoch = 0;
    this.#layout &&= undefined;
    this.#values = none;
  }

  get(_: object, key: string | symbol, receiver: unknown): unknown {
    if (key === handleKey) return this;
    const { kind, members, prototype, name, isLent } = this.type;
    if (key === Symbol.hasInstance && kind === "function") {
      return (value: object): boolean =>
        (handleOf(value) !== undefined || ids.has(value)) && request("instanceOf", [this.proxy, value], quiet);
    }
    if (typeof key === "symbol") return Reflect.get(prototype, key, receiver);
    if (key === "prototype" && kind === "function") throw new TypeError("A cell cannot extend a class of the host's.");
    const member = kind === "plain" ? undefined : members.get(key);
    if (member === "method") return this.#method(key);
    if (member === "accessor") return request("get", [this.proxy, key]);
    if (isLent && !member && key !== "then" && !(isCollection(kind) && key in prototype)) {
      const value = request("get", [this.proxy, key]);
      if (value !== undefined) return value;
    }
    if (kind === "plain" || member) {
      const layout = this.#load();
      const at = layout?.get(key);
      if (at) return this.#value(this.#values, this.#start + at, key);
      const value = layout && !member ? undefined : request("get", [this.proxy, key], member ? {} : quiet);
      if (value !== undefined) return value;
    } else if (kind === "function" && key === "name") return name;
    else if (kind === "opaque" && !(key in prototype) && !probes.has(key)) {
      throw new TypeError(
        `The class ${name} has no declaration, so its member "${key}" cannot be reached from a cell.`,
      );
    }
    return Reflect.get(prototype, key, receiver);
  }

  set(_: object, key: string | symbol, value: unknown): boolean {
    if (typeof key === "symbol") return false;
    const at = this.#load()?.get(key);
    const [values, start] = [this.#values, this.#start];
    const isData = at && !this.type.isLent ? values[start + at] !== unread : this.type.kind === "plain";
    request("set", [this.proxy, key, value], isData ? quiet : {});
    if (at && isData) values[start + at] = value;
    else this.drop();
    return true;
  }

  defineProperty(target: object, key: string | symbol, property: PropertyDescriptor): boolean {
    return "value" in property && property.configurable !== false && this.set(target, key, property.value);
  }

  deleteProperty(_: object, key: string | symbol): boolean {
    if (typeof key === "string") request("delete", [this.proxy, key], quiet);
    this.drop();
    return true;
  }

  has(_: object, key: string | symbol): boolean {
    const { members, prototype } = this.type;
    if (key in prototype) return true;
    if (this.type.isLent && typeof key === "string") return request("has", [this.proxy, key]);
    return typeof key === "string" && ((members.get(key) ?? "field") !== "field" || this.#owns(key));
  }

  ownKeys(): string[] {
    if (!this.#load()) Handle.fill([this], request("row", [this.proxy], raw));
    return [...(this.#layout as Layout).keys()];
  }

  getOwnPropertyDescriptor(target: object, key: string | symbol): PropertyDescriptor | undefined {
    if (typeof key === "symbol" || !this.#owns(key)) return undefined;
    const at = this.#load()?.get(key);
    const held = at ? this.#values[this.#start + at] : later;
    const get = (): unknown => this.get(target, key, this.proxy);
    // Listing the keys must not run getters, nor fetch what is large.
    const rest =
      held === later || held === unread ? { get, set: (): void => undefined } : { value: held, writable: true };
    return { ...rest, enumerable: true, configurable: true };
  }

  getPrototypeOf(): object {
    return this.type.prototype;
  }

  setPrototypeOf(): boolean {
    return false;
  }

  preventExtensions(): boolean {
    throw new TypeError("A cell cannot freeze or seal an object of the host's.");
  }

  apply(_: object, self: unknown, args: unknown[]): unknown {
    return request("apply", [
      this.proxy,
      handleOf(self) || (types.isPromise(self) && ids.has(self)) ? self : undefined,
      ...args,
    ]);
  }

  construct(_: object, args: unknown[]): object {
    return request("construct", [this.proxy, ...args]);
  }

  protected invoke(name: string, args: unknown[]): unknown {
    if (name === "then") return request<Promise<unknown>>("await", [this.proxy]).then(...(args as []));
    return request("call", [this.proxy, name, ...args]);
  }

  #method(name: string): Method {
    this.#bound ??= new Map();
    let method = this.#bound.get(name);
    if (!method) {
      method = Object.defineProperty((...args: unknown[]) => this.invoke(name, args), "name", { value: name });
      methods.set(method, { owner: this, name });
      this.#bound.set(name, method);
    }
    return method;
  }

  #owns(key: string): boolean {
    return this.#load()?.has(key) ?? request<boolean>("has", [this.proxy, key], quiet);
  }

  #value(values: unknown[], at: number, key: string): unknown {
    const value = values[at];
    if (typeof value !== "symbol") return value;
    if (value === unread) return request("get", [this.proxy, key]);
    if (value === later) values[at] = request("get", [this.proxy, key], quiet);
    return values[at];
  }

  /** Objects that arrived together tend to be read together, so each miss fetches more of its neighbours than the last. */
  #load(): Layout | null | undefined {
    if (this.#epoch === cache.epoch || this.#layout === null) return this.#layout;
    batch.size = batch.epoch === cache.epoch ? Math.min(batch.size * 2, maxPage) : 1;
    batch.epoch = cache.epoch;
    const stale: Handle[] = [];
    /** For each run of consecutive ids, the first and how many. */
    const runs: number[] = [];
    for (let id = this.id - (this.id % batch.size), end = id + batch.size; id < end; id++) {
      const other = id === this.id ? this : entry(id);
      if (!(other instanceof Handle) || other.type !== this.type) continue;
      if (other.#epoch === cache.epoch || other.#layout === null) continue;
      if (stale[stale.length - 1]?.id === id - 1) (runs[runs.length - 1] as number)++;
      else runs.push(id, 1);
      stale.push(other);
    }
    Handle.fill(stale, request("rows", runs, raw));
    return this.#layout;
  }

  /** Gives each handle its row. One that is up to date keeps its own, which a write may have changed since. */
  static fill(handles: readonly Handle[], wire: Wire): void {
    const epoch = useCache();
    const flat = wire as unknown[];
    let layout: Layout = new Map();
    let at = 0;
    for (const handle of handles) {
      const keys = flat[at] as string[] | 0 | null;
      if (keys) layout = new Map(keys.map((key, place) => [key, place + 1]));
      if (handle.#epoch !== epoch || !handle.#layout) {
        handle.#layout = keys === null ? null : layout;
        handle.#values = flat;
        handle.#start = at;
        handle.#epoch = epoch;
      }
      for (const end = ++at + (keys === null ? 0 : layout.size); at < end; at++) {
        if (typeof flat[at] === "object") flat[at] = decode(flat[at]);
      }
    }
  }
}
