const watchers = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls `listener` when the signal fires, or at once if it has. A signal gets one real listener however many watch it. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal || signal.aborted) {
    if (signal) listener();
    return () => {};
  }
  const listeners = watchers.get(signal) ?? new Set();
  if (listeners.size === 0) {
    watchers.set(signal, listeners);
    signal.addEventListener("abort", fire);
  }
  listeners.add(listener);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) signal.removeEventListener("abort", fire);
  };
}

/** Aborts `controller` with the signal. The listener holds nothing else, which matters where it is never removed. */
export function follow(signal: AbortSignal, controller: AbortController): () => void {
  return onAbort(signal, () => controller.abort(signal.reason));
}

function fire(event: Event): void {
  const signal = event.target as AbortSignal;
  signal.removeEventListener("abort", fire);
  for (const listener of [...(watchers.get(signal) ?? [])]) listener();
  watchers.delete(signal);
}

/** Stops waiting when the signal fires, even if the work ignores it. */
export function untilAborted<T>(work: T | PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const off = onAbort(signal, () => reject(signal?.reason));
    Promise.resolve(work).finally(off).then(resolve, reject);
  });
}

/** For `fetch`, which leaves its listener on a signal until a garbage collection, and so must never see the caller's. */
export async function abortable<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const own = new AbortController();
  const off = follow(signal, own);
  try {
    return await untilAborted(work(own.signal), signal);
  } finally {
    off();
  }
}

/** Node fires a longer timer at once. */
const longestTimer = 2 ** 31 - 1;

/** `setTimeout` for any length of time, `Infinity` included. Gives a function that cancels it. */
export function after(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    timer = left > longestTimer ? setTimeout(wait, longestTimer, left - longestTimer) : setTimeout(action, left);
  };
  wait(Math.max(ms, 0));
  return () => clearTimeout(timer);
}

/** Waits for work to settle, but no longer than `ms`. */
export function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = after(ms, resolve);
    const done = (): void => resolve(cancel());
    work.then(done, done);
  });
}
