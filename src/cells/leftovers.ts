// A cell's code ends with its call, so a value that needs that code cannot be a result.
import { pathText } from "../contract/problems.ts";
import { cellMark } from "../values/outline.ts";
import { isCollection, isObject, itemsOf, kindOf, own } from "../values/walk.ts";

const standIns = new WeakSet<object>();

/** Marks something of the host's that only stands for what is in a confined cell. */
export function standIn<T extends object>(value: T): T {
  standIns.add(value);
  return value;
}

export function isOfCell(value: object): boolean {
  return (
    standIns.has(value) || (typeof value === "function" && Function.prototype.toString.call(value).includes(cellMark))
  );
}

/** Makes an instance of a cell's class plain data, and says what else in a result would not outlast the cell. */
export function leftoverIn(result: unknown): string | undefined {
  if (!isObject(result)) return undefined;
  const found = new Map<object, { holder: object; key: PropertyKey } | undefined>([[result, undefined]]);
  for (const object of found.keys()) {
    if (isOfCell(object)) {
      const path: PropertyKey[] = [];
      for (let at = found.get(object); at; at = found.get(at.holder)) path.unshift(at.key);
      const what = typeof object === "function" ? "a function" : object instanceof Promise ? "a promise" : "an object";
      return `${pathText(path)}: expected data, got ${what} that would end with the cell`;
    }
    const kind = kindOf(object);
    const meet = (key: PropertyKey, value: unknown): void => {
      if (isObject(value) && !found.has(value)) found.set(value, { holder: object, key });
    };
    if (isCollection(kind)) {
      for (const [at, [key, value]] of itemsOf(object, kind).entries()) for (const held of [key, value]) meet(at, held);
    } else if (kind === "object" || kind === "error") {
      for (const key of Object.getOwnPropertyNames(object)) {
        const value = own(object, key);
        const isMethod =
          isObject(value) && standIns.has(value) && !Object.prototype.propertyIsEnumerable.call(object, key);
        if (isMethod) Reflect.deleteProperty(object, key);
        else meet(key, value);
      }
    }
  }
  return undefined;
}
