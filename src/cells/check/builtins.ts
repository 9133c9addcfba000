import { primitive, type Shape } from "../../contract/shape.ts";
import {
  arrayOf,
  awaited,
  boolean,
  builtin,
  contentOf,
  elementOf,
  isDeclared,
  itemsOf,
  type Kind,
  keysOf,
  kindOf,
  knownProperties,
  nothing,
  number,
  partsOf,
  promiseOf,
  string,
  tupleOf,
  union,
  unknown,
  valuesOf,
} from "./inferred.ts";

/** A call's arguments, as the language's own functions use them. */
export interface Arguments {
  /** The argument at `index`. A function written in place is checked with these parameters. */
  at(index: number, parameters?: Shape[]): Shape;
  /** Like `at`, for an argument that is of no use as a promise. */
  value(index: number): Shape;
  /** What the callback at `index` returns. A `test` is of no use if it returns a promise. */
  result(index: number, parameters: Shape[], test?: boolean): Shape;
  count: number;
}

/** A sample of each built-in kind. Asking it which members exist is exact for the running version of Node. */
export const samples: Partial<Record<Kind, object>> = {
  string: String.prototype,
  number: Number.prototype,
  boolean: Boolean.prototype,
  bigint: BigInt.prototype,
  date: Date.prototype,
  promise: Promise.prototype,
  array: Array.prototype,
  set: Set.prototype,
  map: Map.prototype,
};

const iteratorOf = (item: Shape): Shape => builtin("iterator", [item]);

/** What a method of a built-in value returns. */
export function methodResult(self: Shape, name: string, args: Arguments): Shape {
  const kind = kindOf(self);
  const text = isDeclared(self) ? primitive("string") : string;
  if (kind === "string" || name === "slice" || name === "at") args.value(0);
  if (kind === "array") return arrayResult(self, name, args);
  if (kind === "map" || kind === "set") return collectionResult(self, name, args);
  if (kind === "promise") return promiseResult(self, name, args);
  if (kind === "string" && name === "split") return arrayOf(text, isDeclared(self));
  if (kind === "string" && /^(includes|startsWith|endsWith)$/.test(name)) return boolean;
  const givesText = kind === "string" ? /^(to\w+Case|trim|pad|slice|substr|replace|repeat)/ : /^to(Fixed|\w*String)$/;
  if (givesText.test(name)) return text;
  return kind === "date" && name.startsWith("get") ? number : unknown;
}

function arrayResult(self: Shape, name: string, args: Arguments): Shape {
  const item = contentOf(self) ?? unknown;
  const visit = [item, number, self];
  const declared = isDeclared(self);
  if (/^(filter|find\w*|some|every)$/.test(name)) args.result(0, visit, true);
  if (name === "forEach") args.at(0, visit);
  if (name === "sort" || name === "toSorted") args.result(0, [item, item], true);
  if (name === "reduce" || name === "reduceRight") args.at(0, [unknown, ...visit]);
  if (/^(filter|slice|splice|sort|toSorted|reverse|toReversed|values)$/.test(name)) return arrayOf(item, declared);
  if (/^(find|findLast|at|pop|shift)$/.test(name)) return union([item, nothing]);
  if (/^(some|every|includes)$/.test(name)) return boolean;
  if (/index/i.test(name)) return number;
  switch (name) {
    case "map": {
      const result = args.result(0, visit);
      return arrayOf(result, declared || kindOf(result) === "promise" || isDeclared(result));
    }
    case "flatMap":
      return arrayOf(flat(args.result(0, visit)), declared);
    case "flat":
      return args.count === 0 ? arrayOf(flat(item), declared) : unknown;
    case "concat":
      return args.count === 1 ? arrayOf(union([item, flat(args.at(0))]), declared) : unknown;
    case "entries":
      return iteratorOf(tupleOf([number, item]));
    case "join":
      return string;
    default:
      return unknown;
  }
}

function flat(shape: Shape): Shape {
  const parts = valuesOf(shape).filter((part) => itemsOf(part)?.length !== 0);
  return union(parts.map((part) => (kindOf(part) === "array" ? (contentOf(part) ?? unknown) : part)));
}

function collectionResult(self: Shape, name: string, args: Arguments): Shape {
  const value = contentOf(self) ?? unknown;
  const key = kindOf(self) === "map" ? keysOf(self) : value;
  if (name === "forEach") args.at(0, [value, key]);
  if (name === "get") return union([value, nothing]);
  if (name === "values" || name === "keys") return iteratorOf(name === "keys" ? key : value);
  return name === "entries" ? iteratorOf(tupleOf([key, value])) : unknown;
}

function promiseResult(self: Shape, name: string, args: Arguments): Shape {
  const value = contentOf(self) ?? unknown;
  if (name === "then" && args.count === 1) return promiseOf(args.result(0, [value]));
  if (name === "catch") return promiseOf(union([value, args.result(0, [])]));
  return name === "finally" ? self : promiseOf(unknown);
}

/** What a global function returns, given by a name such as `Promise.all` or `new Set`. */
export function globalResult(name: string, args: Arguments): Shape {
  if (/^(Math\.\w+|Number|parseInt|parseFloat)$/.test(name)) {
    for (let index = 0; index < args.count; index++) args.value(index);
    return number;
  }
  switch (name) {
    case "String":
    case "JSON.stringify":
    case "say":
      args.value(0);
      return name === "say" ? unknown : string;
    case "ask":
    case "new Promise":
    case "Promise.allSettled":
      return promiseOf(unknown);
    case "Promise.all": {
      const list = args.value(0);
      const items = itemsOf(list)?.map(awaited);
      const item = items ? union(items) : awaited(elementOf(list));
      const declared = partsOf(item).some(isDeclared);
      return promiseOf(items ? tupleOf(items, declared) : arrayOf(item, declared));
    }
    case "Object.keys":
      args.value(0);
      return arrayOf(string);
    case "Object.values":
    case "Object.entries": {
      const record = args.value(0);
      const value = (knownProperties(record)?.length === 0 && contentOf(record)) || unknown;
      return arrayOf(name === "Object.values" ? value : tupleOf([string, value]), isDeclared(record));
    }
    case "Array.from": {
      const item = elementOf(args.value(0));
      return arrayOf(args.count > 1 ? args.result(1, [item, number]) : item, isDeclared(item));
    }
    case "new Set":
      return builtin("Set", [elementOf(args.value(0))], isDeclared(args.at(0)));
    case "new Map": {
      const entry = elementOf(args.value(0));
      return builtin("Map", [elementOf(entry, 0), elementOf(entry, 1)], isDeclared(args.at(0)));
    }
    case "new Date":
      args.value(0);
      return builtin("Date", []);
    default:
      return unknown;
  }
}
