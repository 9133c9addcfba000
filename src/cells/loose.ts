import { setImmediate } from "node:timers";
import { types } from "node:util";

/** Work that a cell has started and not awaited. */
export interface LooseWork {
  /** The code that started it, or that it waits at. */
  names: string[];
  /** Resolves when none is left. */
  done: Promise<void>;
}

const mostNames = 5;

export const nextTask = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Whether it may start only when it is awaited, as a database query does. One with a status, such as a job, has begun. */
export function isLazy(value: object): boolean {
  return "then" in value && typeof value.then === "function" && !("status" in value);
}

/** The promises of one cell that may not have settled, and its timers. */
export class Loose {
  readonly #report: (error: unknown) => void;
  /** A handler would hide that a rejection is unhandled, so these get none until `finish` has to know their state. */
  #unwatched: [promise: WeakRef<Promise<unknown>>, name: string][] = [];
  #sweepAt = 1024;
  readonly #pending = new Map<object, string>();
  readonly #excused = new WeakSet<object>();
  /** Promises that an `await` has, so that their failure is no news. */
  readonly #awaited = new WeakSet<object>();
  #onEmpty: (() => void) | undefined;

  constructor(report: (error: unknown) => void) {
    this.#report = report;
  }

  /** Whether it has any work, without the wait that `names` needs. */
  get mayHaveWork(): boolean {
    return this.#pending.size > 0 || this.#unwatched.length > 0;
  }

  /** Notes a promise that nothing may ever await. */
  note(promise: Promise<unknown>, name: string): void {
    if (this.#unwatched.push([new WeakRef(promise), name]) < this.#sweepAt) return;
    this.#unwatched = this.#unwatched.filter(([held]) => held.deref());
    this.#sweepAt = Math.max(1024, 2 * this.#unwatched.length);
  }

  /** Follows what a function awaits, and gives the promise to await in its place. */
  awaiting(value: unknown, name: string, onResume: () => void): Promise<unknown> {
    const promise = Promise.resolve(value);
    const wait = {};
    const end = (): void => this.remove(wait);
    this.#awaited.add(promise);
    this.add(wait, name);
    void promise.then(() => {
      end();
      onResume();
    }, end);
    return promise;
  }

  /** Follows what `then` gave. Nothing else holds that yet, so another promise can stand in for it, and fail unhandled. */
  chained(promise: Promise<unknown>, name: string): Promise<unknown> {
    const next = promise.finally(() => this.remove(next));
    this.add(next, name);
    return next;
  }

  add(work: object, name: string): void {
    this.#pending.set(work, name);
  }

  remove(work: object): void {
    if (this.#pending.delete(work) && this.#pending.size === 0) this.#onEmpty?.();
  }

  /** Leaves out a timer or a promise that is no work by itself. */
  excuse(work: object): void {
    if (types.isPromise(work)) this.#excused.add(work);
    this.remove(work);
  }

  /** The names of what is known to be under way. */
  known(): string[] {
    const names = new Set<string>();
    for (const name of this.#pending.values()) if (names.add(name).size === mostNames) break;
    return [...names];
  }

  /** The names of all that is under way. Call it a task after the cell's code has run, when failures have been reported. */
  async names(): Promise<string[]> {
    let isNews = false;
    for (const [held, name] of this.#unwatched.splice(0)) {
      const promise = held.deref();
      if (!promise || this.#excused.has(promise) || this.#pending.has(promise)) continue;
      const end = (): void => this.remove(promise);
      this.add(promise, name);
      void promise.then(end, (error: unknown) => {
        if (isNews && !this.#awaited.has(promise)) this.#report(error);
        end();
      });
    }
    // Those that have settled are heard of first.
    await undefined;
    isNews = true;
    return this.known();
  }

  async done(): Promise<void> {
    do {
      if (this.#pending.size > 0) {
        await new Promise<void>((resolve) => {
          this.#onEmpty = resolve;
        });
      }
      await nextTask();
    } while ((await this.names()).length > 0);
  }

  clear(): void {
    this.#unwatched = [];
    this.#pending.clear();
    this.#onEmpty?.();
  }
}
