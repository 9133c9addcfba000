import "../trace/otel/enable.ts";

export { type Analyzer, analyze, type Finding } from "./analyzers/index.ts";
export type { Attempt } from "./attempt/attempt.ts";
export { type Benchmark, defineBenchmark, type Outcome, type Score } from "./benchmark.ts";
export type { Scorer } from "./benchmarks/cases/scorers.ts";
export { type Evolution, evolve } from "./evolve/index.ts";
export { openRun, type SavedRun } from "./folder/saved.ts";
export { defineHarness, type Harness } from "./harness.ts";
export { requestsOf } from "./harnesses/gateway/requests.ts";
export type { AgentSetup } from "./harnesses/shared/method.ts";
export { type Comparison, compareRuns } from "./report/compare.ts";
export { exportRun } from "./report/export.ts";
export type { StudyRow } from "./report/study.ts";
export type { Summary } from "./report/summary.ts";
export type { RunRequest, StudyRequest } from "./request/request.ts";
export { rescore } from "./rescore.ts";
export { runEval } from "./run.ts";
export type { EnvironmentKind, PreparedTask, RunResult } from "./types.ts";
