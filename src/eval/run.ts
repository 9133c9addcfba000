import { basename, join, resolve } from "node:path";
import { LacunaError } from "../values/errors.ts";
import { checkOptions } from "../values/options.ts";
import { addUsage, noUsage, type Usage } from "../values/usage.ts";
import type { Attempt, FullAttempt } from "./attempt/attempt.ts";
import type { PlannedAttempt } from "./attempt/context.ts";
import { runAttempt } from "./attempt/grade.ts";
import { isRun, type Manifest, manifestOf } from "./folder/manifest.ts";
import { checkFolder, RunWriter } from "./folder/writer.ts";
import type { Summary } from "./report/summary.ts";
import { checkRequest, refusal } from "./request/check.ts";
import { withAbsolutePaths } from "./request/file.ts";
import { plainImport } from "./request/parts.ts";
import { type Plan, planRuns } from "./request/plan.ts";
import type { RunRequest, SingleRequest } from "./request/request.ts";
import { plannedAttempts, Runner, type RunOptions, runOptions } from "./runner.ts";

const slug = (text: string): string => text.replace(/[^\w.-]+/g, "-").slice(0, 100);

/**
 * Runs a request, or resumes it if `out` holds it already. Lists of harnesses or models give a list of summaries.
 * @example
 * const { score } = await runEval({ benchmark: "cases.csv", harness: "chat", model: "openai/gpt-5.4-mini" });
 */
export function runEval(request: SingleRequest, options?: RunOptions): Promise<Summary>;
export function runEval(request: RunRequest, options?: RunOptions): Promise<Summary | Summary[]>;
export async function runEval(given: RunRequest, options: RunOptions = {}): Promise<Summary | Summary[]> {
  checkOptions(runOptions, options, "runEval");
  const request = withAbsolutePaths(checkRequest(given), ".");
  const plans = await planRuns(request, options.importFile ?? plainImport);
  const several = Array.isArray(request.harness) || Array.isArray(request.model);
  const folders = foldersOf(plans, request.out, several);
  const manifests = await Promise.all(plans.map(manifestOf));
  for (const [index, folder] of folders.entries()) checkFolder(folder, manifests[index] as Manifest);
  const queue = request.queue
    ? await (await import("./queue/coordinator.ts")).openQueue(request.queue, plans)
    : undefined;

  const runs: RunWriter[] = [];
  try {
    for (const [index, folder] of folders.entries()) {
      runs.push(RunWriter.open(folder, manifests[index] as Manifest, request.environmentOptions?.env));
    }
    const summaries: Summary[] = [];
    for (const [index, run] of runs.entries()) {
      const others = runs.reduce((sum, other) => (other === run ? sum : addUsage(sum, other.totals().spent)), noUsage);
      summaries.push(
        await runPlan(run, plans[index] as Plan, { ...options, others, execute: queue?.executor(run.manifest) }),
      );
    }
    return several ? summaries : (summaries[0] as Summary);
  } finally {
    for (const run of runs) run.close();
    await queue?.close();
  }
}

function foldersOf(plans: readonly Plan[], given: string | undefined, several: boolean): string[] {
  const { tasks } = plans[0] as Plan;
  const name = tasks.benchmark.name === "cases" && tasks.data ? basename(tasks.data) : tasks.benchmark.name;
  const stamp = new Date().toISOString().replace(/[-:]/g, "").replace(/[T.]/g, "-").slice(0, -1);
  const out = given ?? resolve(".lacuna/runs", slug(`${name}-${stamp}`));
  if (several && isRun(out))
    throw refusal(`${out} holds a single run, and this request has several. Choose another --out.`);
  if (!several) return [out];
  const names = plans.map(({ harness, modelName }) => slug(modelName ? `${harness.name}--${modelName}` : harness.name));
  return names.map((one, index) => {
    const earlier = names.slice(0, index).filter((other) => other === one).length;
    return join(out, earlier ? `${one}-${earlier + 1}` : one);
  });
}

async function runPlan(
  run: RunWriter,
  plan: Plan,
  { others, execute = runAttempt, ...options }: RunOptions & { others: Usage; execute?: typeof runAttempt | undefined },
): Promise<Summary> {
  const { tasks, repeats } = run.manifest;
  const { retryErrors, queue, concurrency = queue ? 100 : 8 } = plan.request;
  const isFinal = ({ status, error }: Attempt): boolean =>
    status === "scored" || (status === "error" && !error?.retryable && !retryErrors);
  let left = tasks * repeats;
  for (const attempt of run.attempts()) if (isFinal(attempt)) left--;
  const resumed = run.count() > 0;

  async function* open(): AsyncGenerator<[PlannedAttempt, FullAttempt | undefined]> {
    for await (const planned of plannedAttempts(plan, repeats)) {
      const earlier = resumed ? run.attempt(planned) : undefined;
      if (earlier && earlier.id !== planned.item.id) {
        const message = `Task ${planned.position + 1} was "${earlier.id}" and is now "${planned.item.id}".`;
        throw new LacunaError("conflict", `${message} A benchmark must give its cases in the same order each time.`);
      }
      if (!earlier || !isFinal(earlier)) yield [planned, earlier && run.work(earlier)];
    }
  }

  const runner = new Runner(run, plan, options, others);
  const { shared, keep, settle } = runner;
  return runner.runAll(open(), left, concurrency, ([planned, saved]) =>
    execute(shared, planned, { saved, keep, settle }),
  );
}
