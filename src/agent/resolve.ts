import { sandboxOption } from "../cells/sandbox/options.ts";
import type { Settings } from "../models/model.ts";
import { LacunaError } from "../values/errors.ts";
import { checkOptions as checkSchema } from "../values/options.ts";
import type { AgentOptions, Given, Limits, Middleware } from "./options.ts";

export const defaultLimits: Required<Limits> = {
  turns: 500,
  seconds: 4 * 60 * 60,
  cellSeconds: 30,
  outputChars: 10_000,
  tokens: 20_000_000,
  usd: 10,
  depth: 5,
};

/** The options that a call ends up with, and hands on to the calls beneath it. Defaults are left out. */
export type Resolved = Pick<
  AgentOptions,
  "model" | "heartbeatSeconds" | "approve" | "imports" | "check" | "sandbox"
> & {
  settings: Settings;
  limits: Limits;
  middleware: readonly Middleware[];
};

/** Takes each option, and each single limit and setting, from the first source that has it. */
export function resolveOptions(sources: readonly (AgentOptions | undefined)[]): Resolved {
  const first = <K extends keyof AgentOptions>(name: K): AgentOptions[K] =>
    sources.find((source) => source?.[name] !== undefined)?.[name];
  return {
    model: first("model"),
    heartbeatSeconds: first("heartbeatSeconds"),
    approve: first("approve"),
    imports: first("imports"),
    check: first("check"),
    // No `false` outranks a sandbox, or calling a subagent would be a way out of one.
    sandbox: sources.find((source) => source?.sandbox)?.sandbox,
    middleware: [first("middleware") ?? []].flat(),
    settings: merged(sources.map((source) => source?.settings)),
    limits: merged(sources.map((source) => source?.limits)),
  };
}

export function merged<T extends object>(sources: readonly (T | undefined)[]): T {
  const entries = sources.toReversed().flatMap((source) => Object.entries(source ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T;
}

/** Refuses options that would otherwise be ignored, or fail much later. */
export function checkOptions(options: (AgentOptions & Given) | undefined, where: string): void {
  const refuse = (problem: string): never => {
    throw new LacunaError("invalid", `${where}: ${problem}.`);
  };
  if (options === undefined) return;
  if (typeof options !== "object" || options === null) refuse('options must be an object, such as { model: "…" }');
  for (const [group, known] of [
    ["limits", Object.keys(defaultLimits)],
    ["budget", ["tokens", "usd"]],
  ] as [group: "limits" | "budget", known: string[]][]) {
    for (const [name, value] of Object.entries(options[group] ?? {})) {
      if (!known.includes(name)) refuse(`${group}.${name} does not exist. There are: ${known.join(", ")}`);
      if (value !== undefined && !(typeof value === "number" && value >= 0)) {
        refuse(`${group}.${name} must be a number of 0 or more, not ${String(value)}`);
      }
    }
  }
  for (const name of ["session", "thread", "key"] as const) {
    const value = options[name];
    if (value !== undefined && (typeof value !== "string" || !value)) refuse(`${name} must be a non-empty string`);
  }
  for (const name of ["onEvent", "approve", "verify"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "function") refuse(`${name} must be a function`);
  }
  if (options.signal && !(options.signal instanceof AbortSignal)) {
    refuse("signal must be an AbortSignal, such as controller.signal");
  }
  if (options.heartbeatSeconds !== undefined && !(options.heartbeatSeconds > 0)) {
    refuse("heartbeatSeconds must be above 0");
  }
  if (options.imports !== undefined && !Array.isArray(options.imports))
    refuse("imports must be a list of module names");
  checkSchema(sandboxOption.optional(), options.sandbox, `${where}, sandbox`);
  for (const layer of [options.middleware ?? []].flat()) {
    const unknown = typeof layer !== "object" || !["call", "request", "cell", "method"].some((step) => step in layer);
    if (unknown) refuse("a middleware is an object with one or more of: call, request, cell, method");
  }
}

/** Runs `last` inside each wrapper, the first outermost. `next()` without an argument passes the input on. */
export function through<I, O>(
  wrappers: readonly (((input: I, next: (changed?: I) => O) => O) | undefined)[],
  input: I,
  last: (input: I) => O,
): O {
  const [wrapper, ...inner] = wrappers.filter(Boolean);
  return wrapper ? wrapper(input, (changed) => through(inner, changed ?? input, last)) : last(input);
}
