import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { z } from "zod";
import { sourceHash } from "../../contract/built.ts";
import { resolveModel } from "../../models/index.ts";
import { readTextFile } from "../../values/decode.ts";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions, count, text } from "../../values/options.ts";
import type { Case } from "../benchmark.ts";
import { environmentKinds } from "../environments.ts";
import { gradingIdentity } from "../folder/manifest.ts";
import { Random } from "../random.ts";
import { checkRequest, refusal, requestMembers } from "../request/check.ts";
import { withAbsolutePaths } from "../request/file.ts";
import { nameOf, reachable } from "../request/models.ts";
import { agentTarget } from "../request/parts.ts";
import { type Grading, planGrading } from "../request/plan.ts";
import type { ModelChoice, RunRequest } from "../request/request.ts";
import type { ImportFile } from "../types.ts";
import { type Program, programOf } from "./confined/modules.ts";
import { levelsOf } from "./decision.ts";
import { readState } from "./folder.ts";
import type { Split } from "./search.ts";

const shared = [
  ...(["benchmark", "benchmarkOptions", "data", "settings", "judge", "userModel", "analyzers"] as const),
  ...(["tasks", "groups", "limit", "repeats", "limits", "concurrency", "budget"] as const),
  ...(["environment", "environmentOptions"] as const),
] as const;

/** The members that it shares with `RunRequest` mean the same. `budget` covers all runs and the proposer. */
export interface EvolveRequest extends Pick<RunRequest, (typeof shared)[number]> {
  /** `file.ts:Class.method`, or `file.ts:factory.method`. Candidates are new versions of that file. */
  agent: string;
  /** The agent's model. Default: `LACUNA_MODEL`. */
  model?: ModelChoice | undefined;
  /** The model that writes candidates. Default: `model`. */
  proposer?: ModelChoice | undefined;
  /** The most candidates. Default: 5. */
  rounds?: number | undefined;
  /** The chance that a whole run accepts a candidate though none is better or cheaper. Default: 0.05. */
  alpha?: number | undefined;
  /** The proportions of training, validation and test tasks. Default: `[30, 50, 20]`. */
  split?: readonly [number, number, number] | undefined;
  /** Decides which task goes to which split. Default: 1. */
  seed?: number | undefined;
  /** Ids and groups of the tasks that must not get worse. They are in none of the splits. */
  protect?: readonly string[] | undefined;
  /** One that holds this evolution already is resumed. Default: a new folder in `.lacuna/evolutions`. */
  out?: string | undefined;
  /** Whether the accepted version is written over the agent's file. Default: false. */
  apply?: boolean | undefined;
}

const share = z.number().positive();
const members = requestMembers([...shared, "model"]);
const evolveRequest = z.strictObject({
  ...members,
  agent: z.string(),
  proposer: members.judge,
  rounds: count.max(1000).default(5),
  alpha: share.max(0.5).default(0.05),
  split: z.tuple([share, share, share]).default([30, 50, 20]),
  seed: z.number().default(1),
  protect: z.array(z.string()).default([]),
  out: text.optional(),
  apply: z.boolean().default(false),
} satisfies Record<keyof EvolveRequest, z.ZodType>);
type Own = z.infer<typeof evolveRequest>;

/** A request, checked against the data and this machine. */
export interface Setup extends Pick<Own, "rounds" | "alpha" | "out" | "apply"> {
  target: { file: string; name: string; method: string };
  program: Program;
  hasWorkspace: boolean;
  /** What all runs share. */
  run: RunRequest & { model: ModelChoice };
  proposer: ModelChoice;
  splits: Record<Split, string[]>;
  /** All that decides the results. */
  identity: Record<string, unknown>;
}

/** A candidate may loop for ever. */
const defaultSeconds = 900;

export async function setupOf(given: EvolveRequest, importFile: ImportFile): Promise<Setup> {
  const own = checkOptions(evolveRequest, given, "The request");
  const target = targetOf(own.agent);
  const { model = process.env.LACUNA_MODEL, proposer = model } = given;
  if (!model || !proposer) throw refusal("Evolution needs a model. Pass --model provider/name, or set LACUNA_MODEL.");
  const request = withAbsolutePaths(
    checkRequest({ ...Object.fromEntries(shared.map((name) => [name, given[name]])), model } as RunRequest),
    ".",
  );
  const { tasks: _, groups: __, limit: ___, limits, ...rest } = request;
  const run = { ...rest, model, limits: { ...limits, seconds: limits?.seconds ?? defaultSeconds } };
  await environmentKinds.sandbox.check?.();

  // The first release's `limit` took the first tasks, and an evolution that it began keeps them.
  const saved = own.out && existsSync(join(own.out, "runs")) ? readState(own.out) : undefined;
  const first = saved && !saved.identity.sampled ? request.limit : undefined;
  const grading = await planGrading(request, importFile, true, { first });
  if (grading.tasks.needs.has("cells")) {
    const message = `${grading.tasks.benchmark.name} has tasks with an agent of their own`;
    throw new LacunaError("unsupported", `${message}, which a candidate cannot be given. Choose other tasks.`);
  }
  const { environment } = grading;
  const hasWorkspace = grading.tasks.needs.has("environment");
  if (!environment.part.confined) {
    throw refusal(`${environment.name} confines nothing, and candidates are a model's code. Pass --env sandbox.`);
  }
  if (hasWorkspace) await environment.part.check?.();
  const proposing = await reachable(proposer);
  const writer = await resolveModel(proposing);
  if (Number.isFinite(run.budget?.usd) && !(await writer.priced())) {
    throw new LacunaError(
      "unsupported",
      `The budget is in dollars, but the price of ${writer.id} is not known. Cap tokens instead.`,
    );
  }
  // Refuses a file in another encoding, which applying a new version would garble.
  readTextFile(target.file);
  const program = programOf([target.file]);
  refuseGold(program, grading);
  // Protected tasks count even if the filters leave them out.
  const isFiltered = own.protect.length > 0 && (request.tasks ?? request.groups ?? request.limit);
  const all = isFiltered ? await planGrading(run, importFile) : grading;
  const splits = splitsOf(await casesOf(grading), await casesOf(all), own);

  const { rounds, alpha, out, apply } = own;
  const files = Object.fromEntries(
    Array.from(program.files, ([path, text]) => [relative(dirname(target.file), path), sourceHash(text)]),
  );
  const identity = {
    ...{
      ...(await gradingIdentity(grading)),
      agent: `${basename(target.file)}:${target.name}.${target.method}`,
      files,
    },
    ...{ model: nameOf(model), proposer: nameOf(proposer), userModel: run.userModel && nameOf(run.userModel) },
    ...{ settings: run.settings, limits: run.limits, repeats: run.repeats ?? 1, rounds, alpha, splits },
    ...{ environment: given.environment && environment.name, environmentOptions: run.environmentOptions },
    sampled: request.limit !== undefined && !first ? true : undefined,
  };
  return { rounds, alpha, out, apply, target, program, hasWorkspace, run, proposer: proposing, splits, identity };
}

function targetOf(agent: string): Setup["target"] {
  const target = agentTarget(agent);
  if (!target) throw refusal(`"${agent}" names no agent. Write file.ts:Class.method.`);
  if (!statSync(target.file, { throwIfNoEntry: false })?.isFile()) throw refusal(`There is no file ${target.file}.`);
  return { ...target, file: realpathSync(target.file) };
}

function refuseGold({ files }: Program, { tasks: { benchmark, data = ".", options, checksums } }: Grading): void {
  const read = Object.keys(checksums).flatMap((name) => [resolve(data, name), resolve(data, "..", name)]);
  const named = [benchmark.file, data, ...read, ...Object.values(options)];
  const gold = named.find((path) => typeof path === "string" && existsSync(path) && files.has(realpathSync(path)));
  if (!gold) return;
  throw refusal(
    `The agent's code includes ${gold}, which is part of the benchmark, so candidates could read it. Move what they share to another file.`,
  );
}

async function casesOf({ tasks }: Grading): Promise<Case[]> {
  const cases: Case[] = [];
  for await (const { id, group } of tasks.cases()) cases.push({ id, group });
  return cases;
}

function splitsOf(chosen: Case[], all: Case[], { protect, split, seed, ...test }: Own): Setup["splits"] {
  const names = (item: Case): string[] => protect.filter((name) => name === item.id || name === item.group);
  const found = new Set(all.flatMap(names));
  const unknown = protect.find((name) => !found.has(name));
  if (unknown !== undefined) throw refusal(`There is no task or group "${unknown}" to protect.`);
  const ids = new Random(seed).shuffled(chosen.filter((item) => names(item).length === 0).map(({ id }) => id));
  const cut = (share: number): number => Math.round((ids.length * share) / (split[0] + split[1] + split[2]));
  const [first, second] = [cut(split[0]), cut(split[0] + split[1])];
  const fewest = Math.ceil(-Math.log2(levelsOf(test).better));
  if (first === 0 || second === ids.length || second - first < fewest) {
    const sizes = `${first} training, ${second - first} validation and ${ids.length - second} test tasks`;
    throw refusal(
      `There would be ${sizes}. Each split needs one, and with under ${fewest} in validation no gain can pass the test. Add tasks, or change --split or --rounds.`,
    );
  }
  const guarded = all.filter((item) => names(item).length > 0).map(({ id }) => id);
  return {
    training: ids.slice(0, first),
    validation: ids.slice(first, second),
    test: ids.slice(second),
    protected: guarded,
  };
}
