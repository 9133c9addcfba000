// An input that is a list of chat messages, as Inspect, OpenAI Evals and promptfoo have it.
import { parsed } from "../../../trace/loose.ts";
import { isRecord } from "../../data/records.ts";
import type { OwnCase } from "./case.ts";

type Chat = Pick<OwnCase, "prompt" | "system" | "turns" | "images">;

/** OpenAI Evals writes examples as system messages with these names. */
const examples: Record<string, string> = { example_user: "user", example_assistant: "assistant" };

function contentOf(content: unknown, images: string[]): string {
  if (typeof content === "string" || typeof content === "number") return String(content);
  if (!Array.isArray(content)) throw new Error("has a message whose content is neither text nor a list of parts");
  const texts = content.flatMap((part: unknown) => {
    const {
      type,
      text,
      image,
      image_url: url,
    } = isRecord(part) ? part : { type: "text", text: part, image: undefined, image_url: undefined };
    if (typeof text === "string" && /^(input_|output_)?text$/.test(String(type))) return text;
    const source = image ?? (isRecord(url) ? url.url : url);
    if (typeof source !== "string")
      throw new Error(`has a message with a part of the type ${type}. Only text and images are read`);
    if (/^https?:/.test(source)) throw new Error(`has an image at ${source}. Download it, and give its path`);
    images.push(source);
    return [];
  });
  return texts.join("\n");
}

/** Undefined if the input is no list of messages. Throws if it is one that no harness could be given as it is meant. */
export function chatOf(input: unknown): Chat | undefined {
  const list = typeof input === "string" && /^\s*\[\s*\{/.test(input) ? parsed(input) : input;
  if (typeof input === "string" && /^\s*\[\s*\{\s*'(role|content)':/.test(input)) {
    throw new Error("has messages in Python's notation. Write them as JSON");
  }
  if (!Array.isArray(list) || !list.some((one) => isRecord(one) && "role" in one && "content" in one)) return undefined;
  const system: string[] = [];
  const turns: { role: "user" | "assistant"; text: string }[] = [];
  const images: string[] = [];
  for (const message of list) {
    const {
      role: given,
      name,
      content,
      tool_calls,
      function_call,
    } = isRecord(message) ? message : ({} as Record<string, unknown>);
    const role = examples[String(name)] ?? given;
    if (role === "tool" || role === "function" || function_call || [tool_calls ?? []].flat().length > 0) {
      throw new Error("has tool calls among its messages, which a case cannot hold. Write a benchmark for it");
    }
    if (role === "assistant" && images.length > 0) throw new Error("has an image before its last turn. Move it there");
    const text = contentOf(content, images);
    const last = turns.at(-1);
    if (role === "system" || role === "developer") system.push(text);
    else if (role !== "user" && role !== "assistant")
      throw new Error(`has a message with the role ${JSON.stringify(role)}`);
    else if (last?.role === role) last.text += `\n\n${text}`;
    else turns.push({ role, text });
  }
  // Many of OpenAI's samples put the whole question in a system message.
  if (turns.length === 0) turns.push({ role: "user", text: system.pop() ?? "" });
  const last = turns.at(-1);
  if (last?.role !== "user")
    throw new Error("has messages that end with the assistant's. Put that one in the column expected");
  if (!last.text.trim() && images.length === 0) throw new Error("has an empty last message");
  return { prompt: last.text, system: system.join("\n\n") || undefined, turns: turns.slice(0, -1), images };
}
