import type { JSONValue, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { messageOf } from "../values/errors.ts";
import type { Message, Meta, ReasoningPart, ReplyPart, TextPart, ToolCallPart } from "../values/message.ts";
import { hostedPart } from "./hosted.ts";
import type { Delta } from "./model.ts";

export type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

/** An error that arrived inside a stream, or a stream that ended early. The request itself was accepted. */
export class StreamFault extends Error {}

/** Gathers a stream into parts, in the order in which they began, each with all the metadata that it was given. */
export async function readStream(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  emit: (delta: Delta) => void,
  heard: () => void,
): Promise<{ parts: ReplyPart[]; finish: Finish }> {
  const parts = new Parts(emit);
  const reader = stream.getReader();
  let finish: Finish | undefined;
  let stated: string | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const event = next.value;
      heard();
      if (event.type === "finish") finish = event;
      else if (event.type !== "error") parts.take(event);
      else if (!/without a finish reason/.test(messageOf(event.error))) {
        const choice = choiceWithObjects(event.error);
        if (!choice) throw new StreamFault("The stream reported an error.", { cause: event.error });
        parts.takeChoice(choice);
        stated = choice.finish_reason || stated;
      }
    }
  } catch (error) {
    reader.cancel().catch(() => {});
    throw error;
  }
  if (!finish) throw new StreamFault("The reply was cut off.");
  if (stated) finish = { ...finish, finishReason: { unified: "other", raw: stated } };
  const { citations } = finish.providerMetadata?.openrouter ?? {};
  for (const source of Array.isArray(citations) ? citations : []) parts.take(source as LanguageModelV3StreamPart);
  parts.addDetails(finish.providerMetadata?.openrouter?.reasoning_details);
  return { parts: parts.all.filter((part) => part.type === "call" || part.text || part.meta), finish };
}

/** A piece of a Chat Completions reply. */
interface Choice {
  delta?: { content?: unknown; tool_calls?: { id?: string; function?: { name?: string; arguments?: unknown } }[] };
  finish_reason?: string | null;
}

/** Some servers send a call's arguments as an object. The packages refuse such a chunk, and hand it over in the error. */
function choiceWithObjects(error: unknown): Choice | undefined {
  const choice: Choice | undefined = Object(error).value?.choices?.[0];
  const calls = choice?.delta?.tool_calls;
  return Array.isArray(calls) && calls.some((call) => call?.function?.arguments instanceof Object) ? choice : undefined;
}

class Parts {
  readonly all: ReplyPart[] = [];
  /** Parts still being written. Providers use an id again once its part has ended. */
  readonly #open = new Map<string, TextPart | ReasoningPart>();
  /** Calls still being written. A list, since some servers give all the calls of a reply one id. */
  readonly #pending: ToolCallPart[] = [];
  /** Calls whose arguments the package never saw. */
  readonly #mended = new Set<ToolCallPart>();
  readonly #emit: (delta: Delta) => void;

  constructor(emit: (delta: Delta) => void) {
    this.#emit = emit;
  }

  take(event: LanguageModelV3StreamPart): void {
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        const part = this.#open.get(type + event.id) ?? this.#begin<TextPart | ReasoningPart>({ type, text: "" });
        this.#open.set(type + event.id, part);
        addMeta(part, event.providerMetadata);
        if ("delta" in event && event.delta) {
          part.text += event.delta;
          this.#emit({ type, text: event.delta });
        }
        if (event.type.endsWith("end")) this.#open.delete(type + event.id);
        break;
      }
      default: {
        const hosted = hostedPart(event);
        if (hosted) this.all.push(hosted);
        else this.#takeCall(event);
      }
    }
  }

  takeChoice({ delta: { content, tool_calls = [] } = {} }: Choice): void {
    if (typeof content === "string") this.take({ type: "text-delta", id: "txt-0", delta: content });
    for (const { id, function: { name = "", arguments: given } = {} } of tool_calls) {
      const begun = this.#pending.findLast((part) => !part.input && (id ? part.id === id : !name));
      const part = begun ?? this.#begin<ToolCallPart>({ type: "call", id: id ?? "", name, input: "" });
      part.input = typeof given === "string" ? given : JSON.stringify(given ?? {});
      this.#mended.add(part);
      this.#emit({ type: "code", text: part.input });
    }
  }

  /** OpenRouter's signed reasoning belongs to the whole reply. It is kept on a reasoning part, to be dropped with it. */
  addDetails(reasoning_details: JSONValue | undefined): void {
    if (!Array.isArray(reasoning_details) || reasoning_details.length === 0) return;
    const part = this.all.find(({ type }) => type === "reasoning") ?? { type: "reasoning", text: "" };
    if (!this.all.includes(part)) this.all.unshift(part);
    addMeta(part, { openrouter: { reasoning_details } });
  }

  #takeCall(event: LanguageModelV3StreamPart): void {
    if ("providerExecuted" in event && event.providerExecuted) return;
    if (event.type === "tool-input-start") {
      this.#pending.push(this.#begin({ type: "call", id: event.id, name: event.toolName, input: "" }));
    } else if (event.type === "tool-input-delta") {
      const part = this.#pending.findLast(({ id }) => id === event.id);
      if (!part || !event.delta) return;
      part.input += event.delta;
      this.#emit({ type: "code", text: event.delta });
    } else if (event.type === "tool-call") {
      const { toolCallId: id, toolName: name, input } = event;
      const at = this.#pending.findIndex((part) => part.id === id);
      const [part = this.#begin<ToolCallPart>({ type: "call", id, name, input: "" })] =
        at < 0 ? [] : this.#pending.splice(at, 1);
      if (!part.input && input) this.#emit({ type: "code", text: input });
      if (!this.#mended.has(part)) Object.assign(part, { name, input });
      addMeta(part, event.providerMetadata);
    }
  }

  #begin<P extends ReplyPart>(part: P): P {
    this.all.push(part);
    return part;
  }
}

function addMeta(part: ReplyPart, meta: Finish["providerMetadata"]): void {
  if (!meta) return;
  for (const [provider, fields] of Object.entries(meta as Meta)) {
    const given = Object.entries(fields ?? {}).filter(([, value]) => value != null);
    if (given.length === 0) continue;
    part.meta = { ...part.meta, [provider]: { ...part.meta?.[provider], ...Object.fromEntries(given) } };
  }
}

/** Gives each call an id of its own. Some servers send none, or `call_0` every turn, and other APIs refuse that. */
export function nameCalls(parts: ReplyPart[], history: readonly Message[]): void {
  const taken = new Set<string>();
  for (const [index, part] of parts.entries()) {
    if (part.type !== "call") continue;
    for (let n = index; !part.id || taken.has(part.id) || answered(history, part.id); n++) {
      part.id = `call_${history.length}_${n}`;
    }
    taken.add(part.id);
  }
}

function answered(history: readonly Message[], id: string): boolean {
  return history.some((message) => message.role === "tool" && message.id === id);
}
