import { LacunaError } from "../values/errors.ts";
import type { Plan } from "./call/call.ts";
import { type CallInfo, infoOf } from "./call/info.ts";
import type { Listener } from "./control/listeners.ts";
import type { Middleware } from "./control/middleware.ts";

/** What is added to one call. The calls beneath it do not inherit this, and get their own. */
export interface Instrumentation {
  /** Goes around the agent's own middleware. */
  outer?: Middleware;
  /** Goes inside the agent's own middleware, and so sees only what that lets through. */
  inner?: Middleware;
  onEvent?: Listener;
}

type Instrumenter = (call: CallInfo) => Instrumentation | undefined | Promise<Instrumentation | undefined>;

const instrumenters = new Set<Instrumenter>();

/**
 * Adds middleware and a listener to every call in the process from now on, and gives a function that undoes this.
 * @example
 * instrument(({ method }) => ({ onEvent: (event) => event.type === "call.end" && record(method, event.usage) }));
 */
export function instrument(instrumenter: Instrumenter): () => void {
  if (typeof instrumenter !== "function") throw new LacunaError("invalid", "instrument takes a function of the call.");
  instrumenters.add(instrumenter);
  return () => void instrumenters.delete(instrumenter);
}

export async function instrumented(plan: Plan): Promise<Plan> {
  let { middleware, ownListeners } = plan;
  for (const instrumenter of instrumenters) {
    const { outer, inner, onEvent } = (await instrumenter(infoOf(plan))) ?? {};
    middleware = [outer ?? [], middleware, inner ?? []].flat();
    if (onEvent) ownListeners = [...ownListeners, onEvent];
  }
  return { ...plan, middleware, ownListeners };
}
