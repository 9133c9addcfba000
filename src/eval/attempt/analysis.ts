import { type Analyzer, analyze, builtInAnalyzers, confirm, type Finding } from "../analyzers/index.ts";
import type { Ask } from "../benchmark.ts";
import { isModule } from "../request/imports.ts";
import { moduleAt, type Named } from "../request/parts.ts";
import type { RunRequest } from "../request/request.ts";
import type { ImportFile } from "../types.ts";
import type { FullAttempt } from "./attempt.ts";

export interface Analysis {
  analyzers: readonly Named<Analyzer>[];
  run(work: FullAttempt, judge: Ask | undefined): Promise<Finding[]>;
}

export async function analysisOf(choices: RunRequest["analyzers"], importFile: ImportFile): Promise<Analysis> {
  const named = new Map<string, Named<Analyzer>>();
  for (const choice of choices ?? ["default"]) {
    const file = typeof choice === "string" && isModule(choice) ? choice : undefined;
    for (const part of await chosen(choice, importFile)) named.set(part.name, { name: part.name, part, file });
  }
  const analyzers = Array.from(named.values(), ({ part }) => part);
  return {
    analyzers: [...named.values()],
    async run({ trajectory }, judge) {
      const findings = trajectory ? analyze(trajectory, analyzers) : [];
      return judge && trajectory ? confirm(findings, trajectory, judge) : findings;
    },
  };
}

async function chosen(choice: string | Analyzer, importFile: ImportFile): Promise<readonly Analyzer[]> {
  if (typeof choice !== "string") return [choice];
  if (choice === "default" || choice === "none") return choice === "default" ? builtInAnalyzers : [];
  return (await import("../analyzers/files.ts")).analyzersNamed([choice], (path) => moduleAt(path, importFile));
}
