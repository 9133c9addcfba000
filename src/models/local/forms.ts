// The forms that a reply can be held to, and how each is read as it streams.
import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { JsonSchema } from "../../values/message.ts";
import { splitReasoning } from "../text/reasoning.ts";
import { Grammar, literal } from "./grammar.ts";

/** Small models wrap code in a JSON string badly, and have seen countless fenced blocks. */
const fence = { open: "```js\n", close: "\n```" };

/** Each part only grows as the reply does. */
export interface Reading {
  text: string;
  /** The call that follows the text, with its JSON arguments. */
  call?: { tool: string; input: string };
}

export interface Form {
  /** Added to the system prompt. */
  instructions?: string;
  /** Put in the model's mouth before it goes on. */
  opening?: string;
  stop?: string;
  /** Whether the reply so far is all that is wanted. */
  isComplete?(text: string): boolean;
  grammar?: string;
  /** `text` includes the opening. `whole` says that the model ended the reply itself. */
  read(text: string, whole: boolean): Reading;
}

export function formOf(options: LanguageModelV3CallOptions): Form {
  const { responseFormat, toolChoice } = options;
  const tools = functionTools(options);
  const code = codeTool(options);
  const instructions = code ? describeCodeTool(code) : describeTools(tools);
  const plain: Form = { instructions, read: (text) => ({ text }) };
  if (responseFormat?.type === "json") {
    const grammar = new Grammar();
    return { ...plain, grammar: grammar.text(grammar.json((responseFormat.schema ?? {}) as JsonSchema)) };
  }
  if (tools.length === 0 || toolChoice?.type === "none") return plain;
  if (code && options.providerOptions?.lacuna?.takesText) {
    // A small model that has done the same sum twice would go on doing it, so it must answer now.
    if (isRepeating(options)) return { ...plain, grammar: new Grammar().text("[^`/ \\n] [^\\x00]*") };
    return { instructions, ...textOrCodeForm(code.name) };
  }
  if (code) return { instructions, ...codeForm(code.name) };
  const allowed = toolChoice?.type === "tool" ? tools.filter(({ name }) => name === toolChoice.toolName) : tools;
  return { instructions, ...callForm(allowed, (toolChoice?.type ?? "auto") === "auto") };
}

/** An earlier call, in the form that the model is asked to write. */
export function writeCall(options: LanguageModelV3CallOptions, name: string, input: unknown): string {
  const code = name === codeTool(options)?.name ? (input as { code?: unknown } | null)?.code : undefined;
  if (typeof code === "string") return fence.open + code + fence.close;
  return `${callHead(name)}${JSON.stringify(input)}}`;
}

/** Whether the last two turns ran the same code, which does not touch the agent, and without a fault. */
function isRepeating({ prompt }: LanguageModelV3CallOptions): boolean {
  const [first, , second, result] = prompt
    .slice(-4)
    .map(({ content }) => (Array.isArray(content) ? content.at(-1) : undefined));
  if (first?.type !== "tool-call" || second?.type !== "tool-call" || result?.type !== "tool-result") return false;
  const code = JSON.stringify(second.input);
  return code === JSON.stringify(first.input) && !/this\./.test(code) && result.output.type === "text";
}

function functionTools({ tools = [] }: LanguageModelV3CallOptions): LanguageModelV3FunctionTool[] {
  return tools.filter((tool) => tool.type === "function");
}

/** The only tool, if all it takes is `code`. */
function codeTool(options: LanguageModelV3CallOptions): LanguageModelV3FunctionTool | undefined {
  const [tool, ...others] = functionTools(options);
  return others.length === 0 && Object.keys(tool?.inputSchema.properties ?? {}).join() === "code" ? tool : undefined;
}

function describeCodeTool({ name }: LanguageModelV3FunctionTool): string {
  return `To use \`${name}\`, reply with one \`\`\`js block that holds the code. Its output comes back to you.`;
}

function describeTools(tools: LanguageModelV3FunctionTool[]): string | undefined {
  if (tools.length === 0) return undefined;
  const lines = tools.map((tool) => `- ${tool.name}: ${tool.description ?? ""} ${JSON.stringify(tool.inputSchema)}`);
  return [`To call a tool, reply with only ${callHead("NAME")}{...}}. The tools:`, ...lines].join("\n");
}

/** An opening and a stop hold the model to one block, without a grammar's cost on each token. */
function codeForm(tool: string): Form {
  return {
    opening: fence.open,
    stop: fence.close,
    read(text, whole) {
      const code = text.slice(fence.open.length);
      // A block with nothing to run is how the model replies without a call, as it must to wait.
      if (code.split("\n").every((line) => /^\s*(\/\/|\/?$)/.test(line))) return { text: whole ? code.trim() : "" };
      return { text: "", call: codeCall(tool, code, whole) };
    },
  };
}

function codeCall(tool: string, code: string, whole: boolean): NonNullable<Reading["call"]> {
  const json = JSON.stringify({ code });
  return { tool, input: whole ? json : json.slice(0, -2) };
}

/** The reply is text, up to the first block of code that is meant to be run. An open block is held back until that shows. */
function textOrCodeForm(tool: string): Form {
  // A block in the model's reasoning is a draft.
  const isDraft = (before: string): boolean =>
    splitReasoning(before, { whole: false, separated: false }).marked === "start";
  const blocks = (text: string): RegExpExecArray[] =>
    [...text.matchAll(/^```(?:js|javascript|ts|typescript)[ \t]*\n([\s\S]*?)(?:(\n```)|(?![\s\S]))/gim)].filter(
      ({ index }) => !isDraft(text.slice(0, index)),
    );
  const cellIn = (text: string, whole: boolean): RegExpExecArray | undefined =>
    blocks(text).find(({ 1: code = "", 2: end, index }) => (end || whole) && isMeantToRun(code, index === 0));
  return {
    isComplete: (text) => cellIn(text, false) !== undefined,
    read(text, whole) {
      const cell = cellIn(text, whole);
      if (cell) return { text: text.slice(0, cell.index), call: codeCall(tool, cell[1] ?? "", true) };
      const open = blocks(text).find(([, , end]) => !end)?.index ?? text.search(/(?<=^|\n)`{1,3}\w*[ \t]*$/);
      return { text: whole || open < 0 ? text : text.slice(0, open) };
    },
  };
}

/** Code is no sample for a reader if it uses what only a cell has, or if it defines nothing and prints or opens the reply. */
function isMeantToRun(code: string, opensReply: boolean): boolean {
  if (/(?<![.\w]|function )(finish|fail|say|doc|show|ask)\(|\bawait this\./.test(code)) return true;
  const defines =
    /^(export |import |(async )?function |class |(const|let) \w+[^=\n]*= *(async )?(function|(\(.*\).*|\w+ *)=>))/m;
  return !defines.test(code) && (opensReply || /\bthis\.|\bconsole\.log\(/.test(code));
}

function callHead(name: string): string {
  return `{"name": ${JSON.stringify(name)}, "arguments": `;
}

function callForm(tools: LanguageModelV3FunctionTool[], mayTalk: boolean): Form {
  const grammar = new Grammar();
  const calls = tools.map(
    (tool) => `${literal(callHead(tool.name))} ${grammar.json(tool.inputSchema as JsonSchema)} "}"`,
  );
  return {
    grammar: grammar.text([...calls, ...(mayTalk ? ["[^{ \\n] [^\\x00]*"] : [])].join(" | ")),
    read(text) {
      if (!text.startsWith("{")) return { text };
      const tool = tools.find(({ name }) => text.startsWith(callHead(name)))?.name;
      // The last character is, or may turn out to be, the brace that closes the call.
      return { text: "", ...(tool !== undefined && { call: { tool, input: text.slice(callHead(tool).length, -1) } }) };
    },
  };
}
