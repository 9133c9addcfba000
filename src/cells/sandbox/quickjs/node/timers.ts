// Timers for QuickJS. Nothing runs by itself: the worker asks for one task at a time, and the host wakes it for the next.
import { bind } from "./async_hooks.ts";

/** Node runs a timer with any other delay after a millisecond. */
const longestMs = 2 ** 31 - 1;

let lastId = 0;

class Timeout {
  readonly #id = ++lastId;
  #isHeld = true;

  ref(): this {
    this.#isHeld = true;
    return this;
  }

  unref(): this {
    this.#isHeld = false;
    return this;
  }

  hasRef(): boolean {
    return this.#isHeld;
  }

  refresh(): this {
    const task = timers.get(this);
    if (task) enqueue(task);
    return this;
  }

  close(): this {
    clearTimeout(this);
    return this;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }
}

interface Task {
  handle: Timeout;
  run(): void;
  delay: number;
  repeats: boolean;
  due: number;
}

const immediates = new Map<Timeout, () => void>();
const timers = new Map<Timeout, Task>();
/** A binary heap with the earliest first. What is no longer in `timers` is skipped when it comes up. */
const queue: Task[] = [];
/** Whether the last task was an immediate. They take turns with timers, so that neither starves the other. */
let wasImmediate = false;

function enqueue(from: Omit<Task, "due">): void {
  const task = { ...from, due: performance.now() + from.delay };
  timers.set(task.handle, task);
  let at = queue.length;
  for (let parent = (at - 1) >> 1; task.due < (queue[parent]?.due ?? 0); parent = (at - 1) >> 1) {
    queue[at] = queue[parent] as Task;
    at = parent;
  }
  queue[at] = task;
}

function dequeue(): void {
  const last = queue.pop() as Task;
  if (queue.length === 0) return;
  let at = 0;
  for (let child = 1; child < queue.length; child = 2 * at + 1) {
    if ((queue[child + 1]?.due ?? Infinity) < (queue[child] as Task).due) child++;
    if ((queue[child] as Task).due >= last.due) break;
    queue[at] = queue[child] as Task;
    at = child;
  }
  queue[at] = last;
}

function schedule(callback: () => void, ms: unknown, repeats: boolean): Timeout {
  const delay = Number(ms) >= 1 && Number(ms) <= longestMs ? Number(ms) : 1;
  const handle = new Timeout();
  enqueue({ handle, run: bind(callback), delay, repeats });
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
  while (queue[0] && timers.get(queue[0].handle) !== queue[0]) dequeue();
  const first = queue[0];
  const wait = first ? first.due - performance.now() : Infinity;
  const [immediate] = immediates;
  wasImmediate = immediate !== undefined && (wait > 0 || !wasImmediate);
  if (immediate && wasImmediate) {
    immediates.delete(immediate[0]);
    immediate[1]();
    return -1;
  }
  if (!first || wait > 0) return Math.ceil(wait);
  if (first.repeats) enqueue(first);
  else timers.delete(first.handle);
  first.run();
  return -1;
}
