// Events as Node has them: with no tree of targets, and so with no capturing or bubbling.
import { typeError } from "./define.ts";

type Callback = ((event: Event) => unknown) | { handleEvent?(event: Event): unknown };

interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  signal?: EventTarget & { aborted: boolean };
}

interface Listener {
  type: string;
  callback: Callback;
  capture: boolean;
  once: boolean;
}

interface Dispatch {
  target: EventTarget | null;
  isRunning: boolean;
  skipsOtherListeners: boolean;
}

let report: (error: unknown) => void;
let dispatchOf: (event: Event) => Dispatch;

export function reportListenerErrorsTo(receiver: (error: unknown) => void): void {
  report = receiver;
}

export class Event {
  readonly #type: string;
  readonly #init: { bubbles?: unknown; cancelable?: unknown; composed?: unknown };
  readonly #timeStamp = performance.now();
  readonly #dispatch: Dispatch = { target: null, isRunning: false, skipsOtherListeners: false };
  #defaultPrevented = false;
  #cancelBubble = false;

  static {
    dispatchOf = (event) => event.#dispatch;
    Object.assign(Event, { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 });
  }

  constructor(...args: [type: unknown, init?: object]) {
    if (args.length < 1) throw typeError("ERR_MISSING_ARGS", "An Event takes its type.");
    this.#type = `${args[0]}`;
    this.#init = { ...args[1] };
  }

  get type(): string {
    return this.#type;
  }

  get bubbles(): boolean {
    return Boolean(this.#init.bubbles);
  }

  get cancelable(): boolean {
    return Boolean(this.#init.cancelable);
  }

  get composed(): boolean {
    return Boolean(this.#init.composed);
  }

  get timeStamp(): number {
    return this.#timeStamp;
  }

  get defaultPrevented(): boolean {
    return this.#defaultPrevented;
  }

  get cancelBubble(): boolean {
    return this.#cancelBubble;
  }

  get target(): EventTarget | null {
    return this.#dispatch.target;
  }

  get currentTarget(): EventTarget | null {
    return this.#dispatch.isRunning ? this.#dispatch.target : null;
  }

  get eventPhase(): number {
    return this.#dispatch.isRunning ? 2 : 0;
  }

  composedPath(): EventTarget[] {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  preventDefault(): void {
    this.#defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {
    this.#cancelBubble = true;
  }

  stopImmediatePropagation(): void {
    this.#dispatch.skipsOtherListeners = true;
  }
}

const captures = (options?: ListenerOptions | boolean): boolean =>
  typeof options === "boolean" ? options : Boolean(options?.capture);

export class EventTarget {
  readonly #listeners = new Set<Listener>();

  addEventListener(type: unknown, callback: Callback | null, options?: ListenerOptions | boolean): void {
    if (callback === null || callback === undefined) return;
    if (Object(callback) !== callback) throw typeError("ERR_INVALID_ARG_TYPE", "A listener must be a function.");
    const { once, signal } = typeof options === "object" ? (options ?? {}) : ({} as ListenerOptions);
    if (signal?.aborted || this.#find(type, callback, options)) return;
    const listener = { type: `${type}`, callback, capture: captures(options), once: Boolean(once) };
    this.#listeners.add(listener);
    signal?.addEventListener("abort", () => this.#listeners.delete(listener), { once: true });
  }

  removeEventListener(type: unknown, callback: Callback | null, options?: ListenerOptions | boolean): void {
    const listener = this.#find(type, callback, options);
    if (listener) this.#listeners.delete(listener);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw typeError("ERR_INVALID_ARG_TYPE", "dispatchEvent takes an Event.");
    const dispatch = dispatchOf(event);
    if (dispatch.isRunning) throw new Error(`The event "${event.type}" is already being dispatched`);
    Object.assign(dispatch, { target: this, isRunning: true });
    for (const listener of [...this.#listeners]) {
      if (dispatch.skipsOtherListeners) break;
      if (listener.type === event.type && this.#listeners.has(listener)) this.#notify(listener, event);
    }
    dispatch.isRunning = false;
    return !event.defaultPrevented;
  }

  #find(type: unknown, callback: Callback | null, options?: ListenerOptions | boolean): Listener | undefined {
    return [...this.#listeners].find(
      (known) => known.type === `${type}` && known.callback === callback && known.capture === captures(options),
    );
  }

  #notify(listener: Listener, event: Event): void {
    const { callback, once } = listener;
    if (once) this.#listeners.delete(listener);
    try {
      const result = typeof callback === "function" ? callback.call(this, event) : callback.handleEvent?.(event);
      if (result instanceof Promise) result.catch(report);
    } catch (error) {
      report(error);
    }
  }
}
