// Cases in the forms of Inspect, OpenAI Evals and promptfoo.
import { dirname } from "node:path";
import { runEval } from "lacuna/eval";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";
import { attemptsIn, fileOf, harnessOf } from "../../../../test/support/eval.ts";
import { tempDir } from "../../../../test/support/temp.ts";

const jsonl = (...records: object[]) => fileOf("cases.jsonl", records.map((one) => JSON.stringify(one)).join("\n"));
const user = (content: unknown) => ({ role: "user", content });
const png = Buffer.from("89504e470d0a1a0a", "hex");

/** The score of each reply to the file's first case, and the requests. */
async function answered(benchmark: string, replies: string[], more = {}) {
  const model = scripted(replies.map((text) => ({ text })));
  const request = { benchmark, harness: "chat", model, repeats: replies.length, concurrency: 1, out: tempDir() };
  const { out } = await runEval({ ...request, ...more });
  return { scores: attemptsIn(out).map(({ score }) => score), requests: model.requests };
}

test("messages reach the model as messages, and other harnesses as a conversation in text", async () => {
  const input = [
    { role: "system", content: "Be brief." },
    { role: "system", name: "example_user", content: "2+2" },
    { role: "system", name: "example_assistant", content: "4" },
    user([{ type: "text", text: "3+3" }]),
  ];
  const benchmark = jsonl({ input, ideal: "6" });
  const { scores, requests } = await answered(benchmark, ["6"]);
  expect(scores).toEqual([1]);
  expect(requests[0]).toMatchObject({
    system: "Be brief.",
    last: "3+3",
    messages: [{ role: "user" }, { role: "assistant" }, { role: "user" }],
  });
  const { out } = await runEval({
    benchmark,
    harness: harnessOf(async ({ prompt, args }) => ({ answer: args ?? prompt })),
    out: tempDir(),
  });
  expect(attemptsIn(out)[0]!.answer).toMatch(/User: 2\+2\n\nYou: 4.*3\+3$/s);
});

test("a lone system message is the question, and messages may be a cell of JSON", async () => {
  const benchmark = fileOf("cases.csv", 'input,ideal\n"[{""role"":""system"",""content"":""Say hi""}]",hi');
  expect((await answered(benchmark, ["hi"])).requests[0]).toMatchObject({ last: "Say hi" });
});

test("a spreadsheet's list of answers is JSON, and Python's notation is refused", async () => {
  const sheet = (row: string) => fileOf("cases.tsv", `input\ttarget\n${row}`);
  expect((await answered(sheet('Which?\t["a", "b"]'), ["b"])).scores).toEqual([1]);
  for (const row of ["Which?\t['a', 'b']", "[{'role': 'user', 'content': 'a'}]\tb"]) {
    await expect(answered(sheet(row), ["b"])).rejects.toThrow(/Python's notation/);
  }
});

test("pictures come from paths and data URLs", async () => {
  const url = `data:image/png;base64,${png.toString("base64")}`;
  const parts = [
    { type: "image", image: "a.png" },
    { type: "image_url", image_url: { url } },
  ];
  const benchmark = jsonl({ input: [user(parts)], target: "x" });
  fileOf("a.png", png, dirname(benchmark));
  const { requests } = await answered(benchmark, ["x"]);
  expect(JSON.stringify(requests[0]!.messages).match(/image\/png/g)).toHaveLength(2);
});

test.each([
  [{ target: ["bike", "bicycle"] }, ["bicycle", "bike", "car"], [1, 1, 0]],
  [{ ideal: ["1/2", 3], scorer: "numeric" }, ["0.5", "3", "1"], [1, 1, 0]],
  [{ ideal: '["a", "b"]' }, ['["a", "b"]', "a"], [1, 0]],
  [{ expected: ["a", "b"] }, ['["a", "b"]', "a"], [1, 0]],
  [{ target: ["a", "b"], scorer: "structural" }, ['["a", "b"]', "a"], [1, 0]],
  [
    { choices: ["pear", "slate"], target: "A" },
    ["A", "So:\nANSWER: **A**", "(a)", "A) pear", "Pear.", "The answer is A, because it grows"],
    [1, 1, 1, 1, 1, 1],
  ],
  [
    { choices: ["pear", "slate"], target: "A", scorer: "contains" },
    ["B", "A or B", "A slate", "A, B", "A) slate", "A) or B)"],
    [0, 0, 0, 0, 0, 0],
  ],
  [{ choices: "1,2,3", target: "3" }, ["C", "3", "A"], [1, 1, 0]],
  [{ choices: ["B", "A"], target: "A" }, ["A", "B"], [1, 0]],
  [{ choices: "x y z", target: ["A", "C"] }, ["Answer: C and A", "A"], [1, 0]],
])("%j scores %j as %j", async (record, replies, scores) => {
  expect((await answered(jsonl({ input: "Which?", ...record }), replies)).scores).toEqual(scores);
});

test("choices are shown with their letters", async () => {
  const { requests } = await answered(jsonl({ input: [user("Fruit?")], choices: ["pear", "slate"], target: "A" }), [
    "A",
  ]);
  expect(requests[0]!.last).toMatch(/^Fruit\?\n\nA\) pear\nB\) slate\n/);
});

test.each([
  ["Paris", "Paris", "Lyon"],
  ["note: Paris", "note: Paris", "Paris"],
  ["contains: aris", "Paris", "PARIS"],
  ["icontains:paris", "PARIS!", "Lyon"],
  ["not-contains:Lyon", "Paris", "Lyon"],
  ["contains-any: a1, b2", "b2", "c3"],
  ["icontains-all: a1, b2", "B2 A1", "a1"],
  ["starts-with: Yes", "Yes, sir", "Oh Yes"],
  ["regex: ^\\d{2}$", "12", "123"],
  ["is-json", "[1]", "So [1]"],
  ["contains-json", "So [1]", "So"],
  ["equals: {{city}}", "Rome", "{{city}}"],
])("promptfoo's cell %j passes %j and fails %j", async (cell, good, bad) => {
  const { scores, requests } = await answered(fileOf("tests.csv", `city,__expected,__description\nRome,"${cell}",x`), [
    good,
    bad,
  ]);
  expect([scores, requests[0]!.last]).toEqual([[1, 0], "Rome"]);
});

test("a configuration of promptfoo gives its prompt and its defaults, and all assertions must hold", async () => {
  const config = {
    prompts: ["Say {{ word }} in {{language}}"],
    providers: ["echo"],
    defaultTest: { vars: { language: "French" }, assert: [{ type: "llm-rubric", value: "It is polite" }] },
    tests: [{ vars: { word: "hello" }, assert: [{ type: "icontains", value: "bonjour" }] }],
  };
  const judge = scripted("Verdict: pass", "Verdict: fail");
  const { scores, requests } = await answered(
    fileOf("promptfooconfig.yaml", JSON.stringify(config)),
    ["Bonjour", "Bonjour, toi", "Salut"],
    { judge },
  );
  expect([scores, requests[0]!.last, judge.requests.length]).toEqual([[1, 0, 0], "Say hello in French", 2]);
});

test("a template makes the input of any columns", async () => {
  const benchmarkOptions = { prompt: "{{a}} + {{b}}" };
  expect((await answered(fileOf("sums.csv", "a,b,answer\n1,2,3"), ["3"], { benchmarkOptions })).requests[0]!.last).toBe(
    "1 + 2",
  );
});

const equals = [{ type: "equals", value: "x" }];

test.each([
  [{ input: [user("a"), { role: "assistant", content: "b" }], target: "x" }, /end with the assistant's/],
  [{ input: [user("a"), { role: "tool", content: "b" }], target: "x" }, /tool calls/],
  [{ input: [user([{ type: "audio", audio: "a.mp3" }])], target: "x" }, /type audio/],
  [{ input: [user([{ type: "image", image: "https://example.com/a.png" }])], target: "x" }, /Download it/],
  [{ input: [user([{ type: "image", image: "cases.jsonl" }])], target: "x" }, /not the bytes of a PNG/],
  [{ input: "a", target: [] }, /empty expected/],
  [{ input: "a", ideal: null }, /empty expected/],
  [{ input: "a", target: "x", files: { a: "cases.jsonl" } }, /by a path/],
  [{ input: "a", target: "x", sandbox: "docker", setup: "make" }, /setup script/],
  [{ input: "a", choices: ["0", "1"], answer: 1 }, /from 0 or from 1/],
  [{ input: "a", choices: ["x", "y"], target: "C" }, /neither the letter nor the text/],
  [{ input: "a", choices: { text: ["x", "y"] }, target: "A" }, /not a JSON list/],
  [{ vars: { question: "a", context: "b" }, assert: equals }, /variables question, context, and no prompt/],
  [{ vars: { a: ["x", "y"] }, assert: equals }, /a list for the variable a/],
  [{ vars: { a: "file://a.txt" }, assert: equals }, /in a file/],
  [{ vars: { a: "x" }, assert: equals, threshold: 0.5 }, /threshold/],
  [{ vars: { a: "x" }, assert: [{ ...equals[0], transform: "output.a" }] }, /with transform/],
  [{ vars: { a: "x" }, assert: [{ type: "javascript", value: "true" }] }, /assertion javascript, which is not read/],
  [{ vars: { a: "x" }, assert: [] }, /no column named expected/],
  [{ a: "x", __expected: "similar(0.8): x" }, /assertion similar/],
  [{ a: "x", __expected: "regex: (" }, /not valid/],
  [{ prompts: ["a", "b"], tests: [{ assert: equals }] }, /several prompts/],
  [{ prompts: ["{{a | upper}}"], tests: [{ vars: { a: "x" }, assert: equals }] }, /more than {{name}}/],
  [{ prompts: ["a"], tests: "file://tests.csv" }, /in other files/],
])("%j is refused before the run", async (record, message) => {
  await expect(runEval({ benchmark: jsonl(record), harness: "nop", out: tempDir() })).rejects.toThrow(message);
});
