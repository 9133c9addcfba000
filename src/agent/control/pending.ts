/** Promises that must settle before their owner can end. */
export class Pending {
  readonly #promises = new Set<Promise<unknown>>();

  get isEmpty(): boolean {
    return this.#promises.size === 0;
  }

  /** Holds a promise until it settles, here and in `also`. Use the one that is returned in its place. */
  track<T>(promise: Promise<T>, also?: Pending): Promise<T> {
    const lists = also ? [this, also] : [this];
    const tracked = promise.finally(() => {
      for (const list of lists) list.#promises.delete(tracked);
    });
    for (const list of lists) list.#promises.add(tracked);
    return tracked;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#promises);
  }
}
