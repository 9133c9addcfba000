import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Checker, openChecker } from "../../src/cells/check/index.ts";
import { openInline } from "../../src/cells/inline.ts";
import { contract } from "../../src/contract/fixtures/agent.ts";
import type { CallShapes } from "../../src/contract/types.ts";
import { sharedData } from "../../test/support/shared.ts";
import { emma, Library, Shop } from "./agents.ts";
import { type Fault, mutants } from "./mutants.ts";
import { libraryTranscripts, shopTranscripts } from "./transcripts.ts";

const imports = ["node:path", "node:util", "lodash", "js-md5", "crypto"];

/** The types of the sample agents, as a call on one of them gives them to the check. */
export async function shapesOf(agent: "Shop" | "Library"): Promise<CallShapes> {
  return (await contract(agent === "Shop" ? new Shop().triage("") : new Library().count([]))).shapes;
}

export function open(shapes: CallShapes): Checker {
  return openChecker({ shapes, imports, fields: {} });
}

export interface Score {
  cells: number;
  refused: string[];
  seeded: { fault: Fault; code: string; caught: boolean }[];
}

/** Checks each transcript and each of its mutants. The cells really run, which shows that they are correct. */
export async function scoreTranscripts(): Promise<Score> {
  const score: Score = { cells: 0, refused: [], seeded: [] };
  const [shop, library] = [await shapesOf("Shop"), await shapesOf("Library")];
  for (const cells of shopTranscripts) await play(cells, shop, new Shop(), { message: "It leaks" }, score);
  for (const cells of libraryTranscripts) await play(cells, library, new Library(), { rows: [emma] }, score);
  return score;
}

async function play(
  cells: string[],
  shapes: CallShapes,
  self: object,
  variables: Record<string, unknown>,
  score: Score,
): Promise<void> {
  const checker = open(shapes);
  const ignore = (): undefined => undefined;
  const executor = openInline({
    ...{
      self,
      variables,
      imports,
      cellSeconds: 10,
      outputChars: 10_000,
      doc: () => "",
      ask: async () => ({ urgent: true }),
    },
    ...{ membersOf: ignore, say: ignore, show: ignore, beforeFinish: ignore },
  });
  for (const code of cells) {
    for (const mutant of mutants(code, shapes)) {
      score.seeded.push({ ...mutant, caught: (await checker.check(mutant.code, executor.names())) !== undefined });
    }
    const refusal = await checker.check(code, executor.names());
    if (refusal) score.refused.push(refusal);
    const outcome = await executor.run(code).outcome;
    if (outcome.status === "error") throw new Error(`A transcript's cell fails: ${outcome.error}`);
    checker.ran(code);
    score.cells++;
  }
  await executor.close();
}

/** The programs of HumanEval-X and MBXP with their tests, or none where the data is absent. */
export function publicPrograms(): string[] {
  const files = { "humaneval-x-js": "humaneval_js.jsonl.gz", "mbxp-js": "mbjsp_release_v1.2.jsonl" };
  return Object.entries(files).flatMap(([name, file]) => {
    const folder = sharedData(name);
    if (!folder) return [];
    const bytes = readFileSync(join(folder, file));
    const lines = String(file.endsWith(".gz") ? gunzipSync(bytes) : bytes)
      .trim()
      .split("\n");
    const records = lines.map((line) => JSON.parse(line) as Record<string, string | null>);
    return records
      .filter((record) => record.canonical_solution)
      .map((record) => `${record.prompt}${record.canonical_solution}\n${record.test}`);
  });
}

export async function refusalsOf(programs: string[]): Promise<string[]> {
  const checker = open(await shapesOf("Shop"));
  const refusals: (string | undefined)[] = [];
  for (const program of programs) refusals.push(await checker.check(program, []));
  return refusals.filter((refusal) => refusal !== undefined);
}
