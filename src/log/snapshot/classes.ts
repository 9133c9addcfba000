// Which classes have a saved form.
import { Image } from "../../values/media.ts";
import { type Kind, kindOf, nameOfClass, own } from "../../values/walk.ts";

export const byteClasses = {
  Buffer,
  ArrayBuffer,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
};

export const errorClasses = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

/** Unlike assignment, this runs no setter and takes `__proto__` as any other key. */
export function define(object: object, key: PropertyKey, value: unknown): void {
  const fresh = Object.hasOwn(object, key) ? {} : { writable: true, enumerable: true, configurable: true };
  Reflect.defineProperty(object, key, { value, ...fresh });
}

export function classOf(value: object): string {
  return nameOfClass(Object.getPrototypeOf(value));
}

const classNames: Partial<Record<Kind, string[]>> = {
  array: ["Array"],
  map: ["Map"],
  set: ["Set"],
  date: ["Date"],
  regexp: ["RegExp"],
  error: Object.keys(errorClasses),
  bytes: Object.keys(byteClasses),
  buffer: ["ArrayBuffer"],
};

/**
 * The kind of a value that is saved as a built-in. An instance of a subclass is not, since it would come back as its
 * base. Classes are compared by name, because a cell may have its own realm.
 */
export function savedKindOf(value: object): Kind | undefined {
  const kind = kindOf(value);
  if (kind === "object") return kind;
  if (kind === "function" || kind === "proxy") return undefined;
  const prototype = Object.getPrototypeOf(value);
  if (kind === "array" && prototype === Array.prototype) return kind;
  if (prototype === Image.prototype || prototype === URL.prototype) return kind;
  return classNames[kind]?.includes(nameOfClass(prototype)) ? kind : undefined;
}

/** `#name` members as written, and as TypeScript, esbuild, Babel and SWC lower them. */
const privateNames = /\.#[\p{L}_$]|__private(Add|Get)|_class_?private/iu;
const sources = new WeakMap<object, string>();

/** The source text of the classes behind a prototype. */
function sourceOf(prototype: object | null): string {
  if (!prototype || Object.hasOwn(prototype, "isPrototypeOf")) return "";
  let source = sources.get(prototype);
  if (source === undefined) {
    const maker = own(prototype, "constructor");
    source = typeof maker === "function" ? Function.prototype.toString.call(maker) : "";
    source += sourceOf(Object.getPrototypeOf(prototype));
    sources.set(prototype, source);
  }
  return source;
}

/** Whether the class extends a built-in one such as Map, whose contents no field shows. */
export function extendsBuiltin(prototype: object | null): boolean {
  return sourceOf(prototype).includes("{ [native code] }");
}

export function hasPrivateNames(prototype: object | null): boolean {
  return privateNames.test(sourceOf(prototype));
}
