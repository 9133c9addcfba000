interface Block {
  /** Fixed text, or a function that gives it. */
  content: unknown;
  /** Fires when the function can no longer run, since the call whose cell wrote it has ended. */
  expiry?: AbortSignal | undefined;
}

/** An agent's context blocks, by name. */
export class Blocks {
  readonly #blocks = new Map<string, Block>();

  set(name: string, content: unknown, expiry?: AbortSignal): void {
    this.#blocks.set(name, { content, expiry });
  }

  delete(name: string): boolean {
    return this.#blocks.delete(name);
  }

  names(): string[] {
    for (const [name, { expiry }] of this.#blocks) if (expiry?.aborted) this.#blocks.delete(name);
    return [...this.#blocks.keys()];
  }

  expiringWith(signal: AbortSignal): string[] {
    return [...this.#blocks].flatMap(([name, { expiry }]) => (expiry === signal ? name : []));
  }

  read(name: string): unknown {
    const { content, expiry } = this.#blocks.get(name) ?? {};
    if (expiry?.aborted) return undefined;
    return typeof content === "function" ? content() : content;
  }

  /** The blocks of fixed text, which are the ones that a store keeps. */
  fixed(): Record<string, string> {
    const blocks = [...this.#blocks].map(([name, { content }]) => [name, content]);
    return Object.fromEntries(blocks.filter(([, content]) => typeof content === "string"));
  }

  /**
   * Takes in a stored copy of the fixed blocks. `earlier` is the copy that was last in step with the store: a block that
   * is unchanged since then and missing from `saved` was deleted by another process. Other blocks are kept.
   */
  restore(saved: Record<string, string>, earlier: Record<string, string>): void {
    for (const [name, content] of Object.entries(earlier)) {
      if (this.#blocks.get(name)?.content === content) this.#blocks.delete(name);
    }
    for (const [name, content] of Object.entries(saved)) {
      if (typeof this.#blocks.get(name)?.content !== "function") this.set(name, content);
    }
  }
}
