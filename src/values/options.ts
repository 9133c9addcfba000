// Checks options and files. A schema's own message names what is wanted, such as "a list of paths", and the fault
// then reads "read must be a list of paths".
import { z } from "zod";
import { LacunaError } from "./errors.ts";
import { nearest } from "./nearest.ts";

type Issue = z.core.$ZodIssue;

const mostFaults = 5;

/**
 * Gives `value` as the schema reads it, or throws `invalid` with a message that starts with `where`.
 * `value` is never changed, and whatever a `z.custom` accepts is passed on by identity.
 */
export function checkOptions<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const result = schema.safeParse(value, { error: wanted, reportInput: true });
  if (result.success) return result.data;
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue, []));
  const more = faults.length > mostFaults ? [`There are ${faults.length - mostFaults} more faults.`] : [];
  throw new LacunaError("invalid", `${where}: ${[...faults.slice(0, mostFaults), ...more].join(" ")}`);
}

/** The schema of an options interface, with the same keys. Any other key is a fault, and only `required` must be given. */
export function optionsOf<T extends object>(
  shape: Record<keyof T, z.ZodType>,
  required: readonly (keyof T)[] = [],
): z.ZodType<T> & { shape: Record<keyof T, z.ZodType> } {
  const members = Object.entries<z.ZodType>(shape).map(([key, member]) => [
    key,
    required.includes(key as keyof T) ? member : member.optional(),
  ]);
  return z.strictObject(Object.fromEntries(members)) as never;
}

/** An object of the user's, such as a model or a store, known by its methods. */
export function objectWith<T>(methods: readonly (keyof T)[], what: string): z.ZodType<T> {
  return z.custom<T>((value) => methods.every((method) => typeof Object(value)[method] === "function"), what);
}

/** A map of names to values. `z.record` alone refuses `process.env`, which is no plain object. */
export function recordOf<T>(name: z.ZodString, value: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z.preprocess((given) => (given === process.env ? { ...process.env } : given), z.record(name, value));
}

export const text = z.string().min(1);
export const texts = z.array(text);
export const count = z.int().min(1);
export const callback = z.custom((value) => typeof value === "function", "a function");
export const abortSignal = z.custom((value) => value instanceof AbortSignal, "an AbortSignal");
// These two allow `Infinity`, which lifts a limit and which `z.number()` refuses.
export const amount = z.custom<number>((value) => typeof value === "number" && value >= 0, "a number of 0 or more");
export const positive = z.custom<number>((value) => typeof value === "number" && value > 0, "a number above 0");

const typeNames: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  object: "an object",
  record: "an object",
  tuple: "a list",
};

/** Words for what a schema wants. For unknown keys it gives the known ones, which zod's finished issue lacks. */
function wanted(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "unrecognized_keys":
      return JSON.stringify(Object.keys((issue.inst as z.ZodObject).shape));
    case "invalid_type":
      return typeNames[issue.expected] ?? `a ${issue.expected}`;
    case "invalid_value":
      return either(issue.values.map((value) => JSON.stringify(value)));
    case "too_small":
      if (issue.origin === "string" && issue.minimum === 1) return "a non-empty string";
      if (issue.origin === "array") return `a list of ${issue.minimum} or more`;
      return issue.inclusive ? `at least ${issue.minimum}` : `above ${issue.minimum}`;
    case "too_big":
      if (issue.origin === "string") return `at most ${issue.maximum} characters long`;
      if (issue.origin === "array") return `a list of at most ${issue.maximum}`;
      return issue.inclusive ? `at most ${issue.maximum}` : `below ${issue.maximum}`;
    case "invalid_format":
      return `in ${issue.format} format`;
    case "invalid_union":
      return either(((issue.options ?? []) as unknown[]).map((value) => JSON.stringify(value)));
    default:
      return "of another form";
  }
}

function faultsOf(issue: Issue, parent: readonly PropertyKey[]): string[] {
  const path = [...parent, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => `${pathText([...path, key])} is not an option. ${hint(key, issue.message)}`);
  }
  if (issue.code === "invalid_key") return [`The name ${pathText(path)} must be ${issue.issues[0]?.message}.`];
  let expected = issue.message;
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    // The alternative of the right type with the fewest faults is the one that was meant.
    const [meant] = issue.errors.filter((issues) => !issues.every(isWrongType)).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => faultsOf(inner, path));
    expected = alternatives(issue);
  }
  return [`${path.length > 0 ? pathText(path) : "It"} must be ${expected}${found(issue)}.`];
}

function isWrongType(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_union") return issue.errors.flat().every(isWrongType);
  return ["invalid_type", "invalid_value", "custom"].includes(issue.code);
}

function alternatives(issue: Issue): string {
  return issue.code === "invalid_union"
    ? [...new Set(issue.errors.flat().map(alternatives))].join(", or ")
    : issue.message;
}

function hint(key: string, knownJson: string): string {
  const known: string[] = JSON.parse(knownJson);
  const isPart = (part: string, whole: string): boolean =>
    part.length > 3 && whole.toLowerCase().includes(part.toLowerCase());
  const near = nearest(key, known) ?? known.find((name) => isPart(name, key) || isPart(key, name));
  return near ? `Did you mean ${near}?` : `The options are: ${known.join(", ") || "none"}.`;
}

/** What was given, in words. A string is never quoted, because it could be a key or a URL with a password. */
function found({ input, code }: Issue): string {
  if (input === undefined) return ", and is missing";
  if (input === null || typeof input === "number" || typeof input === "boolean") return `, not ${input}`;
  if (code !== "invalid_type") return "";
  return `, not ${typeNames[Array.isArray(input) ? "array" : typeof input] ?? `a ${typeof input}`}`;
}

/** A key that does not look like a name is left out, in case a secret was put in its place. */
function pathText(path: readonly PropertyKey[]): string {
  const steps = path.map((key) => {
    if (typeof key === "number") return `[${key}]`;
    return /^[\p{L}\p{N}_$ .-]{1,31}$/u.test(String(key)) ? `.${String(key)}` : ".…";
  });
  return steps.join("").replace(/^\./, "");
}

function either(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} or ${words.at(-1)}` : words.join("");
}
