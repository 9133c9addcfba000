import type { Component } from "@mariozechner/pi-tui";
import { codeIn } from "../cell-code.ts";
import type { CodeEvent, Outcome } from "../conversation.ts";
import { markOf, typedFor } from "../requests.ts";
import { SideCalls } from "../side-calls.ts";
import { addressText, changesText, verdictOf } from "../words.ts";
import { type Block, cell, diff, marked, output, patch, prose, within } from "./blocks.ts";
import { bold, cyan, dim, green, yellow } from "./style.ts";

/** What has happened, and the reply that is arriving. */
export class Transcript implements Component {
  readonly #blocks: Block[] = [];
  /** Of the first `#rendered` blocks, at `#width`. */
  #lines: string[] = [];
  #rendered = 0;
  #width = 0;
  #whole = false;
  #draft = { reasoning: "", text: "", code: "" };
  /** Cells that were written and are not shown yet. */
  readonly #written = new Map<string, string>();
  readonly #side = new SideCalls();
  readonly #messages = new Set<string>();
  /** What was typed and shown, and will come again as an event. */
  readonly #echoed: string[] = [];

  /** Starts a new paragraph. */
  add(...blocks: Block[]): void {
    this.#blocks.push(() => [""], ...blocks);
  }

  /** `logged` is the text that the message will have. */
  echo(text: string, logged = text): void {
    this.#echoed.push(logged);
    this.add(marked(cyan("›"), text, bold));
  }

  toggleFolding(): void {
    this.#whole = !this.#whole;
    this.invalidate();
  }

  apply(event: CodeEvent): void {
    if (this.#side.has(event)) return;
    if (["request", "reset", "reply", "call.end"].includes(event.type))
      this.#draft = { reasoning: "", text: "", code: "" };
    switch (event.type) {
      case "reasoning":
      case "text":
      case "code":
        this.#draft[event.type] += event.text;
        break;
      case "address":
        this.add(marked(cyan("→"), addressText(event.address)));
        break;
      case "message": {
        const kind = markOf(event.id)?.kind ?? "request";
        if (this.#messages.has(event.id)) break;
        this.#messages.add(event.id);
        const typed = typedFor(event) ?? "";
        const at = this.#echoed.indexOf(typed);
        if (at >= 0) this.#echoed.splice(at, 1);
        else if (kind === "request" || kind === "shell") this.add(marked(cyan("›"), typed, bold));
        break;
      }
      case "reply":
        for (const part of event.aside ? [] : event.parts) {
          if (part.type === "text" && part.text.trim()) this.add(prose(part.text));
          if (part.type === "call") this.#written.set(part.id, codeIn(part.input));
        }
        break;
      case "cell.start":
        this.#written.delete(event.id);
        // Its summary is about to be shown as text.
        if (!/^\s*finish\(/.test(event.code)) this.add(cell(event.code));
        break;
      case "cell.end": {
        const refused = this.#written.get(event.id);
        if (this.#written.delete(event.id) && refused) this.add(cell(refused));
        const text = event.status === "finished" ? event.output.replace(/Finished(\.| with .*)$/, "") : event.output;
        const failed = !["ok", "finished", "running"].includes(event.status);
        if (text.trim() && text !== "(no output)") this.#blocks.push(output(text, failed));
        break;
      }
      case "edit":
        this.#blocks.push(diff(event.path, event.diff));
        break;
      case "say":
        this.add(prose(event.text));
        break;
      case "job.end":
        this.add(marked(dim("◆"), `Job ${event.status}: ${event.name}`, dim));
        if (event.status !== "cancelled") this.#blocks.push(output(event.text, event.status !== "done"));
        break;
      case "collapse":
        this.add(marked(dim("◆"), "Earlier turns were summarized to make room.", dim));
    }
  }

  conclude(outcome: Outcome): void {
    if ("text" in outcome) {
      const { type, text } = outcome;
      this.add(type === "diff" ? patch(text) : type === "output" ? output(text, false, 60) : marked(" ", text, dim));
      return;
    }
    const isDoubtful = outcome.type === "result" && outcome.unproven;
    const [verdict, changes] = [verdictOf(outcome), changesText(outcome.changes ?? [])];
    if (outcome.type === "result") this.add(prose(outcome.summary));
    const blocks = [
      verdict && (isDoubtful ? marked(yellow("!"), verdict, yellow) : marked(green("✓"), verdict)),
      changes && marked(" ", changes, dim),
    ].flatMap((block) => block || []);
    if (blocks.length > 0) this.add(...blocks);
  }

  invalidate(): void {
    this.#width = 0;
  }

  render(width: number): string[] {
    if (width !== this.#width) [this.#lines, this.#rendered, this.#width] = [[], 0, width];
    const draw = (block: Block): string[] => within(block(width, this.#whole), width);
    this.#lines = this.#lines.concat(this.#blocks.slice(this.#rendered).flatMap(draw));
    this.#rendered = this.#blocks.length;
    const { reasoning, text, code } = this.#draft;
    const thought =
      !text && !code && reasoning.trim() && marked(" ", reasoning.trim().split("\n").at(-1)?.slice(-300) ?? "", dim);
    const arriving = [thought, text.trim() && prose(text), code && cell(code)].flatMap((block) =>
      block ? ["", ...draw(block)] : [],
    );
    return this.#lines.concat(arriving);
  }
}
