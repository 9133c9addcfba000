import type { Delta, ModelReply } from "../../models/model.ts";
import { readAnswer } from "../../prompt/reply.ts";
import { notes } from "../../prompt/wording.ts";
import { untilAborted } from "../../values/signal.ts";
import type { Call } from "./call.ts";
import type { CallLog } from "./log.ts";
import type { Resumed } from "./opening.ts";
import { checkResult, type Expected, type Result } from "./result.ts";
import { takeTurn } from "./turn.ts";
import { UnusableReplies } from "./unusable.ts";

/** Asks for the result in one structured request, and again while the answer is not valid. */
export async function predict(call: Call, resumed: Resumed | undefined): Promise<Result> {
  const { inbox, log } = call;
  // A call that was cut off while its answer was checked ends with the model's own words, and a request cannot.
  if (resumed && log.history.steps.at(-1)?.messages.at(-1)?.role === "assistant") {
    log.emit({ type: "note", text: notes.resumed(resumed.failure, [], []) });
  }
  const unusable = new UnusableReplies(call);
  for (;;) {
    const reply = await takeTurn(call, await streamer(log));
    for (const id of [...log.history.openCells.keys()]) {
      log.emit({ type: "cell.end", id, status: "refused", output: notes.noCells });
    }
    const result = await untilAborted(resultIn(reply, call.plan), call.signal);
    if (typeof result !== "string" && !inbox.has("message")) {
      inbox.close();
      return result;
    }
    if (typeof result === "string") unusable.add(result);
    log.stream({ type: "reset", reason: typeof result === "string" ? result : "A message arrived." });
    log.emit({ type: "note", text: typeof result === "string" ? notes.answerAgain(result) : notes.answerAnew });
  }
}

async function resultIn(reply: ModelReply, expected: Expected): Promise<Result | string> {
  if (reply.finish === "length") return "It hit the output limit.";
  const candidates = await readAnswer(reply.parts);
  // A model may leave out the wrapper, and a result may itself have a member named `value`.
  if (candidates.length > 1 && !(await expected.task.result.decode(candidates[0])).ok) {
    const whole = await expected.task.result.decode(candidates[1]);
    if (whole.ok && Object.hasOwn(Object(whole.value), "value")) return checkResult(expected, candidates[1], "json");
  }
  return candidates.length > 0 ? checkResult(expected, candidates[0], "json") : "It is not JSON.";
}

/** Streams the text, and the value as far as it has come. */
async function streamer(log: CallLog): Promise<(delta: Delta) => void> {
  if (!log.hasListeners) return () => {};
  const { parse } = await import("partial-json");
  let text = "";
  let parsedAt = 0;
  return (delta) => {
    log.stream(delta);
    if (delta.type === "reset") [text, parsedAt] = ["", 0];
    if (delta.type !== "text") return;
    text += delta.text;
    // Parsing on every delta would take quadratic time over a long answer.
    if (text.length < parsedAt * 1.01) return;
    parsedAt = text.length;
    let value: unknown;
    try {
      value = parse(text.slice(text.indexOf("{"))).value;
    } catch {
      return;
    }
    if (value !== undefined) log.stream({ type: "partial", value });
  };
}
