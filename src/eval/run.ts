import { LacunaError } from "../values/errors.ts";
import { checkOptions } from "../values/options.ts";
import { addUsage, noUsage, type Usage } from "../values/usage.ts";
import type { Attempt, FullAttempt } from "./attempt/attempt.ts";
import type { PlannedAttempt } from "./attempt/context.ts";
import { runAttempt } from "./attempt/grade.ts";
import { isRun, type Manifest, manifestOf, readManifest } from "./folder/manifest.ts";
import { newFolder, subfolders, titleOf } from "./folder/names.ts";
import { checkFolder, RunWriter } from "./folder/writer.ts";
import { type StudyRow, studyRows, writeStudy } from "./report/study.ts";
import type { Summary } from "./report/summary.ts";
import { perBenchmark } from "./request/benchmarks.ts";
import { plainImport } from "./request/parts.ts";
import { type Plan, planRuns, reselect } from "./request/plan.ts";
import type { SingleRequest, StudyRequest } from "./request/request.ts";
import { plannedAttempts, Runner, type RunOptions, runOptions } from "./runner.ts";

type Listed = { benchmark: readonly unknown[] } | { harness: readonly unknown[] } | { model: readonly unknown[] };

/**
 * Runs a request, or resumes it if `out` holds it already. Lists of benchmarks, harnesses or models give a list of
 * summaries, each with its paired difference from the first run of its benchmark.
 * @example
 * const { score } = await runEval({ benchmark: "cases.csv", harness: "chat", model: "openai/gpt-5.4-mini" });
 */
export function runEval(request: SingleRequest, options?: RunOptions): Promise<Summary>;
export function runEval(request: StudyRequest & Listed, options?: RunOptions): Promise<StudyRow[]>;
export function runEval(request: StudyRequest, options?: RunOptions): Promise<Summary | StudyRow[]>;
export async function runEval(given: StudyRequest, options: RunOptions = {}): Promise<Summary | StudyRow[]> {
  checkOptions(runOptions, options, "runEval");
  const importFile = options.importFile ?? plainImport;
  const byBenchmark: Plan[][] = [];
  for (const request of await perBenchmark(given, importFile)) byBenchmark.push(await planRuns(request, importFile));
  const plans = byBenchmark.flat();
  const [first] = plans as [Plan];
  const out = first.request.out ?? newFolder(byBenchmark.length > 1 ? "study" : titleOf(first));
  const several = [given.benchmark, given.harness, given.model].some(Array.isArray);
  const folders = several ? subfolders(out, plans, byBenchmark.length > 1) : [out];
  const sections = byBenchmark.map((own) => ({
    title: titleOf(own[0] as Plan),
    runs: own.map((plan) => folders[plans.indexOf(plan)] as string),
  }));

  const planned: { folder: string; plan: Plan; manifest: Manifest }[] = [];
  for (const [index, folder] of folders.entries()) {
    const kept = isRun(folder) ? readManifest(folder).selection?.first : undefined;
    const plan = kept ? await reselect(plans[index] as Plan, { first: kept }, importFile) : (plans[index] as Plan);
    const manifest = await manifestOf(plan);
    checkFolder(folder, manifest);
    planned.push({ folder, plan, manifest });
  }
  const { queue: url, environmentOptions } = first.request;
  const queue = url ? await (await import("./queue/coordinator.ts")).openQueue(url, plans) : undefined;

  const runs = new Map<RunWriter, Plan>();
  const summaries: Summary[] = [];
  try {
    for (const { folder, plan, manifest } of planned)
      runs.set(RunWriter.open(folder, manifest, environmentOptions?.env), plan);
    if (several) writeStudy(out, sections);
    for (const [run, plan] of runs) {
      const others = [...runs.keys()].reduce(
        (sum, other) => (other === run ? sum : addUsage(sum, other.totals().spent)),
        noUsage,
      );
      summaries.push(await runPlan(run, plan, { ...options, others, execute: queue?.executor(run.manifest) }));
    }
  } finally {
    for (const run of runs.keys()) run.close();
    await queue?.close();
  }
  return several ? studyRows(sections) : (summaries[0] as Summary);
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
