import { readFileSync } from "node:fs";
import { join } from "node:path";
import { evolve } from "lacuna/eval";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";
import { doubled } from "../support/eval.ts";
import { copyOf, expectNewerRefused } from "./support.ts";

// The evolution had accepted its one candidate, and was stopped with one of that candidate's test tasks left.
function requestOf() {
  const folder = copyOf("evolution", "doubler.ts", "cases.csv");
  return {
    agent: `${join(folder, "doubler.ts")}:Doubler.answer`,
    benchmark: join(folder, "cases.csv"),
    model: scripted(({ text }) => ({ value: doubled(text) })),
    proposer: scripted([]),
    split: [2, 4, 2] as const,
    rounds: 1,
    alpha: 0.25,
    out: join(folder, "evolution"),
  };
}

test("an evolution of format 1 goes on to its end, and repeats no attempt", async () => {
  const request = requestOf();
  const evolution = await evolve({ ...request, apply: true });
  expect(evolution).toMatchObject({ accepted: 1, candidates: [{ result: "better" }], test: { before: 0, after: 1 } });
  expect(evolution.report).toContain("Say what doubling is.");
  expect([request.model.requests.length, request.proposer.requests.length]).toEqual([1, 0]);
  expect(readFileSync(join(request.out, "../doubler.ts"), "utf8")).toContain("Doubling means times two.");
});

test("a newer evolution is refused", async () => {
  const request = requestOf();
  await expectNewerRefused(join(request.out, "evolution.json"), () => evolve(request));
});
