// The agents that hold one memory: which of them is calling, what their calls have seen, and when all are idle.
import { currentCall, type Host, outsideCall } from "../agent/extend.ts";
import type { AgentEvent } from "../log/events.ts";

interface Hooks {
  /** Seconds after the last call. */
  idleAfter: number | false;
  onIdle(host: Host, signal: AbortSignal): Promise<void>;
}

export class Agents {
  readonly #hooks: Hooks;
  readonly #hosts = new WeakMap<object, Host>();
  /** For each running call that has had a turn, the ids of the records that its own code has handled. */
  readonly #calls = new Map<string, Set<string>>();
  #attached = 0;
  #latest: Host | undefined;
  #timer: NodeJS.Timeout | undefined;
  #background: AbortController | undefined;

  constructor(hooks: Hooks) {
    this.#hooks = hooks;
  }

  /** The calling agent or, from outside its calls, the one that last used the memory. */
  get host(): Host | undefined {
    const agent = currentCall()?.agent;
    return (agent && this.#hosts.get(agent)) ?? this.#latest;
  }

  add(host: Host): void {
    this.#hosts.set(host.agent, host);
    this.#latest = host;
    this.#attached++;
  }

  /** Whether it was the last. */
  remove(host: Host): boolean {
    this.#hosts.delete(host.agent);
    if (this.#latest === host) {
      this.#latest = undefined;
      this.interrupt();
    }
    return --this.#attached === 0;
  }

  /** Returns what the call has handled. Reflection's own questions take no such turns, so they never interrupt it. */
  turn(host: Host, callId: string): ReadonlySet<string> {
    this.interrupt();
    this.#latest = host;
    if (!this.#calls.has(callId)) this.#calls.set(callId, new Set());
    return this.#calls.get(callId) as Set<string>;
  }

  handled(id: string): void {
    const call = currentCall();
    if (call) this.#calls.get(call.id)?.add(id);
  }

  observe(host: Host, event: AgentEvent): void {
    if (event.type !== "call.end" || !this.#calls.delete(event.callId) || this.#calls.size > 0) return;
    const { idleAfter, onIdle } = this.#hooks;
    if (idleAfter === false) return;
    const start = (): void => {
      this.#background = new AbortController();
      void onIdle(host, this.#background.signal);
    };
    this.#latest = host;
    this.#timer = outsideCall(() => setTimeout(start, Math.min(idleAfter * 1000, 2 ** 31 - 1)).unref());
  }

  interrupt(): void {
    clearTimeout(this.#timer);
    this.#background?.abort();
    this.#background = undefined;
  }
}

/** The agent method that the running code is part of. */
export function callerName(): string | undefined {
  const call = currentCall();
  return call && `${call.owner}.${call.method}`;
}
