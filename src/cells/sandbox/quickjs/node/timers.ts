// Timers for QuickJS. Nothing runs by itself: the worker asks for one task at a time, and the host wakes it for the next.
import { bind } from "./async_hooks.ts";

/** Node runs a timer with any other delay after a millisecond. */
const longestMs = 2 ** 31 - 1;

let lastId = 0;

class Timeout {
  readonly #id = ++lastId;

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }
}

interface Task {
  run(): void;
  due: number;
  /** The delay of a timer that repeats. */
  everyMs: number | undefined;
}

const immediates = new Map<Timeout, () => void>();
const timers = new Map<Timeout, Task>();
/** Whether the last task was an immediate. They take turns with timers, so that neither starves the other. */
let wasImmediate = false;

function schedule(callback: () => void, ms: unknown, repeats: boolean): Timeout {
  const delay = Number(ms) >= 1 && Number(ms) <= longestMs ? Number(ms) : 1;
  const handle = new Timeout();
  timers.set(handle, { run: bind(callback), due: performance.now() + delay, everyMs: repeats ? delay : undefined });
  return handle;
}

export const setTimeout = (callback: () => void, ms?: number): Timeout => schedule(callback, ms, false);
export const setInterval = (callback: () => void, ms?: number): Timeout => schedule(callback, ms, true);
export const clearTimeout = (handle: Timeout): void => void timers.delete(handle);
export const clearInterval = clearTimeout;
export const clearImmediate = (handle: Timeout): void => void immediates.delete(handle);

export function setImmediate(callback: () => void): Timeout {
  const handle = new Timeout();
  immediates.set(handle, bind(callback));
  return handle;
}

/** Runs one task that is due and gives -1, or gives the milliseconds until the next. */
export function runTimer(): number {
  let first: [Timeout, Task] | undefined;
  for (const timer of timers) if (!first || timer[1].due < first[1].due) first = timer;
  const wait = first ? first[1].due - performance.now() : Infinity;
  const [immediate] = immediates;
  wasImmediate = immediate !== undefined && (wait > 0 || !wasImmediate);
  if (immediate && wasImmediate) {
    immediates.delete(immediate[0]);
    immediate[1]();
    return -1;
  }
  if (!first || wait > 0) return Math.ceil(wait);
  const [handle, task] = first;
  if (task.everyMs === undefined) timers.delete(handle);
  else task.due = performance.now() + task.everyMs;
  task.run();
  return -1;
}
