import { after } from "../../values/signal.ts";

/** Counts a call's seconds, and says when they are up. */
export class Clock {
  readonly #limit: number;
  readonly #onLimit: () => void;
  #used = 0;
  #since: number | undefined;
  #pauses = 1;
  #cancel = (): void => {};

  /** The clock stands still until `start`. */
  constructor(limit: number, onLimit: () => void) {
    this.#limit = limit;
    this.#onLimit = onLimit;
  }

  get seconds(): number {
    return this.#used + (this.#since === undefined ? 0 : (performance.now() - this.#since) / 1000);
  }

  get paused(): boolean {
    return this.#pauses > 0;
  }

  start(used: number): void {
    this.#used = used;
    this.resume();
  }

  pause(): void {
    this.#used = this.seconds;
    this.#since = undefined;
    this.#pauses++;
    this.#cancel();
  }

  resume(): void {
    if (--this.#pauses > 0) return;
    this.#since = performance.now();
    this.#cancel = after((this.#limit - this.#used) * 1000, this.#onLimit);
  }
}
