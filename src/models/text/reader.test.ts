import { describe, expect, test } from "vitest";
import { run } from "../fixtures/conversation.ts";
import type { Delta } from "../model.ts";
import { habitsOf, TextReader } from "./reader.ts";

function parsed(input: string) {
  try {
    return JSON.parse(input);
  } catch {
    return "unreadable";
  }
}

/** Reads a reply in pieces of several sizes. Each must give the same parts, and leave a listener with just those. */
function read(text: string, { ended = true, habits = { startsThinking: false }, tools = [run] } = {}) {
  const results = [1, 2, 7, text.length].map((size) => {
    const deltas: Delta[] = [];
    const reader = new TextReader(tools, { ...habits }, (delta) => deltas.push(delta));
    for (let at = 0; at < text.length; at += size) reader.take({ type: "text", text: text.slice(at, at + size) });
    const parts: any[] = reader.finish([{ type: "text", text }], ended);
    const live: any[] = deltas.slice(deltas.findLastIndex(({ type }) => type === "reset") + 1);
    const of = (list: any[], type: string) => list.flatMap((it) => (it.type === type ? it.text : [])).join("");
    for (const type of ["text", "reasoning"]) expect(of(live, type).trimEnd()).toBe(of(parts, type).trimEnd());
    const calls = parts.filter(({ type }) => type === "call").map(({ name, input }) => [name, parsed(input)]);
    const resets = live.length < deltas.length;
    return { reasoning: of(parts, "reasoning"), text: of(parts, "text"), calls, resets };
  });
  for (const { resets: _, ...result } of results) expect(results[0]).toMatchObject(result);
  return { ...results[0]!, resets: results.some(({ resets }) => resets) };
}

describe("reasoning", () => {
  const apart = { reasoning: "Maybe 3 < 4.", text: "It is 4." };

  test.each([
    "<think>Maybe 3 < 4.</think>It is 4.",
    "\n<think>\nMaybe 3 < 4.\n</think>\n\nIt is 4.",
    "<think></think><think> Maybe 3 < 4. </think> It is 4.",
    "<thinking>Maybe 3 < 4.</thinking>\nIt is 4.",
    "<seed:think>Maybe 3 < 4.</seed:think>It is 4.",
    "[THINK]Maybe 3 < 4.[/THINK]It is 4.",
    "◁think▷Maybe 3 < 4.◁/think▷It is 4.",
    "<|channel>thought\nMaybe 3 < 4.<channel|>It is 4.",
    "<|START_THINKING|>Maybe 3 < 4.<|END_THINKING|><|START_RESPONSE|>It is 4.<|END_RESPONSE|>",
    "<|begin_of_thought|>Maybe 3 < 4.<|end_of_thought|>\n<|begin_of_solution|>\nIt is 4.\n<|end_of_solution|>",
    "<|channel|>analysis<|message|>Maybe 3 < 4.<|end|><|start|>assistant<|channel|>final<|message|>It is 4.<|return|>",
    "<|start|>assistant<|channel|>analysis<|message|>Maybe 3 < 4.<|end|><|channel|>final <|constrain|>json<|message|>It is 4.",
  ])("%j never streams as text", (text) => {
    expect(read(text)).toMatchObject({ ...apart, resets: false });
  });

  test.each([
    "Maybe 3 < 4.\n</think>\n\nIt is 4.",
    "Maybe 3 < 4.</think>It is 4.",
    "Maybe 3 < 4. </think> It is 4.",
    "Maybe 3 < 4.[/THINK]It is 4.",
    "Maybe 3 < 4.<|end|><|start|>assistant<|channel|>final<|message|>It is 4.",
    "analysisMaybe 3 < 4.assistantfinalIt is 4.",
    "Here is my thought process:\nMaybe 3 < 4.\nHere is my response:\nIt is 4.",
  ])("%j is withdrawn once its end shows what it was", (text) => {
    expect(read(text)).toMatchObject(apart);
  });

  test("a model that began one reply inside its reasoning is expected to do so again", () => {
    const habits = { startsThinking: false };
    const reader = new TextReader([], habits, () => {});
    reader.take({ type: "text", text: "Hm.</think>Yes." });
    reader.finish([], true);
    expect(read("Maybe 3 < 4.\n</think>\n\nIt is 4.", { habits })).toMatchObject({ ...apart, resets: false });
    expect(read("Maybe 3", { habits, ended: false })).toMatchObject({ reasoning: "Maybe 3", text: "" });
    expect(read("It is 4.", { habits })).toMatchObject({ reasoning: "", text: "It is 4." });
  });

  test("a model that always reasons is known by its name, so not even its first reply streams as text", () => {
    const habits = habitsOf("deepseek-ai/DeepSeek-R1");
    expect(read("Maybe 3 < 4.\n</think>\n\nIt is 4.", { habits })).toMatchObject({ ...apart, resets: false });
  });

  test("that never ends is no answer", () => {
    for (const ended of [true, false]) {
      expect(read('<think>\nSay {"value":3}', { ended })).toMatchObject({ reasoning: 'Say {"value":3}', text: "" });
    }
  });

  test("and the answer may each quote the closing tag", () => {
    expect(read("<think>They mean `</think>`.</think>It is </think>.")).toMatchObject({
      reasoning: "They mean `</think>`.",
      text: "It is </think>.",
    });
  });
});

const code = 'const a = [1, "}"];\nfinish(a < 2)';
const args = JSON.stringify({ code });
const json = `{"name": "run", "arguments": ${args}}`;

describe("a call", () => {
  describe.each([
    `<tool_call>\n${json}\n</tool_call>`,
    `<tool_call>${json.replace("\\n", "\n")}`,
    json,
    `\`\`\`json\n${JSON.stringify(JSON.parse(json), null, 2)}\n\`\`\``,
    JSON.stringify({ type: "function", function: { name: "run", arguments: args } }),
    `<|python_tag|>{"name": "run", "parameters": ${args}}<|eom_id|>`,
    `<function=run>${args}</function>`,
    `<function=run>\n<parameter=code>\n${code}\n</parameter>\n</function>\n</tool_call>`,
    `<tool_call>run\n<arg_key>code</arg_key>\n<arg_value>${code}</arg_value>\n</tool_call>`,
    `<minimax:tool_call>\n<invoke name="run">\n<parameter name="code">${code}</parameter>\n</invoke>\n</minimax:tool_call>`,
    `<｜DSML｜function_calls>\n<｜DSML｜invoke name="run">\n<｜DSML｜parameter name="code" string="true">${code}</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>`,
    `[TOOL_CALLS] [${json}]`,
    `[TOOL_CALLS]run[ARGS]${args}`,
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>run\n\`\`\`json\n${args}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>run<｜tool▁sep｜>${args}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    `<|tool_calls_section_begin|><|tool_call_begin|>functions.run:0<|tool_call_argument_begin|>${args}<|tool_call_end|><|tool_calls_section_end|>`,
    `<|start|>assistant<|channel|>commentary to=functions.run <|constrain|>json<|message|>${args}<|call|>`,
    `<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "run", "parameters": ${args}}]<|END_ACTION|>`,
    `<|tool_call>call:run{code:<|"|>${code}<|"|>}<tool_call|>`,
    `[run(code=${JSON.stringify(code)})]`,
  ])("written as %j", (call) => {
    test("is a call, alone or after other text, and is never streamed as text", () => {
      const made = { calls: [["run", { code }]], resets: false };
      expect(read(call)).toMatchObject({ ...made, text: "" });
      expect(read(`<think>Hm.</think>On it.\n\n${call}`)).toMatchObject({ ...made, reasoning: "Hm.", text: "On it." });
    });

    test("is none when it is cut off, drafted in reasoning, or no tool was offered", () => {
      expect(read(call, { ended: false }).calls).toEqual([]);
      expect(read(call.slice(0, call.indexOf("a < 2"))).calls.flat()).not.toContainEqual(expect.any(Object));
      expect(read(`<think>\n${call}\n</think>No.`)).toMatchObject({ calls: [], text: "No." });
      expect(read(call, { tools: [] }).calls).toEqual([]);
    });
  });

  test.each([
    `<tool_call>${json.slice(0, -1)}</tool_call>`,
    '<tool_call>{"name": "run", "arguments": {"code": "/\\d/"}}</tool_call>',
    "<function=run>\n<parameter=code>\nfinish(1)",
    json.slice(0, -1),
  ])("that cannot be read is no answer: %j", (call) => {
    expect(read(call)).toMatchObject({ text: "", calls: [["run", "unreadable"]], resets: false });
  });

  test("may be one of several, follow reasoning that was not closed, or name a tool that is not there", () => {
    const call = `<tool_call>${json}</tool_call>`;
    expect(read(`${call}\n${call}\nNow I wait.`)).toMatchObject({ calls: { length: 2 }, text: "Now I wait." });
    expect(read(`<think>\nHm.\n${call}`)).toMatchObject({ calls: { length: 1 }, reasoning: "Hm." });
    expect(read("<function=finish><parameter=value>4</parameter></function>").calls).toEqual([
      ["finish", { value: 4 }],
    ]);
  });
});

test.each([
  "The </think> tag ends the reasoning.",
  "</think> is the closing tag.",
  "The reasoning ends with </think>",
  "It ends with </think>\n\nThen comes the answer.",
  "Look for `</think>` and for '</think>'.",
  "Models write <think>like this</think> before they answer.",
  "For example:\n<think>\nHm.\n</think>\nYes.",
  "<think> opens a block of reasoning.",
  "<think> and </think> are tags.",
  "<tool_call> is how to run a tool.",
  "```\nHm.\n</think>\nYes.\n```",
  '{"value":"Hm.</think>Yes."}',
  '{"value":"<think>Hm.</think>Yes."}',
  "analysis of the data shows a rise.",
  "Here is my thought process: none.",
  "  [1, 2] < [3]\n",
  `Write <tool_call>${json}</tool_call> to call it.`,
  `A call:\n\`\`\`xml\n<tool_call>${json}</tool_call>\n\`\`\``,
  `${json}\nis what a call looks like.`,
  'Hermes writes:\n<tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>',
  '{"name": "Ada", "arguments": ["a"]}',
  '{"name": "run", "description": "Runs.", "parameters": {"type": "object"}}',
])("the answer %j is left as it is", (text) => {
  expect(read(text)).toMatchObject({ text, reasoning: "", calls: [] });
});
