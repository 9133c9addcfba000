// How a cell uses a package's object: member by member, as the package's declarations allow.
import { types } from "node:util";
import type { PackageType } from "../../contract/packages/type.ts";
import { isWithheld, type Lent } from "../../contract/typing/lent.ts";
import type { Typing } from "../../contract/typing/typing.ts";
import type { Outline } from "../../values/outline.ts";
import { isSecret } from "../../values/secrets.ts";
import { ancestors, isObject, isPlain, own } from "../../values/walk.ts";
import { VisibleCopies, type Write } from "./visible-copies.ts";

export type Callable = (...args: unknown[]) => unknown;

const makers = [function* (): Generator {}, async (): Promise<void> => {}, async function* (): AsyncGenerator {}];

/** Each of these leads to all of the host, and a package's helper could fetch one, as `get(x, "constructor")` does. */
const ofTheRealm = new Set<unknown>([
  ...[globalThis, Reflect.get(globalThis, "eval"), Reflect, Object, Function],
  ...makers.map((maker) => maker.constructor),
  ...[Object, Function, Array, String, Number, Map, Set, Promise, Error, RegExp, Date].map(
    ({ prototype }) => prototype,
  ),
  ...[Object, Reflect, Object.prototype, Function.prototype].flatMap((holder) =>
    Object.values(Object.getOwnPropertyDescriptors(holder)).flatMap(({ value }) => (isObject(value) ? [value] : [])),
  ),
]);

export class PackageAccess {
  readonly #typing: Typing;
  readonly #copies: VisibleCopies;
  /** The functions that cells have read from each object, with their types there. Only these get it as `this`. */
  readonly #methods = new WeakMap<object, WeakMap<object, PackageType>>();
  /** The cells' functions that were given to a package, each with the type of what took it. */
  readonly #callbacks = new WeakMap<object, PackageType>();

  constructor(typing: Typing, write: Write) {
    this.#typing = typing;
    this.#copies = new VisibleCopies(typing, write);
  }

  declares(object: object, key: string): boolean {
    const lent = this.#lent(object);
    return this.#memberType(object, key) !== undefined && !isWithheld(lent, object, key, Reflect.get(object, key));
  }

  read(object: object, key: string): unknown {
    const lent = this.#lent(object);
    const type = this.#memberType(object, key);
    const value: unknown = type && Reflect.get(object, key);
    if (!type || ofTheRealm.has(value) || isWithheld(lent, object, key, value)) return undefined;
    this.#typing.lend(this.handedOut(value), { type, origin: lent.origin });
    if (typeof value === "function") {
      const methods = this.#methods.get(object) ?? new WeakMap();
      this.#methods.set(object, methods.set(value, type));
    }
    return value;
  }

  call(callee: Callable, self: unknown, args: unknown[], isNew: boolean): unknown {
    const asMethod = isObject(self) ? this.#methods.get(self)?.get(callee) : undefined;
    const type = asMethod ?? this.#lent(callee).type;
    const { values, functions, writeBack } = this.#copies.of(args);
    for (const callback of functions) this.#callbacks.set(callback, type);
    const owner = asMethod && this.#lent(self as object);
    let result: unknown;
    try {
      if (owner) owner.isCalled = true;
      result = isNew ? Reflect.construct(callee, values) : Reflect.apply(callee, asMethod && self, values);
    } catch (error) {
      throw this.thrownBy(callee, error);
    } finally {
      if (owner) owner.isCalled = false;
    }
    this.#typing.lend(this.handedOut(result), { type: type.outcome("call"), origin: "outcome" });
    if (!writeBack) return result;
    writeBack();
    // A promise of a subclass may start its work when `then` is called.
    if (result instanceof Promise && result.constructor === Promise) result.then(writeBack).catch(() => {});
    return result;
  }

  /** Undefined unless a package was given this function. */
  callback(callback: object, args: unknown[]): ((result: unknown) => unknown) | undefined {
    const type = this.#callbacks.get(callback)?.outcome("argument");
    if (!type) return undefined;
    for (const arg of args) this.#typing.lend(this.handedOut(arg), { type, origin: "outcome" });
    const visible = (value: unknown): unknown => {
      const { values, functions } = this.#copies.of([value]);
      for (const inner of functions) this.#callbacks.set(inner, type);
      return values[0];
    };
    return (result) => (result instanceof Promise ? result.then(visible) : visible(result));
  }

  /** Whether a callback gets this `this`: a package may hand it a new object that way, as Knex does a builder. */
  lendsThis(callback: object, self: unknown): boolean {
    const type = this.#callbacks.get(callback)?.outcome("argument");
    if (!type || !isObject(self) || ofTheRealm.has(self)) return false;
    this.#typing.lend(this.handedOut(self), { type, origin: "outcome" });
    return true;
  }

  /** Gives its type to an error, if `source` is a package's function, promise or iterator. */
  thrownBy(source: object, error: unknown): unknown {
    const type = this.#typing.lentOf(source)?.type.outcome("throw");
    if (type) this.#typing.lend(error, { type, origin: "outcome" });
    return error;
  }

  /** Takes a step of a loop over `source`, whose errors are the package's if `source` is. */
  running(source: object, step: () => unknown): unknown {
    const fail = (error: unknown): never => {
      throw this.thrownBy(source, error);
    };
    try {
      const result = step();
      return result instanceof Promise && this.#typing.lentOf(source) ? result.catch(fail) : result;
    } catch (error) {
      return fail(error);
    }
  }

  /** The members of a package's error that a copy of its fields would miss: its methods and getters. */
  restOf(error: Error): string[] {
    const holders = [error, ...ancestors(error)].filter((one) => one !== Error.prototype && one !== Object.prototype);
    const names = new Set(holders.flatMap((holder) => Object.getOwnPropertyNames(holder)));
    const isCopied = (key: string): boolean =>
      key in Error.prototype ||
      /^(stack|cause)$/.test(key) ||
      (Object.keys(error).includes(key) && own(error, key) !== undefined);
    return [...names].filter((key) => !isCopied(key) && this.#memberType(error, key));
  }

  /** What a preview shows: a value such as a decimal or an id as its text, and anything else without its methods. */
  outline(object: object, general: Outline): Outline {
    if (general.kind !== "record" || types.isNativeError(object) || object instanceof Error) return general;
    const { name, keys, read } = general;
    if (this.isThenable(object)) return { kind: "atom", text: `${name}(await it for its value)` };
    const text = this.#textOf(object);
    if (text !== undefined) return { kind: "wrapped", name, value: text };
    const data = keys.filter((key) => typeof read(key) !== "function");
    return isPlain(object) ? general : { ...general, keys: data };
  }

  #textOf(object: object): string | undefined {
    try {
      const method = this.#memberType(object, "toString") && Reflect.get(object, "toString");
      const text: unknown = typeof method === "function" ? Reflect.apply(method, object, []) : undefined;
      return typeof text === "string" && !/^\[object \w+\]$/.test(text) && !isSecret("", text) ? text : undefined;
    } catch {
      return undefined;
    }
  }

  isThenable(object: object): boolean {
    return this.#memberType(object, "then") !== undefined && typeof Reflect.get(object, "then") === "function";
  }

  thenOf(object: object): Callable {
    if (!this.isThenable(object)) throw new TypeError("That cannot be awaited.");
    return Reflect.get(object, "then");
  }

  /** A copy that a package hands back is the original again. */
  handedOut<T>(value: T): T | undefined {
    return ofTheRealm.has(value) ? undefined : this.#copies.originalOf(value);
  }

  #lent(object: object): Lent {
    return this.#typing.lentOf(object) as Lent;
  }

  #memberType(object: object, key: string): PackageType | undefined {
    return /^(constructor|prototype|__proto__|caller|arguments)$/.test(key)
      ? undefined
      : this.#lent(object).type.member(object, key);
  }
}
