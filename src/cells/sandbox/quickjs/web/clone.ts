// Written here because a copy must be made of the guest's own objects, which Node cannot see, and a library would
// not know this folder's Blob and File.
import { Blob, File } from "./blob.ts";
import { define, typeError } from "./define.ts";

type Class = new (...args: unknown[]) => object;

const errorClasses = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const boxes = [Boolean, Number, String, BigInt];
const uncloneable = new Set(
  `Promise WeakMap WeakSet WeakRef Symbol Generator AsyncGenerator URL URLSearchParams
  ReadableStream WritableStream TransformStream`.split(/\s+/),
);
const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

function refuse(what: string): never {
  throw new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

function copyError(error: Error): Error {
  const copy = new (errorClasses.find(({ name }) => name === error.name) ?? Error)();
  define(copy, { stack: error.stack, ...(Object.hasOwn(error, "message") && { message: `${error.message}` }) });
  return copy;
}

/** A copy of an object that holds no others, or undefined for any other object. */
function copyLeaf(value: object): object | undefined {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof SharedArrayBuffer) return value;
  if (value instanceof File) return new File([value], value.name, value);
  if (value instanceof Blob) return new Blob([value], value);
  if (value instanceof DOMException) return new DOMException(value.message, value.name);
  if (boxes.some((box) => value instanceof box)) return Object(value.valueOf());
  const tag = tagOf(value);
  return uncloneable.has(tag) || tag.endsWith(" Iterator") ? refuse(`#<${tag}>`) : undefined;
}

/** Copies without recursion, since QuickJS's stack is far shallower than Node's. */
function clone(root: unknown): unknown {
  const copies = new Map<object, object>();
  const unfilled: [original: object, copy: object][] = [];

  function start(value: object): object {
    if (ArrayBuffer.isView(value)) {
      const View: Class = Reflect.get(globalThis, tagOf(value));
      return new View(copyOf(value.buffer), value.byteOffset, (value as Uint8Array).length ?? value.byteLength);
    }
    let copy: object;
    if (Array.isArray(value)) copy = new Array(value.length);
    else if (Object.getPrototypeOf(value) === Object.prototype) copy = {};
    else if (value instanceof Map) copy = new Map();
    else if (value instanceof Set) copy = new Set();
    else {
      const leaf = copyLeaf(value);
      if (leaf) return leaf;
      copy = value instanceof Error ? copyError(value) : {};
    }
    unfilled.push([value, copy]);
    return copy;
  }

  function copyOf(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol") refuse(String(value));
    if (typeof value !== "object" || value === null) return value;
    if (!copies.has(value)) copies.set(value, start(value));
    return copies.get(value);
  }

  function fill(original: object, copy: object): void {
    if (copy instanceof Map) {
      for (const [key, item] of original as typeof copy) copy.set(copyOf(key), copyOf(item));
    } else if (copy instanceof Set) {
      for (const item of original as typeof copy) copy.add(copyOf(item));
    } else if (copy instanceof Error) {
      if (Object.hasOwn(original, "cause")) define(copy, { cause: copyOf((original as Error).cause) });
    } else {
      for (const key of Object.keys(original)) {
        const value = copyOf((original as Record<string, unknown>)[key]);
        if (key !== "__proto__") (copy as Record<string, unknown>)[key] = value;
        else Object.defineProperty(copy, key, { value, writable: true, enumerable: true, configurable: true });
      }
    }
  }

  const result = copyOf(root);
  for (const [original, copy] of unfilled) fill(original, copy);
  return result;
}

export function structuredClone(...args: [value: unknown, options?: { transfer?: Iterable<unknown> }]): unknown {
  if (args.length < 1) throw typeError("ERR_MISSING_ARGS", "structuredClone takes a value.");
  const moved = [...(args[1]?.transfer ?? [])];
  if (!moved.every((item) => item instanceof ArrayBuffer)) refuse("An item to transfer that is no ArrayBuffer");
  const copy = clone(args[0]);
  for (const buffer of moved as ArrayBuffer[]) buffer.transfer(0);
  return copy;
}
