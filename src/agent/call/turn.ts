import { setImmediate as nextTask } from "node:timers/promises";
import type { EventOf } from "../../log/events.ts";
import { type Delta, type ModelReply, OverflowError, UnavailableError } from "../../models/model.ts";
import { LacunaError } from "../../values/errors.ts";
import { sha256 } from "../../values/fingerprint.ts";
import { follow, untilAborted } from "../../values/signal.ts";
import type { Call } from "./call.ts";
import { compact, isNearWindow } from "./compact.ts";
import { request } from "./request.ts";
import { refreshState } from "./state.ts";

const mostOverflows = 3;

/** Shows the model its news and gets its reply. A user's message starts the turn again, with that message in it. */
export async function takeTurn(call: Call, onDelta: (delta: Delta) => void): Promise<ModelReply> {
  const { inbox, limiter, log } = call;
  let overflow: OverflowError | undefined;
  for (let overflows = 0; ; ) {
    // A model that answers at once would otherwise starve timers, and with them signals and jobs.
    await nextTask();
    limiter.check();
    const turn = new AbortController();
    const stops = [follow(call.signal, turn)];
    try {
      keepPrefix(call);
      if (!call.task.oneShot) await refreshState(call.place.fields, call.typing, log, call.signal);
      inbox.clear();
      stops.push(inbox.watch(() => inbox.has("message") && turn.abort()));
      if (overflow || isNearWindow(log.history, call.contextTokens)) {
        if (!(await compact(call, turn.signal, overflows)) && overflow) throw tooLarge(call, overflow);
        // A turn that starts again, for another model or a message, has no more to cut.
        overflow = undefined;
      }
      call.jobs.report();
      inbox.clear();
      const reply = await request(call, turn.signal, { onDelta });
      if (reply.finish === "filter")
        throw new LacunaError("provider", `${call.name}: ${call.model.id} refused to answer.`);
      return reply;
    } catch (error) {
      call.signal.throwIfAborted();
      if (turn.signal.aborted) onDelta({ type: "reset", reason: "A message arrived." });
      else if (error instanceof UnavailableError) await fallBack(call, error, onDelta);
      else if (error instanceof OverflowError && ++overflows <= mostOverflows) overflow = error;
      else throw error;
    } finally {
      for (const stop of stops) stop();
    }
  }
}

async function fallBack(call: Call, error: UnavailableError, onDelta: (delta: Delta) => void): Promise<void> {
  const from = call.model.id;
  await untilAborted(call.models.fallBack(error), call.signal);
  onDelta({ type: "reset", reason: error.message });
  call.log.emit({ type: "fallback", from, to: call.model.id, reason: error.message });
}

/** What a provider has signed holds only for that model, account and tools. A new prefix drops it from the history. */
function keepPrefix({ log, models }: Pick<Call, "log" | "models">): void {
  const { system, acts, ...was } = log.history.prefix as EventOf<"prefix">;
  const tools = models.settings.hostedTools?.filter((tool) => models.model.hosts(tool)) ?? [];
  // A tool's arguments may hold a key.
  const named = tools.map((tool) =>
    typeof tool === "string" ? tool : `${tool.id} ${sha256(JSON.stringify(tool.args ?? {}))}`,
  );
  const [model, position, hostedTools] = [models.model.id, models.position, named.join(", ")];
  if (was.model === model && (was.position ?? 0) === position && (was.hostedTools ?? "") === hostedTools) return;
  log.emit({
    type: "prefix",
    system,
    model,
    acts,
    ...(position > 0 && { position }),
    ...(hostedTools && { hostedTools }),
  });
}

function tooLarge({ name, task, model }: Pick<Call, "name" | "task" | "model">, cause: OverflowError): LacunaError {
  const remedy = task.kind === "predict" ? "Use act, which shows only previews" : "Shorten the class's docs and state";
  return new LacunaError(
    "limit",
    `${name} does not fit the context window of ${model.id}. ${remedy}, or use a larger model.\n${cause.message}`,
    { cause },
  );
}
