import { typeError } from "./define.ts";
import { Event, EventTarget } from "./events.ts";

/** Only this file can make a signal. */
const permit = Symbol("permit");
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #aborted = false;
  #reason: unknown;
  #onabort: ((event: Event) => unknown) | null = null;
  readonly #callOnabort = (event: Event): unknown => this.#onabort?.(event);
  /** The signals that `any` made of this one. */
  readonly #followers: AbortSignal[] = [];

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      // A listener must find the followers aborted too, so all are marked before any is told.
      const marked: AbortSignal[] = [];
      const waiting = [signal];
      for (const next of waiting) {
        if (next.#aborted) continue;
        next.#aborted = true;
        next.#reason = reason;
        marked.push(next);
        waiting.push(...next.#followers.splice(0));
      }
      for (const next of marked) next.dispatchEvent(new Event("abort"));
    };
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(permit);
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: unknown): AbortSignal {
    if (typeof ms !== "number") throw typeError("ERR_INVALID_ARG_TYPE", "The delay must be a number.");
    if (ms >>> 0 !== ms) throw new RangeError(`The delay must be a whole number of milliseconds, not ${ms}.`);
    const signal = new AbortSignal(permit);
    const expire = (): void =>
      abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    globalThis.setTimeout(expire, ms).unref?.();
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const sources = [...signals];
    const first = sources.find((source) => source.#aborted);
    if (first) return AbortSignal.abort(first.#reason);
    const signal = new AbortSignal(permit);
    for (const source of sources) source.#followers.push(signal);
    return signal;
  }

  constructor(key: symbol) {
    if (key !== permit) throw typeError("ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
    super();
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): unknown {
    return this.#onabort;
  }

  set onabort(handler: unknown) {
    this.#onabort = typeof handler === "function" ? (handler as (event: Event) => unknown) : null;
    this.addEventListener("abort", this.#callOnabort);
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(permit);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }
}
