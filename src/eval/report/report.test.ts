import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { LacunaError } from "lacuna";
import { exportRun, runEval } from "lacuna/eval";
import { expect, test } from "vitest";
import { doubled, doubling, harnessOf, saved } from "../../../test/support/eval.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { pairedDifference, tQuantile } from "./statistics.ts";

const times = (count: number, value: number) => Array<number>(count).fill(value);

test("a summary has the worked values for repeats", async () => {
  const passes = [3, 1, 0];
  const benchmark = doubling(3, {
    prepare: ({ n }, { repeat }) => ({ prompt: `Double ${repeat < passes[n]! ? n : 9}` }),
  });
  const harness = harnessOf(async ({ prompt }) => ({ answer: doubled(prompt) }));
  const near = (value: number) => expect.closeTo(value, 4);
  expect(await runEval({ benchmark, harness, repeats: 3, threshold: 4 / 9, out: tempDir() })).toMatchObject({
    ...{ tasks: 3, attempts: 9, score: near(4 / 9), stderr: near(Math.sqrt(7 / 81)), passed: true },
    passAtK: { 1: near(4 / 9), 2: near(5 / 9), 3: near(2 / 3) },
    passAllK: { 1: near(4 / 9), 2: near(1 / 3), 3: near(1 / 3) },
    groups: { even: { tasks: 2, score: 0.5 }, odd: { tasks: 1, stderr: null } },
  });
});

test("quantiles and p-values match the tables", () => {
  expect([6, 10, 30, 120].map((df) => tQuantile(df).toFixed(2))).toEqual(["2.45", "2.23", "2.04", "1.98"]);
  expect(pairedDifference([...times(9, 1), -1, ...times(40, 0)]).p).toBeCloseTo(22 / 1024, 10);
  expect(pairedDifference([0.1, 0.2, 0.3, 0.4, 0.5]).p).toBe(2 / 32);
  expect(pairedDifference(times(10, 0))).toMatchObject({ difference: 0, p: 1 });
  expect(pairedDifference(times(3, 1)).interval[0]).toBeLessThan(0);
});

test.each([
  [30, 1],
  [200, 1],
  [60, 3],
])("with %i tasks and %i repeats, intervals cover the truth and equal agents rarely differ", (tasks, repeats) => {
  const draws = fc.sample(fc.noBias(fc.nat(999)), { seed: 7, numRuns: 4000 });
  let state = 1;
  const random = () => draws[(state = (state * 48271) % 2147483647) % draws.length]! / 1000;
  const mean = (chance: number) => times(repeats, 0).filter(() => random() < chance).length / repeats;
  const trials = (gain: number) =>
    times(600, 0).map(() =>
      pairedDifference(times(tasks, 0).map((_, n) => mean(0.2 + (n % 5) / 10 + gain) - mean(0.2 + (n % 5) / 10))),
    );
  expect(trials(0).filter(({ p }) => p < 0.05).length / 600).toBeLessThan(0.065);
  expect(trials(0.15).filter(({ interval: [low, high] }) => low <= 0.15 && 0.15 <= high).length / 600).toBeGreaterThan(
    0.92,
  );
});

test("swapping two runs mirrors their difference", () => {
  const differences = fc.array(
    fc.integer({ min: -4, max: 4 }).map((n) => n / 4),
    { minLength: 1, maxLength: 40, size: "max" },
  );
  const mirrors = (values: number[]) => {
    const [one, other] = [pairedDifference(values), pairedDifference(values.map((value) => -value))];
    expect([one.interval[0] + other.interval[1], one.p - other.p]).toEqual([expect.closeTo(0), expect.closeTo(0)]);
    expect(one.interval[0] <= one.difference && one.difference <= one.interval[1] && one.p > 0 && one.p <= 1).toBe(
      true,
    );
  };
  fc.assert(fc.property(differences, mirrors), { seed: 1, numRuns: 60 });
});

test("attempts are read in pages, by result and by finding", async () => {
  const harness = harnessOf(async ({ id, prompt }, { log }) => {
    log({ type: "task", text: prompt });
    return id.endsWith("00")
      ? { error: new LacunaError("provider", "down") }
      : { answer: id.endsWith("7") ? "no" : doubled(prompt) };
  });
  const sevens = {
    name: "77",
    find: ({ steps }: any) => (/77$/.test(steps[0].message) ? [{ step: 1, blame: "model" as const, message: "" }] : []),
  };
  const run = saved((await runEval({ benchmark: doubling(501), harness, analyzers: [sevens], out: tempDir() })).out);
  expect(Array.from(run.attempts(), ({ position }) => position)).toEqual(times(501, 0).map((_, n) => n));
  expect([
    run.count({ result: "fail" }),
    run.count({ result: "error" }),
    run.count({ finding: "any" }),
    run.count({ finding: "x" }),
  ]).toEqual([50, 5, 5, 0]);
  expect(run.page({ result: "fail", finding: "77", offset: 3, limit: 5 }).map(({ id }) => id)).toEqual([
    "t377",
    "t477",
  ]);
});

test("exports keep text as text", async () => {
  const answers = ["=1+1", " @SUM(A1)", '-2,"x"\n', "</failure>&\u001b", "8"];
  const harness = harnessOf(async ({ id }) => ({ answer: answers[Number(id.slice(1))] }));
  const run = saved((await runEval({ benchmark: doubling(5), harness, out: tempDir() })).out);
  const text = (format: "csv" | "junit" | "jsonl") => [...exportRun(run, format)].join("");
  const rows: any[] = parse(text("csv"), { columns: true, bom: true });
  expect(rows.map(({ answer }) => answer)).toEqual(["'=1+1", "' @SUM(A1)", `'-2,"x"\n`, answers[3], "8"]);
  expect(
    text("jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).outcome.text),
  ).toEqual(answers);
  expect(text("junit")).toContain('tests="5" failures="4" errors="0"');
  expect(text("junit")).toContain("Answer: &#60;/failure&#62;&#38;\ufffd</failure>");
});
