import { AsyncVariable } from "../control/frame.ts";
import type { Call } from "./call.ts";

/** The call that started the running code, even if that has ended since. */
export const enclosingCall = new AsyncVariable<Call>();

/** The call that the running code is part of, unless that has ended. */
export function currentCall(): Call | undefined {
  const call = enclosingCall.value;
  return call?.log.isClosed ? undefined : call;
}
