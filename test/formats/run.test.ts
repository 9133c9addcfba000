import { join } from "node:path";
import { compareRuns, openRun, rescore, runEval } from "lacuna/eval";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";
import { doubled, lacuna, saved } from "../support/eval.ts";
import { copyOf, expectNewerRefused, fixture } from "./support.ts";

// The run was killed in its fourth task. The first had passed, the second had failed, and the third had met an outage.
const copyOfRun = () => join(copyOf("run"), "run");

test("a run of format 1 is reported, with its attempts' findings and trajectories", async () => {
  const out = copyOfRun();
  expect(JSON.parse((await lacuna(["eval", "show", out, "--json"])).stdout)).toMatchObject({
    tasks: 4,
    scored: 2,
    errors: 1,
    pending: 1,
    score: 0.5,
    findings: { truncation: 1 },
    usage: { requests: 3, usd: 0.03 },
  });
  const run = saved(out);
  const [cut] = run.attempts({ result: "fail", finding: "truncation" });
  expect([cut.id, run.outcome(cut)?.text]).toEqual(["t2", "5"]);
  expect(JSON.stringify(run.trajectory(cut)?.steps)).toMatch(/Double 2.*It is.*finish/);
});

test("a run of format 1 is resumed, compared and scored again", async () => {
  const out = copyOfRun();
  const model = scripted(({ text }) => `finish("${doubled(text)}")`);
  const benchmark = fixture("cases.csv");
  const summary = await runEval({ benchmark, model, environment: "local", limit: 4, analyzers: ["default"], out });
  expect(summary).toMatchObject({ scored: 4, errors: 0, score: 0.75, usage: { requests: 5 } });
  expect(model.requests.map(({ text }) => doubled(text)).sort()).toEqual(["6", "8"]);
  expect(compareRuns(copyOfRun(), out)).toMatchObject({ difference: 0 });
  const benchmarkOptions = { scorer: "numeric", tolerance: 1 };
  expect(await rescore(out, { benchmark, benchmarkOptions })).toMatchObject({ score: 1 });
});

test.each(["run.json", "results.db"])("a run with a newer %s is refused", async (name) => {
  const out = copyOfRun();
  await expectNewerRefused(join(out, name), () => openRun(out));
});

test("a run of format 1 keeps the first tasks that its limit took, also as it grows", async () => {
  const out = copyOfRun();
  const model = scripted(({ text }) => `finish("${doubled(text)}")`);
  const request = { benchmark: fixture("cases.csv"), model, environment: "local", analyzers: ["default"], out };
  await runEval({ ...request, limit: 4 });
  await runEval({ ...request, limit: 5 });
  const ids = Array.from(saved(out).attempts(), ({ id }) => id);
  expect([ids.slice(0, 4), ids.length, model.requests.length]).toEqual([["t1", "t2", "t3", "t4"], 5, 3]);
  expect(await rescore(out)).toMatchObject({ scored: 5 });
});
