import { notes } from "../../prompt/wording.ts";
import { LacunaError } from "../../values/errors.ts";
import { currentFrame } from "../control/frame.ts";
import type { Blocks } from "../session/blocks.ts";
import { currentCall } from "./enclosing.ts";

/** Named blocks of text that the model sees as live state. */
export class Context {
  readonly #blocks: Blocks;

  constructor(blocks: Blocks) {
    this.#blocks = blocks;
  }

  /** Sets a block to fixed text, or to a function that is asked before each turn. Up to 8,000 characters are shown. */
  set(name: string, content: string | (() => unknown)): void {
    if (typeof name !== "string" || !name || name.startsWith("this.")) {
      throw new LacunaError("invalid", 'A context block needs a name, and one that does not start with "this.".');
    }
    const { cell, inMethod } = currentFrame();
    const call = typeof content === "function" && cell && !inMethod ? currentCall() : undefined;
    this.#blocks.set(name, content, call?.signal);
    call?.log.emit({ type: "note", text: notes.computedBlock(name) });
  }

  /** A block's current text. */
  async get(name: string): Promise<string | undefined> {
    return this.#blocks.read(name) as string | undefined;
  }

  delete(name: string): boolean {
    return this.#blocks.delete(name);
  }

  names(): string[] {
    return this.#blocks.names();
  }
}
