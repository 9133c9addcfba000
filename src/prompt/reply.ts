import type { Member } from "../values/declared.ts";
import type { ReplyPart, ToolCallPart } from "../values/message.ts";
import { notes, runTool } from "./wording.ts";

/** A cell to run, or what to tell the model about a tool call that holds none. */
export type WrittenCell = { id: string; code: string } | { id: string; problem: string };

export function replyText(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** Parses what a model meant as JSON. Text that was cut short is not completed, since that would invent an ending. */
async function looseJson(text: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch {
    if (!/^[{[][\s\S]*[}\]]$/.test(text)) return undefined;
  }
  const { jsonrepair } = await import("jsonrepair");
  try {
    return JSON.parse(jsonrepair(text));
  } catch {
    return undefined;
  }
}

function unfenced(text: string): string {
  return /^\s*```[a-z]*[ \t]*\r?\n([\s\S]*?)\s*```\s*$/i.exec(text)?.[1] ?? text;
}

/** The cells in a reply, repaired where the meaning is plain. `id` names one that was written in prose. */
export async function readCells(
  reply: { parts: readonly ReplyPart[]; finish: string },
  members: readonly Member[],
  id: string,
): Promise<WrittenCell[]> {
  const calls = reply.parts.filter((part) => part.type === "call");
  const cutOff = reply.finish === "length";
  if (calls.length > 0) return Promise.all(calls.map((call) => readCall(call, members, cutOff)));
  const code = cutOff ? undefined : codeInProse(replyText(reply.parts).trim());
  return code ? [{ id, code }] : [];
}

/** Only a reply that ends in its one block of code is taken as a cell: other blocks illustrate. */
function codeInProse(text: string): string | undefined {
  if (/^finish\([\s\S]*\);?$/.test(text)) return text;
  if (text.split("```").length !== 3) return undefined;
  return /```(?:ts|typescript|js|javascript)[ \t]*\r?\n([\s\S]*?)\s*```$/i.exec(text)?.[1];
}

async function readCall(
  { id, name, input }: ToolCallPart,
  members: readonly Member[],
  cutOff: boolean,
): Promise<WrittenCell> {
  const text = input.trim();
  if (cutOff && !isJson(text)) return { id, problem: notes.cutOff };
  const parsed = await looseJson(text);
  const args = typeof parsed === "object" && parsed !== null ? (parsed as Record<string, unknown>) : undefined;
  if (name !== runTool.name) return { id, problem: notes.notATool(name, asCode(name, args ?? {}, members)) };
  const [only, ...others] = Object.values(args ?? {});
  const bare = typeof parsed === "string" ? parsed : text.startsWith("{") ? undefined : text;
  const code = args ? (args.code ?? (others.length === 0 ? only : undefined)) : bare;
  return typeof code === "string" && code.trim() ? { id, code: unfenced(code) } : { id, problem: notes.brokenInput };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** The cell that does what a call of a missing tool meant. */
function asCode(name: string, args: Record<string, unknown>, members: readonly Member[]): string {
  const list = Object.values(args).map((value) => JSON.stringify(value));
  const shown = list.join(", ").length > 300 ? "…" : list.join(", ");
  if (name === "finish") return `finish(${list.length > 1 && shown !== "…" ? JSON.stringify(args) : shown})`;
  if (["say", "doc", "show", "ask"].includes(name)) return `${name}(${shown})`;
  const path = name.replace(/^this\./, "");
  return members.some((member) => member.name === path.split(".")[0]) ? `await this.${path}(${shown})` : "doc(this)";
}

/** The candidates for the value in an answer to `predict`, likeliest first. */
export async function readAnswer(parts: readonly ReplyPart[]): Promise<unknown[]> {
  const text = unfenced(replyText(parts).replace(/^\s*<think>[\s\S]*?<\/think>/, "")).trim();
  const parsed = (await looseJson(text)) ?? (await looseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1)));
  if (parsed === undefined) return [];
  const wrapped = typeof parsed === "object" && parsed !== null && "value" in parsed;
  return wrapped ? [parsed.value, parsed] : [parsed];
}

const codeStart = /"code"\s*:\s*"/;
/** Stops before an escape that is not whole yet, and before half of a character. */
const wholeChars = /^(?:[^"\\]|\\[^u]|\\u(?!d[89ab])[\da-f]{4}|\\u[\da-f]{4}\\u[\da-f]{4})*/i;
const escapes: Record<string, string> = { n: "\n", t: "\t", r: "\r", b: "\b", f: "\f" };

/** Takes the pieces of a reply's tool calls as they stream, and gives the pieces of code in them. */
export function codeReader(): (piece: string) => string {
  let unread = "";
  let inside = false;
  let gap = "";
  return (piece) => {
    unread += piece;
    let code = "";
    for (;;) {
      if (!inside) {
        const start = codeStart.exec(unread);
        unread = start ? unread.slice(start.index + start[0].length) : unread.slice(-100);
        if (!start) return code;
        code += gap;
        gap = "\n";
      }
      const [whole = ""] = wholeChars.exec(unread) ?? [];
      code += whole.replace(/\\(u.{4}|.)/gs, (_, name: string) =>
        name.length > 1 ? String.fromCharCode(Number.parseInt(name.slice(1), 16)) : (escapes[name] ?? name),
      );
      unread = unread.slice(whole.length);
      inside = !unread.startsWith('"');
      if (inside) return code;
    }
  };
}
