import { notes } from "../../prompt/wording.ts";
import type { Call } from "./call.ts";

/** Results that come within this long of the first arrive with it. */
const gatherMs = 1000;
const longestGatherMs = 30_000;

/** Waits, at no cost, until there is news for the model. `earlierSleeps` counts those in a row before this one. */
export async function sleep(
  { inbox, jobs, log }: Pick<Call, "inbox" | "jobs" | "log">,
  earlierSleeps: number,
): Promise<void> {
  if (!(await inbox.untilHeartbeat(() => inbox.has()))) {
    log.emit({ type: "note", text: notes.heartbeat(jobs.describeRunning()) });
    return;
  }
  inbox.resetHeartbeat();
  const urgent = (): boolean => inbox.has("message") || !jobs.anyRunning;
  // A model that keeps sleeping through a stream's reports is woken for them less and less often.
  const reportMs = Math.min(gatherMs * 2 ** earlierSleeps, longestGatherMs);
  await inbox.until(() => urgent() || inbox.has("result"), reportMs);
  if (inbox.has("result")) await inbox.until(urgent, gatherMs);
}
