// `AsyncLocalStorage` for QuickJS, which has no hooks for it. Contexts follow `then` and timers by wrapping their
// callbacks, and `await` through what the transform puts around it.
type Context = ReadonlyMap<object, unknown>;

const empty: Context = new Map();
let current = empty;

function within<T>(context: Context, work: () => T): T {
  const outer = current;
  current = context;
  try {
    return work();
  } finally {
    current = outer;
  }
}

export class AsyncLocalStorage<T> {
  getStore(): T | undefined {
    return current.get(this) as T | undefined;
  }

  run<R, Args extends unknown[]>(store: T, work: (...args: Args) => R, ...args: Args): R {
    return within(new Map(current).set(this, store), () => work(...args));
  }
}

export function bind<Args extends unknown[], R>(callback: (...args: Args) => R): (...args: Args) => R {
  const context = current;
  return (...args) => within(context, () => callback(...args));
}

/** Ends the context that the last `await` resumed in. */
export function leaveContext(): void {
  current = empty;
}

const { then } = Promise.prototype;
const bound = (callback: unknown): never =>
  (typeof callback === "function" ? bind(callback as never) : callback) as never;

// biome-ignore lint/suspicious/noThenProperty: this wraps the language's own.
Promise.prototype.then = function (this: Promise<unknown>, done: unknown, failed: unknown) {
  return then.call(this, bound(done), bound(failed));
} as typeof then;

/** A promise's callbacks run in order, so this one restores the context just before the `await` that follows resumes. */
export function awaiting(value: unknown): Promise<unknown> {
  const context = current;
  const restore = (): void => {
    current = context;
  };
  const promise = Promise.resolve(value);
  void then.call(promise, restore, restore);
  return promise;
}

export function iterating(iterable: unknown): AsyncIterable<unknown> {
  async function* delegate(): AsyncGenerator<unknown> {
    yield* iterable as AsyncIterable<unknown>;
  }
  const own = (iterable as Partial<AsyncIterable<unknown>> | undefined)?.[Symbol.asyncIterator];
  const iterator = own ? own.call(iterable) : delegate();
  const next = (): unknown => awaiting(iterator.next());
  const end = (): unknown => awaiting(iterator.return?.() ?? { done: true });
  return { [Symbol.asyncIterator]: () => ({ next, return: end }) as AsyncIterator<unknown> };
}
