// Turns a cell's values into what the host is sent.
import { types } from "node:util";
import { cellMark } from "../../../values/outline.ts";
import {
  bytesOf,
  type Calling,
  encodeBytes,
  encodeScalar,
  isAddress,
  isBytes,
  maxDepth,
  maxMessageBytes,
  type Wire,
} from "../protocol.ts";
import { handleOf, methods } from "./handle.ts";
import { settle, tooLarge } from "./link.ts";
import { platform } from "./platform.ts";
import { forget, hold, ids, Kept, twins } from "./table.ts";

let lastId = 0;

/** Encodes one message. */
export class Encoder {
  /** About how many more bytes it may take. */
  room = maxMessageBytes;
  readonly #mode: "twin" | "copy" | "save";
  readonly #made: number[] = [];
  readonly #copies: Map<object, number> | undefined;
  #depth = 0;

  /** Data that is sent to be a `twin` stays in step with the host's. What is sent to `save` holds no live code. */
  constructor(mode: "twin" | "copy" | "save" = "twin") {
    this.#mode = mode;
    this.#copies = mode === "twin" ? undefined : new Map();
  }

  /** For a message that is not sent after all. */
  undo(): void {
    for (const id of this.#made.splice(0)) forget(id);
  }

  /** The value, or if that takes more than `room`, something that stands for it. */
  fitted(value: unknown, room: number): unknown {
    const trial = new Encoder("save");
    trial.room = room;
    try {
      trial.encode(value);
      this.room -= room - trial.room;
      return value;
    } catch {
      return new Kept(value);
    }
  }

  readonly encode = (value: unknown): Wire => {
    this.room -= typeof value === "string" ? value.length + 3 : 8;
    if (this.room < 0) throw tooLarge();
    const scalar = encodeScalar(value);
    if (scalar !== undefined) return scalar;
    const object = value as object;
    const known = handleOf(object)?.id ?? ids.get(object) ?? this.#copies?.get(object);
    if (known !== undefined) {
      twins.touch(known);
      return [known];
    }
    const method = methods.get(object);
    if (method) return ["method", method.owner.id, method.name];
    if (this.#depth >= maxDepth) throw new RangeError(`A value for the host can be nested ${maxDepth} levels deep.`);
    this.#depth++;
    try {
      return this.#data(object) ?? this.#live(object);
    } finally {
      this.#depth--;
    }
  };

  #hold(value: unknown): number {
    const id = --lastId;
    hold(id, value);
    this.#made.push(id);
    return id;
  }

  #id(object: object): number {
    if (!this.#copies) return this.#hold(object);
    this.#copies.set(object, --lastId);
    return lastId;
  }

  #twin(tag: string, object: object, contents: () => Wire[]): Wire {
    const id = this.#id(object);
    const wire = ([tag, id] as Wire[]).concat(contents());
    if (!this.#copies) twins.add(id, object);
    return wire;
  }

  #entries(entries: Iterable<[unknown, unknown]>): Wire[] {
    const flat: Wire[] = [];
    for (const [key, value] of entries) flat.push(this.encode(key), this.encode(value));
    return flat;
  }

  #data(value: object): Wire {
    if (typeof value !== "object" || value instanceof Kept) return undefined;
    if (Array.isArray(value)) return this.#twin("array", value, () => Array.from(value, this.encode));
    const own = ownMethods(value);
    if (own && !isIterable(value) && (own.length === 0 || this.#mode !== "save")) {
      return this.#twin("object", value, () => [own.length, ...this.#entries([...own, ...Object.entries(value)])]);
    }
    if (types.isMap(value)) return this.#twin("map", value, () => this.#entries(value));
    if (types.isSet(value)) return this.#twin("set", value, () => Array.from(value, this.encode));
    if (types.isDate(value)) return this.#twin("date", value, () => [value.getTime()]);
    if (isBytes(value)) return this.#twin("bytes", value, () => encodeBytes(value).map(this.encode));
    if (types.isRegExp(value)) return ["regexp", this.#id(value), value.source, value.flags];
    if (isAddress(value)) return this.#twin(value instanceof URL ? "url" : "query", value, () => [value.toString()]);
    if (value instanceof Error) {
      const cause: [string, unknown][] = "cause" in value ? [["cause", value.cause]] : [];
      const entries = [...Object.entries(value).filter(([key]) => key !== "name"), ...cause];
      return ["error", this.#id(value), String(value.name), String(value.message), ...this.#entries(entries)];
    }
    if (!(value instanceof Blob)) return undefined;
    const file = value instanceof File ? [value.name, value.lastModified] : [];
    return [
      "blob",
      this.#id(value),
      this.encode(bytesOf(platform.bytesOf(value)).toString("base64")),
      value.type,
      ...file,
    ];
  }

  #live(value: object): Wire {
    if (this.#mode === "save") return ["unsaved", --lastId, typeof value === "function"];
    if (value instanceof Kept) {
      value.id = this.#hold(value);
      return ["kept", value.id];
    }
    const id = this.#hold(value);
    if (typeof value === "function") {
      const text = Object.hasOwn(value, "toString") ? String(value) : null;
      return ["function", id, callingOf(value), this.encode(text), (value as () => void).length];
    }
    if (types.isPromise(value)) {
      settle(id, value);
      return ["promise", id];
    }
    if (value instanceof AbortSignal) {
      if (value.aborted) return ["signal", id, true, this.encode(value.reason)];
      settle(id, new Promise((resolve) => value.addEventListener("abort", () => resolve(value.reason))));
      return ["signal", id, false];
    }
    if (typeof value !== "object" || !isIterable(value)) return ["kept", id];
    const isAsync = Symbol.asyncIterator in value;
    let iterator: Iterator<unknown> | undefined;
    const step = (name: "next" | "return") => (): unknown => {
      iterator ??= Reflect.get(value, isAsync ? Symbol.asyncIterator : Symbol.iterator).call(value);
      return iterator?.[name]?.() ?? { done: true };
    };
    const steps = [step("next"), step("return")].map((run) => [
      "function",
      this.#hold(run),
      isAsync ? "async" : "sync",
    ]);
    return ["iterator", id, isAsync, ...steps];
  }
}

const isIterable = (value: object): boolean => Symbol.iterator in value || Symbol.asyncIterator in value;
const sourceOf = (callee: unknown): string => Function.prototype.toString.call(callee);

/** The methods of a plain object or an instance of a cell's class. Undefined for any other object. */
function ownMethods(value: object): [string, unknown][] | undefined {
  const found = new Map<string, unknown>();
  for (
    let level = Object.getPrototypeOf(value);
    level && level !== Object.prototype;
    level = Object.getPrototypeOf(level)
  ) {
    const isCells = typeof level.constructor === "function" && sourceOf(level.constructor).includes(cellMark);
    if (Object.hasOwn(level, "constructor") && !isCells) return undefined;
    for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(level))) {
      const isMethod = typeof method === "function" && name !== "constructor" && !Object.hasOwn(value, name);
      if (isMethod && !found.has(name)) found.set(name, method);
    }
  }
  return [...found];
}

function callingOf(callee: object): Calling {
  if (types.isAsyncFunction(callee) && !types.isGeneratorFunction(callee)) return "async";
  // The transform starts each function with one of these two guards.
  return /\$ℓh\.(skip|check)\(/.exec(sourceOf(callee))?.[1] === "skip" ? "listener" : "sync";
}
