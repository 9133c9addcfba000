// Reasoning that a server has left in the text. The forms are those that Ollama, SGLang and node-llama-cpp parse.
import { anyOf, beforePartial, isQuoted } from "./marks.ts";

type Pair = readonly [open: string, close: string];

const tags = ["think", "thinking", "thought", "reasoning", "seed:think", "mm:think", "ernie:think", "ifm|think"];
const blocks: readonly Pair[] = [
  ...tags.map((tag): Pair => [`<${tag}>`, `</${tag}>`]),
  ["[THINK]", "[/THINK]"], // Mistral
  ["◁think▷", "◁/think▷"], // Kimi
  ["<|open|>think<|sep|>", "<|close|>think<|sep|>"], // Kimi
  ["<|START_THINKING|>", "<|END_THINKING|>"], // Cohere
  ["<|channel>thought", "<channel|>"], // Gemma
  ["<|channel|>analysis<|message|>", "<|end|>"], // gpt-oss
  ["<|begin_of_thought|>", "<|end_of_thought|>"], // OpenThinker
  ["<|inner_prefix|>", "<|inner_suffix|>"], // Apertus
];
/** These begin with ordinary words, so only their end shows that they were reasoning. */
const worded = [
  /^analysis(.*?)assistant(?:final|(?=commentary to=))/s, // gpt-oss, from a server that drops control tokens
  /^Here(?: is|'s) my thought process:(.*?)Here(?: is|'s) my response:/s, // Granite
  /^Here are my reasoning steps:(.*?)(?=\[BEGIN FINAL RESPONSE\])/s, // Apriel
];
/** What some templates put around the answer. */
const wrappers: readonly Pair[] = [
  ["<|START_RESPONSE|>", "<|END_RESPONSE|>"],
  ["<|START_TEXT|>", "<|END_TEXT|>"],
  ["<|begin_of_solution|>", "<|end_of_solution|>"],
  ["<|open|>response<|sep|>", "<|close|>response<|sep|>"],
  ["[BEGIN FINAL RESPONSE]", "[END FINAL RESPONSE]"],
];
const newMessage = "<|start|>assistant";
const channel = "<|channel|>";
const answerChannel = /^<\|channel\|>(?:final[^\n]{0,40}?|commentary)<\|message\|>/;
const channelEnds = ["<|return|>", "<|end|>"];

const closes = blocks.map(([, close]) => close);
const openings = [...blocks, ...wrappers].map(([open]) => open).concat(newMessage);
const anyClose = new RegExp(anyOf(closes), "g");

/** Whether a control token is part of these forms, and so must be left in the text for them to be read. */
export function marksReasoning(token: string): boolean {
  return [...openings, ...closes, ...wrappers.flat(), ...channelEnds].some((mark) => mark.includes(token));
}

export interface Split {
  reasoning: string;
  answer: string;
  /** How the reasoning was marked: at both ends, at its start alone, or at its end alone. */
  marked?: "both" | "start" | "end";
}

export interface Hints {
  /** False while the text may grow. What could still turn out to be a mark is then left out. */
  whole: boolean;
  /** The server has sent reasoning apart, so the template did not leave a block open. */
  separated: boolean;
}

/** Only what comes before the answer is reasoning. A mark further on is something that the answer talks about. */
export function splitReasoning(text: string, hints: Hints): Split {
  const thoughts: string[] = [];
  let rest = text;
  let marked: Split["marked"];
  const result = (answer: string): Split => ({ reasoning: thoughts.filter(Boolean).join("\n\n"), answer, marked });
  for (;;) {
    const head = withoutStart(rest.trimStart(), newMessage);
    if (!hints.whole && mayOpen(head)) return result("");
    const block = blocks.find(([open]) => head.startsWith(open));
    const found = block ? inBlock(head, block, hints) : marked ? undefined : unopened(head, hints);
    if (!found) return result(unwrapped(marked || head !== rest.trimStart() ? head : text, hints));
    thoughts.push(found.reasoning.trim());
    marked = found.marked === "start" ? "start" : (marked ?? found.marked);
    if (marked === "start") return result("");
    rest = found.answer;
  }
}

function withoutStart(text: string, start: string): string {
  return text.startsWith(start) ? text.slice(start.length) : text;
}

function mayOpen(head: string): boolean {
  if (head.startsWith(channel)) return head.length < 100 && !head.includes("<|message|>");
  return openings.some((open) => open.startsWith(head));
}

function inBlock(head: string, [open, close]: Pair, { whole }: Hints): Split | undefined {
  const body = head.slice(open.length);
  let at = body.indexOf(close);
  while (at > 0 && /[`'"]/.test(body.charAt(at - 1)) && body[at - 1] === body[at + close.length]) {
    at = body.indexOf(close, at + 1);
  }
  // A sentence whose subject is the tag: "<think> opens a block", or "<think> and </think> are tags".
  if (at < 0 && /^(?: [a-z]|[,:])/.test(body) && whole) return undefined;
  if (at < 0) return { reasoning: whole ? body : beforePartial(body, [close]), answer: "", marked: "start" };
  const [reasoning, answer] = [body.slice(0, at), body.slice(at + close.length)];
  if (/^ ?(?:and|or|[/…]|\.\.\.) ?$/.test(reasoning) && /^ [a-z]/.test(answer)) return undefined;
  return { reasoning, answer, marked: "both" };
}

/** Many templates end the prompt with the opening mark, so the reply has only the closing one. */
function unopened(head: string, { whole, separated }: Hints): Split | undefined {
  for (const form of worded) {
    const [all, reasoning = ""] = form.exec(head) ?? [];
    if (all) return { reasoning, answer: head.slice(all.length), marked: "both" };
  }
  for (const { 0: close, index } of head.matchAll(anyClose)) {
    const [reasoning, answer] = [head.slice(0, index), head.slice(index + close.length)];
    if (separated && index > 0) return undefined;
    if (!whole && answer.trimStart().length < 2) return undefined;
    if (close === "<|end|>" && !answer.startsWith("<|")) continue;
    if (isMention(reasoning, answer)) continue;
    // A whole block that does not begin the reply is one that the answer shows.
    const isShown = blocks.some((block) => block[1] === close && reasoning.includes(block[0]));
    return isShown ? undefined : { reasoning, answer, marked: index > 0 ? "end" : "both" };
  }
  return undefined;
}

/** A mark that ends reasoning stands between two sentences. One that is talked about stands inside a sentence. */
function isMention(before: string, after: string): boolean {
  const inSentence = /[\p{L},:*-] $/u.test(before.slice(-2))
    ? !/^\s*\{|^ ?(?:\p{Lu}\p{Ll}|\d)/u.test(after)
    : /^ \p{Ll}/u.test(after) && !/[.!?] ?$/.test(before.slice(-2));
  return inSentence || /^[.,;:)'’”]/.test(after) || isQuoted(before);
}

function unwrapped(answer: string, { whole }: Hints): string {
  const head = answer.trimStart();
  const wrapper = wrappers.find(([open]) => head.startsWith(open));
  const open = wrapper?.[0] ?? answerChannel.exec(head)?.[0];
  if (!open) return whole ? answer : beforeUndecided(answer);
  const ends = wrapper ? [wrapper[1]] : channelEnds;
  const body = head.slice(open.length).replace(new RegExp(anyOf(ends)), "");
  return (whole ? body : beforePartial(body, ends)).trim();
}

/** What follows a closing mark shows whether it is one. */
function beforeUndecided(text: string): string {
  const sure = text.slice(0, -1).trimEnd();
  const close = closes.find((mark) => sure.endsWith(mark));
  return close ? sure.slice(0, -close.length) : beforePartial(text, closes);
}
