import { after, follow } from "../values/signal.ts";
import { StreamFault } from "./stream.ts";

/** A stream that was given up because nothing came. */
export class Stalled extends StreamFault {}

/** Aborts one attempt's signal when its server has been silent for too long. */
export class SilenceWatch {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #seconds: number;
  readonly #unfollow: () => void;
  #heardAt = 0;
  #cancel: (() => void) | undefined;

  constructor(signal: AbortSignal, seconds: number) {
    this.#seconds = seconds;
    this.#unfollow = follow(signal, this.#controller);
  }

  /** Starts the clock, or sets it back. */
  readonly heard = (): void => {
    this.#heardAt = performance.now();
    if (!this.signal.aborted) this.#cancel ??= after(this.#seconds * 1000, this.#check);
  };

  close(): void {
    this.#cancel?.();
    this.#cancel = () => {};
    this.#unfollow();
  }

  readonly #check = (): void => {
    const left = this.#heardAt + this.#seconds * 1000 - performance.now();
    if (left > 0) this.#cancel = after(left, this.#check);
    else this.#controller.abort(new Stalled(`The server was silent for ${this.#seconds} s.`));
  };
}
