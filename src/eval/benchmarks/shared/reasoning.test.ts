import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { dataFolder, expectOracleAndNop, runBenchmark, scorerOf } from "../../../../test/support/benchmarks.ts";
import { withSamples } from "../../../../test/support/samples.ts";
import { sharedData } from "../../../../test/support/shared.ts";

const samples = sharedData("");
const sample = (path: string) => join(samples ?? "", path);
const json = (path: string) => JSON.parse(readFileSync(sample(path), "utf8"));
const lines = (path: string) =>
  readFileSync(sample(path), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The scores of some replies to the one task of a made-up file. */
async function scores(name: string, files: Record<string, unknown>, replies: string[]) {
  const { cases, grade } = await scorerOf(name, dataFolder(files));
  return Promise.all(replies.map(async (reply) => (await grade(cases[0], reply)).score));
}

describe("on the samples", () => {
  const test = withSamples(samples);
  const names = "gsm8k math500 aime24 bbh mmlu-pro scibench theoremqa arc-agi-1 arc-agi-2 tat-qa tabfact".split(" ");
  // samples.slow.test.ts runs every task.
  test.each(names)("%s gives oracle 1 and nop 0", (benchmark) =>
    expectOracleAndNop({ benchmark, data: sample(benchmark), limit: 3 }, 3),
  );

  test("gsm8k reproduces every recorded verdict", async () => {
    const rows = lines("gsm8k/recorded/example_model_solutions.jsonl");
    const data = dataFolder({
      "test.jsonl": rows.map((row) => JSON.stringify({ ...row, answer: row.ground_truth })).join("\n"),
    });
    const { cases, grade } = await scorerOf("gsm8k", data);
    const recorded = rows.flatMap((row, at) =>
      Object.values<any>(row).flatMap((one) => (one.solution ? { ...one, at } : [])),
    );
    const ours = await Promise.all(
      recorded.map(async ({ at, solution }) => (await grade(cases[at], solution)).score === 1),
    );
    expect(ours).toEqual(recorded.map((one) => one.is_correct));
    expect([ours.filter(Boolean).length, ours.length]).toEqual([66, 200]);
  });

  test("math500 reproduces every recorded verdict", async () => {
    const rows = lines("math500/recorded/math_cot_100.jsonl");
    const data = dataFolder({ "a.json": rows.map(({ question, answer }) => ({ problem: question, answer })) });
    const { cases, grade } = await scorerOf("math500", data);
    const graded = await Promise.all(
      rows.flatMap((row, at) => row.code.map((reply: string) => grade(cases[at], reply))),
    );
    const ours = graded.map(({ score }) => score === 1);
    expect(ours).toEqual(rows.flatMap((row) => row.score));
    expect([ours.filter(Boolean).length, ours.length]).toEqual([99, 112]);
  });

  test("math500 passes each worked solution, and no other problem's", async () => {
    const { cases, grade } = await scorerOf("math500", sample("math500"));
    const rows = lines("math500/test.jsonl");
    for (const [at, { solution, answer }] of rows.entries()) {
      const next = (at + 2) % rows.length;
      expect((await grade(cases[at], solution)).score, answer).toBe(1);
      expect((await grade(cases[next], solution)).score, answer).toBe(Number(rows[next].answer === answer));
    }
  });

  test("mmlu-pro reproduces every recorded choice", async () => {
    const rows = json("mmlu-pro/model_outputs_gemini-1.5-pro-002_5shots.json");
    const { cases, grade } = await scorerOf("mmlu-pro", sample("mmlu-pro"));
    const graded = await Promise.all(cases.map((item, at) => grade(item, rows[at].model_outputs)));
    expect(graded.map(({ explanation }) => explanation?.at(-2))).toEqual(rows.map((row: any) => row.pred));
    expect(graded.filter(({ score }) => score === 1)).toHaveLength(36);
  });

  test("bbh agrees with the official rule on the recorded answers", async () => {
    const outputs = readdirSync(sample("bbh/recorded")).flatMap((file) => json(`bbh/recorded/${file}`).outputs);
    const { cases, grade } = await scorerOf("bbh", dataFolder({ "all.json": { examples: outputs } }));
    const graded = await Promise.all(cases.map((item, at) => grade(item, outputs[at].prediction)));
    const official = outputs.map(
      (one) => one.prediction.split("the answer is ").at(-1).replace(/\.$/, "") === one.target,
    );
    expect(graded.map(({ score }) => score === 1)).toEqual(official);
    expect(new Set(official).size).toBe(2);
  });
});

test("math500 and aime24 take the last box, whatever else the reply holds", async () => {
  const files = { "test.jsonl": { problem: "p", answer: "025" } };
  const replies = [
    "\\boxed{25}",
    "The answer is 25 km.",
    "\\boxed{25} no: \\boxed{125}",
    "25 gives \\boxed{\\frac{25}{2}}",
  ];
  expect(await scores("aime24", files, replies)).toEqual([1, 1, 0, 0]);
  expect(await scores("math500", files, replies.slice(2))).toEqual([0, 0]);
});

test("bbh wants the target itself", async () => {
  const files = { "bbh/dates.json": { examples: [{ input: "q", target: "(B)" }] } };
  const replies = ["The answer is **(B)**.", "the answer is (B). No, the answer is (C).", "The answer is (A) or (B)."];
  expect(await scores("bbh", files, replies)).toEqual([1, 0, 0]);
});

test("bbh takes a boolean result for True or False", async () => {
  const files = { "bbh/logic.json": { examples: [{ input: "q", target: "False" }] } };
  expect(await scores("bbh", files, ["false", "true", "The answer is false."])).toEqual([1, 0, 0]);
});

test("scibench allows 5%, and minds the sign and the unit's power of ten", async () => {
  const files = {
    "fund.json": [{ problem_text: "p", answer_number: " 2.0", unit: "$10^6$ m" }],
    "fund_sol.json": [{}],
  };
  const replies = ["2.09", "2 \\times 10^{6} \\text{ m}", "2.2", "-2", "2000"].map((text) => `\\boxed{${text}}`);
  expect(await scores("scibench", files, replies)).toEqual([1, 1, 0, 0, 0]);
});

test.each([
  ["float", 1.0, ["1.03", "\\frac{99}{100}"], ["1.05", "1.4"]],
  ["integer", 11, ["11.4", "$11$ ways"], ["711", "12"]],
  ["bool", false, ["no", "\\text{False}"], ["I do not know", "True", "true or false"]],
  ["option", "(c)", ["(C) the third", "c"], ["(a)", "(a) or (c)"]],
  ["list of float", [0.333, 0.25], ["[1/4, 1/3]", "(0.33, 0.25)"], ["[0.333]", "[0.333, 0.27]"]],
  ["list of integer", [100, 200], ["[200,100]"], ["[100, 201]"]],
])("theoremqa compares an answer of type %s by its own rule", async (type, gold, right, wrong) => {
  const files = { "a.json": [{ Question: "q", Answer: gold, Answer_type: type }] };
  const replies = [...right, ...wrong].map((text) => `Hm.\nThe answer is ${text}.`);
  expect(await scores("theoremqa", files, replies)).toEqual([...right.map(() => 1), ...wrong.map(() => 0)]);
});

test("arc gives two attempts at each whole grid, and shows no test output", async () => {
  const pair = (value: number) => ({ input: [[0]], output: [[value, value]] });
  const one = { "data/evaluation/a.json": { train: [pair(1)], test: [pair(7)] } };
  const replies = [
    "So:\n```json\n[[7,7]]\n```",
    "[[[1]], [[7,7]]]",
    "[[[1]], [[2]], [[7,7]]]",
    "[[7],[7]]",
    "[[7,7,7]]",
  ];
  expect(await scores("arc-agi-1", one, replies)).toEqual([1, 1, 0, 0, 0]);
  const two = { "a.json": { train: [pair(1)], test: [pair(7), pair(8)] } };
  const half = '[{"attempt_1": [[1]], "attempt_2": [[7,7]]}, {"attempt_1": [[7,7]]}]';
  expect(await scores("arc-agi-2", two, [half, "[[[7,7]], [[8,8]]]", "[[[8,8]], [[7,7]]]"])).toEqual([0.5, 1, 0]);
  const harness = {
    summary: "",
    supports: [],
    model: "none",
    run: async (task: object) => ({ answer: task }),
  } as const;
  const { results } = await runBenchmark({ benchmark: "arc-agi-2", data: dataFolder(two), harness });
  expect(results[0].answer).toContain('"inputs":[[[0]],[[0]]]');
  expect(results[0].answer).not.toContain("[[7,7]]");
});

test.each([
  ["arithmetic", 23.42, "percent", { answer: 0.2342 }, 1, 1],
  ["arithmetic", 23.42, "percent", { answer: "23.42%", scale: "percent" }, 1, 1],
  ["arithmetic", 23.42, "percent", { answer: 23.42 }, 0, 0],
  ["arithmetic", -134, "million", [["(134,000.0)"], "thousand"], 0, 0],
  ["arithmetic", -134, "million", [["(134000)"], "thousand"], 1, 1],
  ["arithmetic", 1.5, "", { answer: 1.504 }, 1, 1],
  ["count", "0", "", { answer: 0 }, 1, 1],
  ["span", ["$1,496.5"], "million", { answer: "1.4965 billion" }, 1, 1],
  ["span", ["the Fixed-price contracts"], "", { answer: "fixedprice work" }, 0, 0.5],
  ["multi-span", ["2019", "2018"], "", { answer: ["2018", "2019"] }, 1, 1],
  ["multi-span", ["2019", "2018"], "", { answer: ["2018"] }, 0, 0.67],
])(
  "tat-qa: for the %s %j %s, %j has exact match %d and F1 %d",
  async (answer_type, answer, scale, reply, score, f1) => {
    const questions = [{ uid: "q", question: "q", answer, answer_type, scale }];
    const { cases, grade } = await scorerOf(
      "tat-qa",
      dataFolder({ "a.json": [{ table: { table: [] }, paragraphs: [], questions }] }),
    );
    expect(await grade(cases[0], `So:\n${JSON.stringify(reply)}`)).toMatchObject({ score, metrics: { f1 } });
  },
);

test("tabfact reads one label, in the makers' folder layout", async () => {
  const files = { "tokenized_data/test_examples.json": { t: [["c"], [0], "cap"] }, "data/all_csv/t": "a#b\r\n1#2\r\n" };
  const replies = [
    "It looks true.\nThe answer is refuted.",
    "False",
    "Not entailed",
    "entailed",
    "entailed or refuted",
    "not refuted",
  ];
  expect(await scores("tabfact", files, replies)).toEqual([1, 1, 1, 0, 0, 0]);
});

test.each(["snappy", "gzip"])("Parquet in %s is read across its row groups", async (codec) => {
  const data = fileURLToPath(new URL(`fixtures/choices-${codec}.parquet`, import.meta.url));
  const { cases } = await scorerOf("mmlu-pro", data);
  expect(cases).toMatchObject([
    { id: "70", options: ["π", "e"], gold: "A" },
    { id: "71", gold: "B" },
    { id: "72", gold: "C" },
  ]);
});

test.each([
  ["mmlu-pro", { "a.parquet": "not parquet" }, /a.parquet could not be read as Parquet/],
  ["math500", { "test.jsonl": { problem: "p" } }, /record 1: "answer" is missing. It has: problem/],
  ["aime24", { "a.csv": "Problem;Answer\n;7" }, /record 1: "problem" is missing/],
  ["arc-agi-1", { "a.json": { train: [], test: [] } }, /a.json needs "train" and "test"/],
  ["bbh", { "notes.txt": "" }, /none of this benchmark's files/],
])("%s names what is wrong with its data", async (benchmark, files, message) => {
  await expect(runBenchmark({ benchmark, data: dataFolder(files), harness: "nop" })).rejects.toThrow(message);
});
