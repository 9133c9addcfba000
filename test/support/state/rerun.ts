// Kills a program with keys at random writes to its store. Its last run must end as a single one would.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import fc from "fast-check";
import { openStore } from "lacuna";
import { expect } from "vitest";
import { type Plan, writeBook } from "../../fixtures/state/book.ts";
import { mortal } from "./mortal.ts";

/** Gives the program's result, or undefined if it was killed. */
type Run = (job: { where: string; session: string; plan: Plan; appends?: number }) => Promise<unknown>;

export const inThisProcess: Run = async ({ where, session, plan, appends }) => {
  const store = mortal(await openStore(where), appends);
  try {
    return await writeBook(store, session, plan);
  } catch (error) {
    if (!store.isDead) throw error;
    return undefined;
  } finally {
    await store.kill();
  }
};

export const inChildProcess: Run = async (job) => {
  const program = fileURLToPath(new URL("../../fixtures/state/main.ts", import.meta.url));
  try {
    const { stdout } = await promisify(execFile)(process.execPath, ["--import", "tsx", program, JSON.stringify(job)]);
    return JSON.parse(stdout);
  } catch (error) {
    if ((error as { signal?: string }).signal !== "SIGKILL") throw error;
    return undefined;
  }
};

export async function rerunAtRandom(where: string, run: Run, runs: { seed: number; numRuns: number }) {
  const sizes = fc.array(fc.constantFrom(1, 1, 2, 3), { minLength: 1, maxLength: 4 });
  const kills = fc.array(fc.nat(12), { minLength: 1, maxLength: 3 });
  let killed = 0;
  const property = fc.asyncProperty(sizes, kills, fc.boolean(), async (lengths, points, counts) => {
    const batches = lengths.map((length, batch) => Array.from({ length }, (_, index) => `${batch}.${index}`));
    const chapters = batches.flat().map((title) => `On ${title}`);
    const drafts = counts ? lengths.filter((length) => length === 1).length : 0;
    const job = { where, session: randomUUID(), plan: { batches, counts } };
    for (const appends of [...points, undefined, undefined]) {
      const result = await run({ ...job, ...(appends !== undefined && { appends }) });
      if (result === undefined && appends !== undefined) killed++;
      else expect(result).toEqual({ chapters, drafts, letters: chapters.join("").length });
    }
  });
  await fc.assert(property, { ...runs, unbiased: true, includeErrorInReport: true });
  expect(killed).toBeGreaterThan(0);
}
