import type { CodeEvent } from "./conversation.ts";

/** Knows the events of subagents and summaries, which are no part of what the agent says to the user. */
export class SideCalls {
  readonly #ids = new Set<string>();

  /** It must be shown every event, in order. */
  has(event: CodeEvent): boolean {
    if (event.type === "call.start" && (event.parentId || event.kind === "predict")) this.#ids.add(event.callId);
    return "callId" in event && this.#ids.has(event.callId);
  }
}
