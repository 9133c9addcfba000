// The methods of arrays, maps, sets and iterators, which take and give values of the collection's own type.
import type { Checks } from "../../contract/typing/checks.ts";
import type { Key } from "../../contract/typing/type.ts";
import type { Typing } from "../../contract/typing/typing.ts";
import { isObject } from "../../values/walk.ts";

interface Typed {
  typing: Typing;
  checks: Checks;
}

/** Checks what the method would add, runs it, and gives types to what it hands out. */
export function callBuiltIn(
  { typing, checks }: Typed,
  object: object,
  kind: string,
  name: string,
  args: unknown[],
  run: () => unknown,
): unknown {
  if (kind === "iterator") return stepOf(typing, object, run());
  if (kind === "date" && name === "setTime") checks.replace(object, new Date(Number(args[0])));
  if (kind !== "array" && kind !== "map" && kind !== "set") return run();
  if (name !== "get" && name !== "has") {
    const after = (): object => {
      const copy = copyOf(object);
      Reflect.apply(Reflect.get(copy, name), copy, args);
      return copy;
    };
    checks.change(object, added(object, name, args), after, name === "set" ? args[0] : undefined);
  }
  const last = Array.isArray(object) && name === "pop" ? object.length - 1 : 0;
  const result = run();
  if (name === "splice") for (const item of result as unknown[]) typing.follow(object, 0, item);
  else if (result !== object) typing.follow(object, last, result);
  return result;
}

export function copyOf(collection: object): object {
  if (Array.isArray(collection)) return Array.from(collection);
  return collection instanceof Map ? new Map(collection) : new Set(collection as Set<unknown>);
}

function added(object: object, name: string, args: unknown[]): [Key, unknown][] {
  if (name === "set") {
    return [
      [undefined, args[0]],
      [0, args[1]],
    ];
  }
  if (name === "add") return [[(object as Set<unknown>).size, args[0]]];
  const { length } = object as unknown[];
  const start = Math.trunc(Number(args[0])) || 0;
  const from = { push: length, unshift: 0, splice: start < 0 ? Math.max(0, length + start) : start }[name];
  return from === undefined ? [] : args.slice(name === "splice" ? 2 : 0).map((item, at) => [from + at, item]);
}

/** Gives the item in an iterator's result its type. */
export function stepOf(typing: Typing, iterable: object, step: unknown): unknown {
  if (step instanceof Promise) return step.then((settled) => stepOf(typing, iterable, settled));
  if (!isObject(step)) return step;
  const { value, done } = step as IteratorResult<unknown>;
  typing.follow(iterable, 0, value);
  return { value, done };
}
