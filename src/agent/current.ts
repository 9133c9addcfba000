import type { Agent } from "./agent.ts";
import { currentCall as runningCall } from "./call/enclosing.ts";
import { type CallInfo, infoOf } from "./call/info.ts";
import { currentFrame } from "./control/frame.ts";

interface CurrentCall extends CallInfo {
  readonly agent: Agent;
  /** The `callId` of its events. */
  readonly id: string;
  /** Fires when the running code should stop: its cell, job or call has been ended. */
  readonly signal: AbortSignal;
}

/** The call that the running code is part of, or undefined outside a call and once it has ended. */
export function currentCall(): CurrentCall | undefined {
  const call = runningCall();
  if (!call) return undefined;
  const info = infoOf(call.plan);
  return { ...info, agent: info.agent as Agent, id: call.id, signal: currentFrame().signal ?? call.signal };
}
