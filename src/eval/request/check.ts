import { z } from "zod";
import type { Budget, Limits } from "../../agent/extend.ts";
import { caps, env, mounts, network } from "../../environment/options.ts";
import { settingsOptions } from "../../models/settings.ts";
import { defined } from "../../trace/loose.ts";
import { LacunaError } from "../../values/errors.ts";
import { amount, checkOptions, count, optionsOf, text } from "../../values/options.ts";
import { isRecord } from "../data/records.ts";
import type { OptionSpecs, Options, OptionValue } from "../types.ts";
import { nameOf } from "./models.ts";
import type { RunRequest } from "./request.ts";

const part = z.union([text, z.custom(isRecord, "an object")]);
const parts = z.union([part, z.array(part).min(1)]);
const options = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
// In YAML an id such as 7 is a number.
const names = z.array(z.union([z.string(), z.number()])).min(1);

const limits = optionsOf<Limits>({
  turns: amount,
  seconds: amount,
  cellSeconds: amount,
  outputChars: amount,
  tokens: amount,
  usd: amount,
  depth: amount,
});

const runRequest = optionsOf<RunRequest>({
  benchmark: part,
  benchmarkOptions: options,
  data: text,
  harness: parts,
  harnessOptions: options,
  model: parts,
  settings: settingsOptions,
  judge: part,
  userModel: part,
  environment: part,
  environmentOptions: optionsOf<NonNullable<RunRequest["environmentOptions"]>>({
    image: text,
    network,
    caps,
    mounts,
    env,
  }),
  analyzers: z.array(part),
  confirm: z.boolean(),
  tasks: names,
  groups: names,
  limit: count,
  seed: z.int().min(0),
  repeats: count,
  limits,
  out: text,
  concurrency: count.max(10_000),
  budget: optionsOf<Budget>({ tokens: amount, usd: amount }),
  threshold: z.number().min(0).max(1),
  retryErrors: z.boolean(),
  queue: z.string().regex(/^rediss?:\/\//, "a redis:// URL"),
});

/** The schemas of some of a request's members, for other requests that share them. */
export function requestMembers<Name extends keyof RunRequest>(shared: readonly Name[]): Record<Name, z.ZodType> {
  return Object.fromEntries(shared.map((name) => [name, runRequest.shape[name]])) as Record<Name, z.ZodType>;
}

export const refusal = (message: string): LacunaError => new LacunaError("invalid", message);

/** Gives the request without its undefined members, or says what is wrong with it. */
export function checkRequest(given: RunRequest): RunRequest {
  // The parsed copy is not used: it reorders a mount's members, and a saved run compares those as text.
  checkOptions(runRequest, given, "The request");
  if (!given.benchmark) throw refusal("The request names no benchmark. `lacuna eval list` shows them.");
  // Before anything is saved, since a model that is written wrongly may hold a key.
  for (const model of [given.model, given.judge, given.userModel].flat()) if (model) nameOf(model);
  const request = { ...given, tasks: given.tasks?.map(String), groups: given.groups?.map(String) };
  return defined(request) as RunRequest;
}

/** Every option of a benchmark or harness, with its default where none is given. */
export function partOptions(owner: string, specs: OptionSpecs<Options> = {}, given: Options = {}): Options {
  const members = Object.entries(specs).map(([name, { default: usual, choices }]) => {
    const allowed = choices
      ? z.literal(choices)
      : z.custom((value) => typeof value === typeof usual, `a ${typeof usual}`);
    return [name, z.preprocess((value) => typedLike(usual, value), allowed).prefault(usual)];
  });
  return checkOptions(z.strictObject(Object.fromEntries(members)), given, `The options of ${owner}`) as Options;
}

/** Text from a flag takes the type of the option's default, where it can. */
function typedLike(usual: OptionValue, value: unknown): unknown {
  if (typeof usual === "string") return String(value);
  if (typeof value !== "string" || !value.trim()) return value;
  if (typeof usual === "number") return Number.isNaN(Number(value)) ? value : Number(value);
  return value === "true" ? true : value === "false" ? false : value;
}
