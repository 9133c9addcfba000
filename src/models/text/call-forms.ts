// The ways in which chat templates write a tool call, as the parsers of Ollama and SGLang know them.
import { jsonEnd } from "../../values/json-end.ts";
import type { Tool } from "../../values/message.ts";

export interface Written {
  name: string;
  /** JSON. */
  input: string;
}

/** The calls at the start of a text, and how many characters they take. */
export interface Read {
  calls: Written[];
  length: number;
}

type Form = (text: string, tools: readonly Tool[]) => Read | undefined;

export function readCall(text: string, tools: readonly Tool[]): Read | undefined {
  for (const form of forms) {
    const read = form(text, tools);
    if (read) return read;
  }
  return undefined;
}

/** Models often break a line inside a string, which JSON does not allow. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json.replace(/\\.|"(?:[^"\\]|\\.)*"/gs, (text) => text.replace(/[\n\r\t]/g, escaped)));
  } catch {
    return undefined;
  }
}

const escaped = (char: string): string => JSON.stringify(char).slice(1, -1);

/** `{"name": …, "arguments": …}` or a list of them: Hermes, Qwen, Llama, Mistral, Cohere, Granite. */
const asJson: Form = (text) => {
  const length = /^[[{]/.test(text) ? jsonEnd(text, 0) : undefined;
  if (!length) return undefined;
  const calls: Written[] = [];
  for (const item of [parsed(text.slice(0, length))].flat()) {
    const call = Object(Object(item).function?.name ? Object(item).function : item);
    const name = call.name ?? call.tool_name;
    const input = call.arguments ?? call.parameters;
    // With a description it is the tool's definition.
    if (typeof name !== "string" || !input || "description" in call) return undefined;
    calls.push({ name, input: typeof input === "string" ? input : JSON.stringify(input) });
  }
  return calls.length > 0 ? { calls, length } : undefined;
};

const nameBeforeJson = [
  /^<function=([\w.-]+)>\s*(?=\{)/, // Llama
  /^([\w.-]+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|\s*)(?=\{)/, // Mistral
  /^function<｜tool▁sep｜>([\w.-]+)\s*```json\s*(?=\{)/, // DeepSeek V3 and R1
  /^([\w.-]+)<｜tool▁sep｜>\s*(?=\{)/, // DeepSeek V3.1
  /^(?:functions\.)?([\w.-]+):\d+\s*<\|tool_call_argument_begin\|>\s*(?=\{)/, // Kimi
  /^(?:<\|channel\|>)?(?:\w+ )?to=functions\.([\w.-]+)[^{\n]{0,60}(?=\{)/, // gpt-oss
];

const namedJson: Form = (text) => {
  const [head = "", name] = nameBeforeJson.map((form) => form.exec(text)).find(Boolean) ?? [];
  const length = name && jsonEnd(text, head.length);
  return length ? { calls: [{ name, input: text.slice(head.length, length) }], length } : undefined;
};

/** A name, then one element for each argument. A value is bare text, so the tool's schema says whether it is JSON. */
function elements(head: RegExp, argument: RegExp, end: RegExp): Form {
  return (text, tools) => {
    const [start = "", name] = head.exec(text) ?? [];
    if (!name) return undefined;
    const properties = Object(tools.find((tool) => tool.name === name)?.parameters.properties);
    const entries: [string, unknown][] = [];
    let length = start.length;
    for (let next = argument.exec(text.slice(length)); next; next = argument.exec(text.slice(length))) {
      const [all, key = "", written = ""] = next;
      const value = written.replace(/^\r?\n|\r?\n$/g, "");
      const json = properties[key]?.type === "string" ? undefined : parsed(value);
      entries.push([key, json === undefined ? value : json]);
      length += all.length;
    }
    const closing = end.exec(text.slice(length));
    const calls = [{ name, input: JSON.stringify(Object.fromEntries(entries)) }];
    return closing ? { calls, length: length + closing[0].length } : undefined;
  };
}

const pythonEscapes: Record<string, string> = { n: "\n", t: "\t", r: "\r", "\\": "\\", "'": "'", '"': '"' };
const pythonWords: Record<string, string> = { True: "true", False: "false", None: "null" };

/** `[run(code="…")]`: Llama 4, LFM, OLMo. */
const pythonic: Form = (text) => {
  const [head = "", name] = /^[[,]?\s*([\w.]+)\((?=\s*\w+\s*=)/.exec(text) ?? [];
  if (!name) return undefined;
  const argument = /\s*(\w+)\s*=\s*(?:("""|'''|["'])((?:\\.|[^\\])*?)\2|([\w.+-]+))\s*(?:,|(?=\)))/sy;
  const entries: [string, unknown][] = [];
  let length = head.length;
  argument.lastIndex = length;
  for (let next = argument.exec(text); next; next = argument.exec(text)) {
    const [, key = "", , quoted, word = ""] = next;
    const value = quoted?.replace(/\\(.)/gs, (all, char: string) => pythonEscapes[char] ?? all);
    entries.push([key, value ?? parsed(pythonWords[word] ?? word)]);
    length = argument.lastIndex;
  }
  const end = /^\s*\)\]?/.exec(text.slice(length));
  const calls = [{ name, input: JSON.stringify(Object.fromEntries(entries)) }];
  return end ? { calls, length: length + end[0].length } : undefined;
};

const forms: Form[] = [
  asJson,
  namedJson,
  // Qwen3-Coder, Seed, Nemotron
  elements(
    /^<function=([\w.-]+)>/,
    /^\s*<parameter=([\w.-]+)>(.*?)(?:<\/parameter>|(?=<\/function>))/s,
    /^\s*<\/function>/,
  ),
  // MiniMax and DeepSeek V3.2, each with a prefix of its own
  elements(
    /^<[^\s<>]*invoke name="([\w.-]+)">/,
    /^\s*<[^\s<>]*parameter name="([\w.-]+)"[^<>]*>(.*?)<\/[^\s<>]*parameter>/s,
    /^\s*<\/[^\s<>]*invoke>/,
  ),
  // GLM
  elements(/^([\w.-]+)/, /^\s*<arg_key>(.*?)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/s, /^\s*<\/tool_call>/),
  // Gemma
  elements(/^call:([\w.-]+)\{/, /^,?\s*(\w+):(?:<\|"\|>|<escape>)(.*?)(?:<\|"\|>|<escape>)/s, /^\s*\}/),
  pythonic,
];
