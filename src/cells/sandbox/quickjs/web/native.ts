// The guest's side of natives.ts.
import type { Answer, Operations } from "../natives.ts";

const { parse, stringify } = JSON;
const errorClasses = new Map<string, ErrorConstructor>(
  [Error, RangeError, SyntaxError, TypeError].map((errorClass) => [errorClass.name, errorClass as ErrorConstructor]),
);
let send: (json: string) => string;

export function connect(call: (json: string) => string): void {
  send = call;
}

/** Has Node run an operation, and throws what Node throws. */
export function native<Name extends keyof Operations>(
  name: Name,
  ...args: Parameters<Operations[Name]>
): ReturnType<Operations[Name]> {
  const { value, error }: Answer = parse(send(stringify([name, ...args])));
  if (!error) return value as ReturnType<Operations[Name]>;
  const errorClass = errorClasses.get(error.name);
  if (!errorClass) throw new DOMException(error.message, error.name);
  throw Object.assign(new errorClass(error.message), error.code && { code: error.code });
}

/** An argument of an Intl function as JSON data. What JSON cannot hold becomes an array that starts with its kind. */
export function pack(value: unknown, depth = 0): unknown {
  if (value === undefined) return ["undefined"];
  if (Object.is(value, -0)) return ["number", "-0"];
  if (typeof value === "bigint") return ["bigint", `${value}`];
  if (typeof value === "number") return Number.isFinite(value) ? value : ["number", `${value}`];
  if (typeof value === "boolean" || value === null) return value;
  if (typeof value !== "object" || depth > 1) return `${value}`;
  const primitive = value.valueOf?.() ?? value;
  if (typeof primitive !== "object") return pack(primitive);
  if (Symbol.iterator in value) return ["list", Array.from(value as unknown[], (item) => pack(item, depth + 1))];
  if (value.toString && value.toString !== Object.prototype.toString) return `${value}`;
  const entries: [string, unknown][] = [];
  for (const key in value) entries.push([key, pack(Reflect.get(value, key), depth + 1)]);
  return ["record", entries];
}
