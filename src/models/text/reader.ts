import type { ReplyPart, Tool } from "../../values/message.ts";
import type { Delta } from "../model.ts";
import { beforeCalls, splitCalls } from "./calls.ts";
import { splitReasoning } from "./reasoning.ts";

/** What one model's earlier replies have shown. */
export interface Habits {
  /** Its template opens the reasoning, so a reply begins inside it. */
  startsThinking: boolean;
}

/** Until its first reply, a model is judged by its name. */
export function habitsOf(modelId: string): Habits {
  return { startsThinking: /\b(r1|qwq|thinking)\b/i.test(modelId) };
}

type Shown = Record<"reasoning" | "text", string>;

/** Every mark begins with one of these. */
const markStart = /[<[◁{`]/;

/**
 * Takes reasoning and tool calls out of one reply's text, as it streams and when it is whole. Text that could begin a
 * mark is held back. What was streamed as the wrong kind is withdrawn by a reset, and streamed again.
 */
export class TextReader {
  readonly #tools: readonly Tool[];
  readonly #habits: Habits;
  readonly #emit: (delta: Delta) => void;
  /** The deltas that the server itself told apart from the text. */
  readonly #others: Delta[] = [];
  #separated = false;
  #raw = "";
  #shown: Shown = { reasoning: "", text: "" };
  /** Set while nothing is held back: the kind that more plain text would be. */
  #flowing: keyof Shown | undefined;
  #readAt = 0;

  /** `tools` are those that the reply may call. */
  constructor(tools: readonly Tool[], habits: Habits, emit: (delta: Delta) => void) {
    this.#tools = tools;
    this.#habits = habits;
    this.#emit = emit;
  }

  readonly take = (delta: Delta): void => {
    if (delta.type !== "text") {
      this.#separated ||= delta.type === "reasoning";
      this.#others.push(delta);
      this.#emit(delta);
      return;
    }
    this.#raw += delta.text;
    if (this.#flowing && !markStart.test(delta.text)) {
      this.#shown[this.#flowing] += delta.text;
      this.#emit({ type: this.#flowing, text: delta.text });
      return;
    }
    this.#flowing = undefined;
    // Reading a long text again for every delta would take quadratic time.
    if (this.#raw.length > this.#readAt * 1.03 - 120) this.#readSoFar();
  };

  /** The reply's parts, with its text taken apart. Calls are read only from a reply that the model ended itself. */
  finish(parts: ReplyPart[], ended: boolean): ReplyPart[] {
    const raw = this.#raw;
    if (!raw) return parts;
    const split = splitReasoning(raw, { whole: true, separated: this.#separated });
    const mayCall = ended && this.#tools.length > 0 && !parts.some(({ type }) => type === "call");
    // Some models go from reasoning to a call without closing it. A call inside a closed block is only a draft.
    const unclosed = split.marked === "start";
    const source = unclosed ? split.reasoning : split.answer;
    const { text: rest, calls } = mayCall ? splitCalls(source, this.#tools) : { text: source, calls: [] };
    const { reasoning, text } = unclosed ? { reasoning: rest, text: "" } : { reasoning: split.reasoning, text: rest };
    if (ended) this.#habits.startsThinking = split.marked === "end";
    // With no end in sight, a reply that began inside its reasoning never reached the answer.
    const read = !ended && !split.marked && this.#isThinking() ? { reasoning: raw, text: "" } : { reasoning, text };
    this.#show(read);
    for (const { input } of calls) this.#emit({ type: "code", text: input });
    if (read.text === raw) return parts;
    const first = parts.find(({ type }) => type === "text");
    const pieces: ReplyPart[] = [
      { type: "reasoning", text: read.reasoning },
      { ...first, type: "text", text: read.text },
    ];
    const kept = pieces.filter((part) => part.type !== "call" && (part.text || part.meta));
    return [
      ...parts.flatMap((part) => (part === first ? kept : part.type === "text" ? [] : part)),
      ...calls.map((call): ReplyPart => ({ type: "call", id: "", ...call })),
    ];
  }

  #isThinking(): boolean {
    return this.#habits.startsThinking && !this.#separated;
  }

  #readSoFar(): void {
    const raw = this.#raw;
    this.#readAt = raw.length;
    const { reasoning, answer, marked } = splitReasoning(raw, { whole: false, separated: this.#separated });
    const now =
      !marked && this.#isThinking()
        ? { reasoning: answer.trimStart(), text: "" }
        : { reasoning, text: this.#tools.length > 0 ? beforeCalls(answer, this.#tools) : answer };
    this.#show(now);
    const kind = now.text ? "text" : "reasoning";
    // The forms that begin with ordinary words end with ordinary words too, so such a text is read every time.
    if (now[kind] && raw.endsWith(now[kind]) && (marked || !/^\s*(analysis|Here)/.test(raw))) this.#flowing = kind;
  }

  #show(now: Shown): void {
    const kinds = ["reasoning", "text"] as const;
    const agrees = (kind: keyof Shown): boolean => now[kind].startsWith(this.#shown[kind].trimEnd());
    if (!kinds.every(agrees)) {
      this.#emit({ type: "reset", reason: "The text was not what it first seemed." });
      for (const delta of this.#others) this.#emit(delta);
      this.#shown = { reasoning: "", text: "" };
    }
    for (const type of kinds) {
      const shown = this.#shown[type];
      const text = now[type].slice(now[type].startsWith(shown) ? shown.length : shown.trimEnd().length);
      if (!text.trim() && !now[type].startsWith(shown)) continue;
      this.#shown[type] = now[type];
      if (text) this.#emit({ type, text });
    }
  }
}
