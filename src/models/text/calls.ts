// Tool calls that a server has left in the text.
import type { Tool } from "../../values/message.ts";
import { readCall, type Written } from "./call-forms.ts";
import { anyOf, beforePartial, isQuoted } from "./marks.ts";

const elements = [
  ...["tool_call", "tool_calls", "TOOLCALL", "function_call", "function_calls", "atem:function_calls"],
  ...["seed:tool_call", "minimax:tool_call", "｜DSML｜function_calls", "｜DSML｜tool_calls"],
];
/** Marks that go around calls, and say nothing themselves. */
const opens = [
  ...elements.map((name) => `<${name}>`),
  ...["[TOOL_CALLS]", "<|python_tag|>", "<|python_start|>", "<|START_ACTION|>", "<|tool_call>", "<|tool_call|>"],
  ...["<|tool_call_start|>", "<|tool_calls_section_begin|>", "<|tool_call_begin|>", "<start_function_call>"],
  ...["<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>", "<|start|>assistant"],
];
const closes = [
  ...elements.map((name) => `</${name}>`),
  ...["</function>", "<|eom_id|>", "<|python_end|>", "<|END_ACTION|>", "<tool_call|>", "<|tool_call_end|>"],
  ...["<|tool_calls_section_end|>", "<end_function_call>", "<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>", "<|call|>"],
];
/** Starts of calls that need no mark around them. */
const heads = ["<function=", "<invoke name=", "<|channel|>commentary to=", "commentary to=functions."];
const jsonHeads = ['{"name"', '{"type":"function"', '{"tool_name"', '{"arguments"', '{"function"'];

const marks = [...opens, ...heads];
const opening = new RegExp(`^(?:\\s*(?:${anyOf(opens)}))*\\s*(?:\`\`\`(?:json|tool_call|tool_code)?\\s*)?`);
const closing = new RegExp(`^(?:\\s*(?:${anyOf(closes)}|\`\`\`(?!\\w)|;))*`);
/** A mark, or a line that could be a call without one. */
const candidate = new RegExp(`(${anyOf(marks)})|^[ \\t]*(?:[[{]|\`\`\`)`, "gm");

/** The calls that a whole reply makes, and its text without them. One that it only shows or talks about is left. */
export function splitCalls(text: string, tools: readonly Tool[]): { text: string; calls: Written[] } {
  for (const { index, marked } of starts(text, tools)) {
    const { calls, rest } = readCalls(text.slice(index), tools);
    const before = text.slice(0, index).trimEnd();
    const broken = calls.length === 0 && tools.find(({ name }) => beginsCall(rest, name, marked));
    // Left as text, it could be taken for the answer. As a call it is sent back.
    if (broken && (marked || !before)) return { text: before, calls: [{ name: broken.name, input: rest.trim() }] };
    const known = calls.every(({ name }) => tools.some((tool) => tool.name === name));
    const alone = !before && !rest.trim();
    // A call to a tool that is not there still goes back to the model as a call, if the reply can mean nothing else.
    const meant = marked ? alone || (known && /^[ \t]*(\r?\n|$)/.test(rest)) : known && !rest.trim();
    if (calls.length > 0 && meant) return { text: `${before}${rest}`.trim(), calls };
  }
  return { text, calls: [] };
}

/** Whether a text that cannot be read as a call starts as a call of this tool does. */
function beginsCall(text: string, name: string, marked: boolean): boolean {
  const tool = anyOf([name]);
  const head = marked ? `["'=:.>\\]]${tool}\\b` : `"${tool}",\\s*"(arguments|parameters)"`;
  return new RegExp(head).test(text.slice(0, 120));
}

/** The part of a growing text that cannot turn out to be a call. */
export function beforeCalls(text: string, tools: readonly Tool[]): string {
  const [first] = starts(text, tools);
  return first ? text.slice(0, first.index) : beforePartial(text, bracketed);
}

/** A fence at the start, with as much of its language as has come, and all white space. */
const fenceAndSpace = /^\s*```(?:json|tool_call|\w*$)?|\s+/g;
const bracketed = [...marks.filter((mark) => /^[<[]/.test(mark)), "```"];

/** Where a call begins, or could if the text went on. */
function* starts(text: string, tools: readonly Tool[]): Generator<{ index: number; marked: boolean }> {
  const bare = [...jsonHeads.flatMap((head) => [head, `[${head}`]), ...tools.map(({ name }) => `[${name}(`)];
  for (const { 1: mark, index } of text.matchAll(candidate)) {
    const ahead = text.slice(index, index + 60).replace(fenceAndSpace, "");
    if (!mark && !bare.some((head) => ahead.startsWith(head) || head.startsWith(ahead))) continue;
    const before = text.slice(0, index);
    if (!isQuoted(before) && !/[\p{L},] $/u.test(before.slice(-2))) yield { index, marked: Boolean(mark) };
  }
}

function readCalls(text: string, tools: readonly Tool[]): { calls: Written[]; rest: string } {
  const calls: Written[] = [];
  for (let rest = text; ; ) {
    const body = rest.replace(opening, "");
    const read = readCall(body, tools);
    if (!read) return { calls, rest };
    calls.push(...read.calls);
    rest = body.slice(read.length).replace(closing, "");
  }
}
