import { dirname } from "node:path";
import { runEval } from "lacuna/eval";
import { expect, test } from "vitest";
import { attemptsIn, doubling, fileOf, harnessOf, type Sum } from "../../../../test/support/eval.ts";
import { tempDir } from "../../../../test/support/temp.ts";

/** Each case's input is the answer to give. */
const echo = harnessOf(async ({ prompt, args }) => ({ answer: args ? args[0] : prompt }));
const run = (benchmark: string, benchmarkOptions = {}) =>
  runEval({ benchmark, benchmarkOptions, harness: echo, out: tempDir() });

const verdicts: [scorer: string, expected: unknown, answer: unknown, score: number][] = [
  ["exact", "11", "711", 0],
  ["numeric", 11, "It is 711", 0],
  ["numeric", "11", "First 7, so the answer is 11.0", 1],
  ["Numeric", "1,5", "1.5", 1],
  ["numeric", "$1,234.50", 1234.5, 1],
  ["numeric", "1.234,5", "1,234.5", 1],
  ["numeric", 0.3, 0.1 + 0.2, 1],
  ["numeric", 0, "none", 0],
  ["contains", "11", "711, 110, 11.5, 0.11 or -11", 0],
  ["contains", "11", "It is 11.", 1],
  ["contains", "c++ (new)", "Use c++ (new)!", 1],
  ["contains", "北京", "首都是北京市", 1],
  ["exact", "Café", " Cafe\u0301\n", 1],
  ["exact", "Paris", "paris", 0],
  ["exact", "007", "7", 0],
  ["exact", "TRUE", true, 1],
  ["exact", '{"a": 1, "b": 2}', { b: 2, a: 1 }, 1],
  ["exact", { a: 1 }, { a: 1, b: 2 }, 0],
  ["structural", { a: [{ b: 1 }] }, 'Here: {"a": [{"b": 1, "c": 2}], "d": 3}', 1],
  ["structural", { a: [1, 2] }, { a: [2, 1] }, 0],
  ["structural", '{"a": 1}', { a: "1" }, 0],
  ["structural", { a: null }, {}, 0],
];

test("each scorer gives its verdict", async () => {
  const lines = verdicts.map(([scorer, expected, input]) => JSON.stringify({ scorer, expected, input }));
  const attempts = attemptsIn((await run(fileOf("cases.jsonl", lines.join("\n")))).out);
  expect(verdicts.map((row, index) => [...row.slice(0, 3), attempts[index]!.score])).toEqual(verdicts);
});

test("a spreadsheet's file gives the same cases as the other formats", async () => {
  const sheet = 'ID;Category;Question;Answer;\r\n a ;x;"café;\r\nbar";"café;\nbar";\r\n;;;;\r\nb;;1;2;\r\n';
  const records = [
    { id: "a", group: "x", input: "café;\nbar", expected: "café;\nbar" },
    { id: "b", input: "1", expected: 2 },
  ];
  const files = [
    fileOf("utf8.csv", `\ufeff${sheet}`),
    fileOf("unicode.txt", Buffer.from(`\ufeff${sheet}`, "utf16le")),
    fileOf("cases.json", JSON.stringify(records)),
    fileOf("list.jsonl", JSON.stringify(records, null, 2)),
    fileOf("cases.yaml", `cases: ${JSON.stringify(records)}`),
  ];
  for (const file of files) {
    const found = attemptsIn((await run(file)).out).map(({ id, group, score }) => [id, group, score]);
    expect(found, file).toEqual([
      ["a", "x", 1],
      ["b", undefined, 0],
    ]);
  }
});

test("the decimal mark decides what 1,234 is", async () => {
  const file = fileOf("cases.csv", 'Input,Expected\n1234,"1,234"');
  const score = async (decimal: string) => (await run(file, { scorer: "numeric", decimal })).score;
  expect([await score("."), await score(",")]).toEqual([1, 0]);
});

test("a benchmark's required columns match in any case", async () => {
  const benchmark = doubling(0, {
    async *load(data) {
      for await (const [row] of data.records<Sum>(data.main("sums.csv"), { required: ["id", "n"] })) yield row;
    },
  });
  const data = fileOf("sums.csv", "ID,N\na,4");
  const { out } = await runEval({ benchmark, data, harness: "oracle", out: tempDir() });
  expect(attemptsIn(out)).toMatchObject([{ id: "a", answer: "8" }]);
});

test("a scorer of the user's own gets every column", async () => {
  const file = fileOf("cases.csv", "input,most,scorer\nabc,3,short.mjs\nabcd,3,short.mjs");
  fileOf("short.mjs", "export default ({ record }, { text }) => text.length <= record.most", dirname(file));
  expect(await run(file)).toMatchObject({ scored: 2, score: 0.5 });
});

test.each([
  ["text,label\na,b", {}, /no column named input.*It has: text, label/],
  ["input,expected\na,b\nc,", {}, /case 2 has an empty expected cell/],
  ['input,expected\na,"1,234"', { scorer: "numeric" }, /two ways/],
  ["input;expected\na;1.200\nb;1,5", { scorer: "numeric" }, /"1.200" can be read two ways/],
  ["input,expected\na,many", { scorer: "numeric" }, /no number/],
  ["input,expected\na,b", { scorer: "exakt" }, /no scorer "exakt"/],
  ["input,expected\na,b", { tolerance: "some" }, /must be a number/],
])("%j is refused with its cause", async (content, options, message) => {
  await expect(run(fileOf("cases.csv", content), options)).rejects.toThrow(message);
});
