import type { Delta } from "../../models/model.ts";
import { runTool } from "../../prompt/wording.ts";
import type { ReplyPart } from "../../values/message.ts";

/** What listeners have been shown of a reply that is not whole yet. */
export class StreamedSoFar {
  #pieces = { reasoning: "", text: "", code: "" };

  take(delta: Delta): void {
    if (delta.type === "reset") this.#pieces = { reasoning: "", text: "", code: "" };
    else this.#pieces[delta.type] += delta.text;
  }

  /** `id` is for the cell that was being written, which never runs. */
  parts(id: string): ReplyPart[] {
    const { reasoning, text, code } = this.#pieces;
    const parts: ReplyPart[] = [];
    if (reasoning) parts.push({ type: "reasoning", text: reasoning });
    if (text) parts.push({ type: "text", text });
    if (code) parts.push({ type: "call", id, name: runTool.name, input: code });
    return parts;
  }
}
