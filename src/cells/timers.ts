import * as timers from "node:timers";
import type { Loose } from "./loose.ts";

type Callback = (...args: unknown[]) => unknown;

/** Runs the callbacks of one cell. */
export interface TimerOwner {
  /** Never throws. */
  callBack(callback: () => unknown): void;
  readonly loose: Loose | undefined;
}

interface Pending {
  owner: TimerOwner;
  clear(): void;
  /** It only settles a promise. */
  wakes: boolean;
}

function isResolver(callback: Callback): boolean {
  return callback.name === "" && /\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(callback));
}

/** The timers of one call's cells. */
export class Timers {
  readonly #pending = new Map<unknown, Pending>();
  readonly #owner: () => TimerOwner;

  constructor(owner: () => TimerOwner) {
    this.#owner = owner;
  }

  globals(): Record<string, unknown> {
    const clear = (handle: unknown): void => this.#clear(handle);
    return {
      setTimeout: (callback: Callback, ms?: number, ...args: unknown[]): object =>
        this.#start(callback, args, true, (fire) => timers.setTimeout(fire, ms), timers.clearTimeout),
      setInterval: (callback: Callback, ms?: number, ...args: unknown[]): object =>
        this.#start(callback, args, false, (fire) => timers.setInterval(fire, ms), timers.clearInterval),
      setImmediate: (callback: Callback, ...args: unknown[]): object =>
        this.#start(callback, args, true, (fire) => timers.setImmediate(fire), timers.clearImmediate),
      queueMicrotask: (callback: Callback): void => {
        const owner = this.#owner();
        const { loose } = owner;
        const task = (): void => {
          loose?.remove(task);
          owner.callBack(callback);
        };
        loose?.add(task, "queueMicrotask(…)");
        queueMicrotask(task);
      },
      clearTimeout: clear,
      clearInterval: clear,
      clearImmediate: clear,
    };
  }

  /** Clears a stopped cell's timers. Its sleeps still end, so that whoever awaits its work hears of the stop. */
  stop(owner: TimerOwner): void {
    for (const [handle, pending] of this.#pending) if (pending.owner === owner && !pending.wakes) this.#clear(handle);
  }

  close(): void {
    for (const handle of this.#pending.keys()) this.#clear(handle);
  }

  #start<T>(
    callback: Callback,
    args: unknown[],
    once: boolean,
    set: (fire: () => void) => T,
    unset: (handle: T) => void,
  ): T {
    if (typeof callback !== "function") {
      throw new TypeError("A timer takes a function. To wait: await new Promise((resolve) => setTimeout(resolve, ms))");
    }
    const owner = this.#owner();
    const wakes = once && isResolver(callback);
    const loose = wakes ? undefined : owner.loose;
    const handle = set(() => {
      if (once) this.#clear(handle);
      if (wakes) callback(...args);
      else owner.callBack(() => callback(...args));
    });
    const clear = (): void => {
      unset(handle);
      loose?.remove(handle as object);
    };
    this.#pending.set(handle, { owner, wakes, clear });
    loose?.add(handle as object, once ? "a timer" : "setInterval(…), which ends only with clearInterval");
    return handle;
  }

  #clear(handle: unknown): void {
    this.#pending.get(handle)?.clear();
    this.#pending.delete(handle);
  }
}
