import type { Budget, Limits } from "../../agent/extend.ts";
import type { LanguageModel, Settings } from "../../models/model.ts";
import type { Analyzer } from "../analyzers/index.ts";
import type { Benchmark } from "../benchmark.ts";
import type { Harness } from "../harness.ts";
import type { EnvironmentKind, EnvironmentSpec, Options } from "../types.ts";

export type ModelChoice = string | LanguageModel;
// biome-ignore lint/suspicious/noExplicitAny: a part with any type of case or options must fit.
type Any = any;
export type HarnessChoice = string | Harness<Any>;

/** What to evaluate, and how. A part is a built-in name, the path of a module that default-exports one, or the object. */
export interface RunRequest {
  /** Also a file of your own cases, or a Harbor task folder. */
  benchmark: string | Benchmark<Any, Any>;
  benchmarkOptions?: Options | undefined;
  /** The benchmark's file or folder. Default: its upstream files, downloaded once. */
  data?: string | undefined;
  /** Also `file.ts:Class.method`, for your own agent. A list makes one run for each. Default: `act`. */
  harness?: HarnessChoice | readonly HarnessChoice[] | undefined;
  harnessOptions?: Options | undefined;
  /** A list makes one run for each, with each harness. Default: `LACUNA_MODEL`. */
  model?: ModelChoice | readonly ModelChoice[] | undefined;
  settings?: Settings | undefined;
  /** The model that grades. Default: the first `model`. */
  judge?: ModelChoice | undefined;
  /** The model that plays the user. Default: the first `model`. */
  userModel?: ModelChoice | undefined;
  /** `local`, `sandbox`, `docker` or `daytona`. Default: the benchmark's choice, else `sandbox`. */
  environment?: string | EnvironmentKind | undefined;
  /** For the agent's environment. They win over a task's own, but `image` is only for tasks that have none. */
  environmentOptions?: Pick<EnvironmentSpec, "image" | "network" | "caps" | "mounts" | "env"> | undefined;
  /** Default: all built-in ones, for which `default` stands in a list. */
  analyzers?: readonly (string | Analyzer)[] | undefined;
  /** Whether the judge reviews each suspicion of reward hacking. Default: false. */
  confirm?: boolean | undefined;

  /** Only the tasks with these ids. */
  tasks?: readonly string[] | undefined;
  /** Only the tasks in these groups. */
  groups?: readonly string[] | undefined;
  /** Only a sample of so many tasks, drawn across the groups. A larger one contains the smaller. */
  limit?: number | undefined;
  /** Decides which sample `limit` draws. Default: 0. */
  seed?: number | undefined;
  /** Attempts for each task. Default: 1. */
  repeats?: number | undefined;
  /** For each attempt, over all its calls. */
  limits?: Limits | undefined;

  /** The run's folder. One that holds this run already is resumed, and grows with `limit` and `repeats`. Default: a new one in `.lacuna/runs`. */
  out?: string | undefined;
  /** Attempts at once. Default: 8, or 100 with a queue. */
  concurrency?: number | undefined;
  /** For everything that the request spends, including judges and what it spent before a resume. */
  budget?: Budget | undefined;
  /** The score to reach, from 0 to 1, with unscored attempts counted as 0. Sets the summary's `passed`. */
  threshold?: number | undefined;
  /** Whether resuming also repeats the failures that are not retryable. */
  retryErrors?: boolean | undefined;
  /** A `redis://` URL. The attempts are then made by `lacuna worker` processes. */
  queue?: string | undefined;
}

export const entryMembers = [
  "benchmark",
  "data",
  "benchmarkOptions",
  "environment",
  "tasks",
  "groups",
  "limit",
] as const;

/** A benchmark in a list, with what differs for it from the rest of the request. */
export type BenchmarkEntry = Pick<RunRequest, (typeof entryMembers)[number]>;

/** A request that may list benchmarks too. Each is run with each harness and model. */
export type StudyRequest = Omit<RunRequest, "benchmark"> & {
  benchmark: RunRequest["benchmark"] | readonly (RunRequest["benchmark"] | BenchmarkEntry)[];
};

/** A request for one run. */
export type SingleRequest = RunRequest & { harness?: HarnessChoice | undefined; model?: ModelChoice | undefined };

/** The members that hold a live object, which can be neither saved nor sent to a worker. */
export function givenAsObjects(request: Partial<RunRequest>): (keyof RunRequest)[] {
  const parts = ["benchmark", "harness", "model", "judge", "userModel", "environment", "analyzers"] as const;
  return parts.filter((name) => [request[name]].flat().some((part) => typeof part === "object"));
}
