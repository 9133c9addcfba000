import { defaultLimits, type Limits } from "../control/limits.ts";
import type { Plan } from "./call.ts";

/** A call as code outside the kernel sees it. */
export interface CallInfo {
  readonly agent: object;
  readonly kind: "act" | "predict";
  /** The name of the agent's class in the source, which survives minifying. */
  readonly className: string;
  /** The class that declares the method. */
  readonly owner: string;
  readonly method: string;
  /** The name of the session that it logs to. */
  readonly session: string;
  readonly limits: Readonly<Required<Limits>>;
  /** The modules that its cells may import. */
  readonly imports: readonly string[];
}

export function infoOf({ task, place, options }: Plan): CallInfo {
  const { agent, owner, method } = task.contract;
  return {
    agent: place.fields.agent,
    kind: task.kind,
    className: agent.name,
    owner,
    method,
    session: place.session.log.name,
    limits: { ...defaultLimits, ...options.limits },
    imports: [...(options.imports ?? [])],
  };
}
