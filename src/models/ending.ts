// Why a reply ended. The AI SDK names the reasons that OpenAI documents, and calls every other server's own "other".
import { jsonEnd } from "../values/json-end.ts";
import type { ReplyPart } from "../values/message.ts";
import type { ModelReply } from "./model.ts";
import { type Finish, StreamFault } from "./stream.ts";

const outOfRoom = /length|max_.*tokens|token_limit|context_window|truncat|incomplete/i;
const filtered = /filter|safety|refus|sensitive|block|prohibit|recitation|guardrail|moderat|toxic|^LANGUAGE$/i;
const broken =
  /error|fail|abort|cancel|interrupt|time_?out|malformed|insufficient|overload|repetition|unexpected|too_many|missing|^OTHER$/i;

/** Whether a reply that ended with no reason is known to be all there. */
export type WholeCheck = (parts: readonly ReplyPart[], finish: Finish) => boolean;

/** Throws for a reply that the server did not finish, which is then asked for again. */
export function endingOf(parts: readonly ReplyPart[], finish: Finish, isWhole?: WholeCheck): ModelReply["finish"] {
  const { unified, raw } = finish.finishReason;
  if (unified === "length") return "length";
  if (unified === "content-filter") return "filter";
  const isPlain = unified === "stop" || unified === "tool-calls";
  if (!raw) {
    if (isPlain || (/^(other|error)$/.test(unified) && isWhole?.(parts, finish))) return "stop";
    throw new StreamFault("The reply was cut off.");
  }
  if (outOfRoom.test(raw)) return "length";
  if (filtered.test(raw)) return "filter";
  if (broken.test(raw) || (!isPlain && unified !== "other")) throw new StreamFault(`The reply ended with ${raw}.`);
  return "stop";
}

/** Prose can stop anywhere, but a call or a JSON answer shows its own end. */
export const endsInJson: WholeCheck = (parts) => {
  const last = parts.at(-1);
  const json = (last?.type === "call" ? last.input : last?.type === "text" ? last.text : "").trim();
  return json.startsWith("{") && jsonEnd(json, 0) === json.length;
};

const stated = /"finish_reason"\s*:\s*"[^"]/;

/**
 * Some Chat Completions servers end a reply with `[DONE]` alone. The package drops that line, and with it the difference
 * between such a reply and one that was cut off, so this adds the finish reason that the stream's end implies.
 */
export function statingFinish(inner: typeof fetch): typeof fetch {
  return async (url, init) => {
    const response = await inner(url, init);
    if (!response.ok || !response.body) return response;
    let isStated = false;
    let tail = "";
    const watched = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        controller.enqueue(bytes);
        if (isStated) return;
        const text = tail + Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");
        isStated = stated.test(text);
        tail = text.slice(-200);
      },
      flush(controller) {
        if (isStated) return;
        const finish_reason = /^data: ?\[DONE\]\s*$/m.test(tail) ? "stop" : "an interruption";
        controller.enqueue(Buffer.from(`\n\ndata: ${JSON.stringify({ choices: [{ finish_reason }] })}\n\n`));
      },
    });
    return new Response(response.body.pipeThrough(watched), response);
  };
}
