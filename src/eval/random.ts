import { createHash } from "node:crypto";

/**
 * The same numbers for the same seed, on every machine. It is Marsaglia's 32-bit xorshift, with the output mixed.
 * Generated tasks and samples in saved runs depend on this exact sequence, which no library gives.
 */
export class Random {
  #state: number;

  constructor(seed: string | number) {
    this.#state = createHash("sha256").update(String(seed)).digest().readInt32LE() || 1;
  }

  /** From 0 to below 1. */
  next(): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (Math.imul(this.#state ^ (this.#state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  }

  /** Both ends are included. */
  int(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  ints(count: number, low: number, high: number): number[] {
    return Array.from({ length: count }, () => this.int(low, high));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.next() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }

  /** A word that can be spoken, and not guessed. */
  word(): string {
    return Array.from({ length: 4 }, () => this.pick([..."bdfgklmnprstvz"]) + this.pick([..."aeiou"])).join("");
  }
}
