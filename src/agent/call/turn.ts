import { setImmediate as nextTask } from "node:timers/promises";
import { type Delta, type ModelReply, OverflowError } from "../../models/model.ts";
import { LacunaError } from "../../values/errors.ts";
import { follow } from "../../values/signal.ts";
import type { Call } from "./call.ts";
import { compact, isNearWindow } from "./compact.ts";
import { request } from "./request.ts";
import { refreshState } from "./state.ts";

const mostOverflows = 3;

/** Shows the model its news and gets its reply. A user's message starts the turn again, with that message in it. */
export async function takeTurn(call: Call, onDelta: (delta: Delta) => void): Promise<ModelReply> {
  const { inbox, limiter, log } = call;
  for (let overflows = 0; ; ) {
    // A model that answers at once would otherwise starve timers, and with them signals and jobs.
    await nextTask();
    limiter.check();
    const turn = new AbortController();
    const stops = [follow(call.signal, turn)];
    try {
      if (!call.task.oneShot) await refreshState(call.place.fields, call.typing, log, call.signal);
      inbox.clear();
      stops.push(inbox.watch(() => inbox.has("message") && turn.abort()));
      if (overflows > 0 || isNearWindow(log.history, call.contextTokens)) {
        if (!(await compact(call, turn.signal, overflows)) && overflows > 0) throw tooLarge(call);
      }
      call.jobs.report();
      inbox.clear();
      return await request(call, turn.signal, { onDelta });
    } catch (error) {
      call.signal.throwIfAborted();
      if (turn.signal.aborted) onDelta({ type: "reset", reason: "A message arrived." });
      else if (!(error instanceof OverflowError) || ++overflows > mostOverflows) throw error;
    } finally {
      for (const stop of stops) stop();
    }
  }
}

function tooLarge({ name, task, model }: Pick<Call, "name" | "task" | "model">): LacunaError {
  const remedy = task.kind === "predict" ? "Use act, which shows only previews" : "Shorten the class's docs and state";
  return new LacunaError(
    "limit",
    `${name} does not fit the context window of ${model.id}. ${remedy}, or use a larger model.`,
  );
}
