import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { resolveModel } from "../../models/index.ts";
import type { Model } from "../../models/model.ts";
import { LacunaError } from "../../values/errors.ts";
import { type Analysis, analysisOf } from "../attempt/analysis.ts";
import type { Need } from "../benchmark.ts";
import { environmentKinds } from "../environments.ts";
import type { Harness, HarnessSetup } from "../harness.ts";
import type { EnvironmentKind, Feature, ImportFile, OptionSpecs, Options } from "../types.ts";
import { partOptions, refusal } from "./check.ts";
import { nameOf, reachable, serverOf } from "./models.ts";
import { benchmarkOf, environmentOf, harnessOf, type Named } from "./parts.ts";
import type { ModelChoice, RunRequest, SingleRequest } from "./request.ts";
import { isClosedBook, type Selection, surveyTasks, type Tasks } from "./tasks.ts";

/** All that grading needs, found and checked. */
export interface Grading {
  request: RunRequest;
  tasks: Tasks;
  environment: Named<EnvironmentKind>;
  judge: Model | undefined;
  analysis: Analysis;
}

/** One harness with one model, checked against the benchmark and this machine. */
export interface Plan extends Grading {
  request: SingleRequest;
  harness: Named<Harness>;
  setup: HarnessSetup;
  /** Absent if the harness has no model, or reaches it by itself. */
  model: Model | undefined;
  modelName: string | undefined;
  userModel: Model | undefined;
}

export const features: readonly Feature[] = ["tools", "user", "environment", "media", "cells"];
const unsupported = (message: string): LacunaError => new LacunaError("unsupported", message);
const modelsOf = ({ model }: RunRequest): (ModelChoice | undefined)[] =>
  [model ?? (process.env.LACUNA_MODEL || undefined)].flat();

export function lacking(harness: Named<Harness>, needed: readonly Need[], who: string): LacunaError | undefined {
  const lacks = features.filter((feature) => needed.includes(feature) && !harness.part.supports.includes(feature));
  if (lacks.length === 0) return undefined;
  return unsupported(
    `${who} needs ${lacks.join(" and ")}, which the harness ${harness.name} does not support. Choose another, such as act or tools.`,
  );
}

/** `here` is false when other machines make the attempts, so that this one need not be able to. */
export async function planGrading(
  given: RunRequest,
  importFile: ImportFile,
  here = true,
  selection?: Selection,
): Promise<Grading> {
  const { data: own, ...benchmark } = await benchmarkOf(given.benchmark, importFile);
  const { name, part } = benchmark;
  if (own && given.data) throw refusal(`${given.benchmark} is the data already. Leave out --data.`);
  const options = withPaths(part.options, partOptions(name, part.options, given.benchmarkOptions));
  const environment = await environmentOf(given.environment ?? part.environment ?? "sandbox", importFile);
  const analysis = await analysisOf(given.analyzers, importFile);
  const data = own ?? given.data ?? (await downloaded(benchmark));
  const tasks = await surveyTasks({ benchmark, options, data }, given, importFile, selection);

  const { confined, images } = environment.part;
  if (tasks.needs.has("images") && !images) {
    throw unsupported(`${name} needs container images, which ${environment.name} does not run. Pass --env docker.`);
  }
  if (given.environmentOptions?.image && !images)
    throw refusal(`${environment.name} runs no image. Pass --env docker.`);
  const ignored = Object.keys(given.environmentOptions ?? {}).find((option) => option !== "env");
  if (ignored && environment.part === environmentKinds.local) {
    throw refusal(`local confines nothing, so it cannot honour ${ignored}. Pass --env sandbox.`);
  }
  if (here && tasks.needs.has("confinement")) await (confined ? environment.part : environmentKinds.sandbox).check?.();

  const judged = tasks.needs.has("judge") || given.confirm;
  const judge = given.judge ?? (judged ? modelsOf(given)[0] : undefined);
  if (judged && !judge)
    throw refusal(`${given.confirm ? "--confirm" : name} needs a judge. Pass --judge provider/name.`);
  return { request: { ...given, judge }, tasks, environment, analysis, judge: await resolveIfHere(judge, here) };
}

/** One plan for each harness and model. Throws before anything is spent if any of them cannot work. */
export async function planRuns(request: RunRequest, importFile: ImportFile, selection?: Selection): Promise<Plan[]> {
  const here = !request.queue;
  const choices = [request.harness ?? "act"].flat();
  const harnesses = await Promise.all(choices.map((choice) => harnessOf(choice, importFile)));
  const specs = Object.assign({}, ...harnesses.map(({ part }) => part.options));
  const given = request.harnessOptions ?? {};
  partOptions(harnesses.map(({ name }) => name).join(" or "), specs, given);
  const grading = await planGrading(request, importFile, here, selection);

  const plans: Plan[] = [];
  for (const [index, harness] of harnesses.entries()) {
    const own = Object.entries(given).filter(([name]) => Object.hasOwn(harness.part.options ?? {}, name));
    const fitted = await supportedTasks(grading, harness, importFile);
    for (const model of harness.part.model === "none" ? [undefined] : modelsOf(request)) {
      const single = { ...fitted.request, harness: choices[index], harnessOptions: Object.fromEntries(own), model };
      plans.push(await planRun(fitted, harness, single, here));
    }
  }
  return plans;
}

/** The same plan, on the tasks that this selection gives. */
export async function reselect<P extends Grading>(plan: P, selection: Selection, importFile: ImportFile): Promise<P> {
  const tasks = await surveyTasks(plan.tasks, plan.request, importFile, { ...plan.tasks.selection, ...selection });
  return { ...plan, tasks };
}

/** Of a `partial` benchmark, the tasks that the harness can take. */
async function supportedTasks(grading: Grading, harness: Named<Harness>, importFile: ImportFile): Promise<Grading> {
  const without = features.filter((feature) => !harness.part.supports.includes(feature));
  if (!grading.tasks.benchmark.part.partial || without.length === 0) return grading;
  const fitted = await reselect(grading, { without }, importFile);
  return fitted.tasks.count === 0 ? grading : fitted;
}

/** Without search, a web benchmark measures what a model remembers. That must be asked for. */
function checkSearch({ request, tasks }: Grading, harness: Named<Harness>): void {
  if (!isClosedBook(tasks) || /^(oracle|nop)$/.test(harness.name)) return;
  if (request.settings?.hostedTools?.length) {
    throw refusal("With settings.hostedTools, this is no closed-book run. Pass -B search=own, or leave them out.");
  }
  if (request.benchmarkOptions?.search !== undefined) return;
  throw refusal(
    `${tasks.benchmark.name} needs a web search, and none is set. Pass -B search= with a SearXNG address, brave or tavily, or -B search=own if the agent has its own. For a closed-book run, pass -B search=none.`,
  );
}

async function planRun(grading: Grading, harness: Named<Harness>, given: SingleRequest, here: boolean): Promise<Plan> {
  const { tasks, environment } = grading;
  const { name, part } = harness;
  const use = part.model ?? "required";
  const lacks = lacking(harness, [...tasks.needs], tasks.benchmark.name);
  if (lacks) throw lacks;
  checkSearch(grading, harness);
  if (name === "oracle" && !tasks.benchmark.part.oracle) {
    throw unsupported(`${tasks.benchmark.name} has no solutions for the oracle harness to give.`);
  }
  if (use === "required" && !given.model) {
    throw refusal(`The harness ${name} needs a model. Pass --model provider/name, or set LACUNA_MODEL.`);
  }
  const simulated = tasks.needs.has("user-model") && use !== "none";
  const userModel = given.userModel ?? (simulated ? modelsOf(grading.request)[0] : undefined);
  if (simulated && !userModel) throw refusal(`${tasks.benchmark.name} simulates a user. Pass --user-model.`);

  const { confined, images = false } = environment.part;
  const setup: HarnessSetup = {
    options: withPaths(part.options, partOptions(name, part.options, given.harnessOptions)),
    model: given.model && here && use !== "external" ? await reachable(given.model) : given.model,
    settings: given.settings ?? {},
    environmentKind: { name: environment.name, confined, images },
  };
  const model = use === "external" ? undefined : await resolveIfHere(setup.model, here);
  const plan: Plan = {
    ...{ ...grading, request: { ...given, userModel }, harness, setup, model },
    modelName: given.model && nameOf(given.model),
    userModel: await resolveIfHere(userModel, here),
  };
  if (here) await checkMachine(plan);
  return plan;
}

async function checkMachine(plan: Plan): Promise<void> {
  const { request, tasks, environment, harness } = plan;
  if (tasks.needs.has("environment") || harness.part.needsEnvironment) await environment.part.check?.();
  if (environment.part.confined && harness.part.cells) await environmentKinds.sandbox.check?.();
  const caps = [request.limits?.usd, request.budget?.usd].some(Number.isFinite);
  // The gateway prices another program's requests.
  const own =
    plan.model ??
    (caps && request.model && serverOf(request.model) ? await resolveIfHere(request.model, true) : undefined);
  const capped = [
    ...(Number.isFinite(request.limits?.usd) ? [own] : []),
    ...(Number.isFinite(request.budget?.usd) ? [own, plan.judge, plan.userModel] : []),
  ];
  for (const model of capped) {
    if (model && !(await model.priced(model === own ? request.settings : undefined))) {
      throw unsupported(
        `The request has a dollar cap, but the price of ${model.id} is not known. Set settings.price, or cap tokens instead.`,
      );
    }
  }
  await harness.part.check?.(plan.setup);
}

const resolveIfHere = async (model: ModelChoice | undefined, here: boolean): Promise<Model | undefined> =>
  model && here ? resolveModel(await reachable(model)) : undefined;

function withPaths(specs: OptionSpecs<Options> | undefined, options: Options): Options {
  for (const [name, value] of Object.entries(options)) {
    const isFile = specs?.[name]?.path && value !== specs[name].default && existsSync(String(value));
    if (isFile) options[name] = resolve(String(value));
  }
  return options;
}

async function downloaded({ name, part }: Tasks["benchmark"]): Promise<string | undefined> {
  if (!part.about?.files?.length) return undefined;
  return (await import("../data/download.ts")).download(name, part.about.files);
}
