import { type Loose, object, objects, string } from "../../../trace/loose.ts";
import type { Wire } from "./wire.ts";

const firstChoice = ({ choices }: Loose): Loose => objects(choices).find(({ index }) => !index) ?? {};

export const chat: Wire = {
  messages: ({ messages }) => objects(messages),

  ends: (event) => objects(event.choices).some(({ finish_reason, message }) => finish_reason || message),

  reply(events) {
    const last = (read: (event: Loose) => unknown): unknown => events.map(read).findLast(Boolean);
    const about = {
      model: last(({ model }) => model),
      usage: last(({ usage }) => usage),
      finish_reason: last((event) => firstChoice(event).finish_reason),
    };
    const whole = last((event) => firstChoice(event).message);
    if (whole) return { ...object(whole), ...about };
    const deltas = events.map((event) => object(firstChoice(event).delta));
    const joined = (name: string): string => deltas.map((delta) => string(delta[name]) ?? "").join("");
    return {
      ...about,
      content: joined("content") || joined("refusal"),
      reasoning_content: joined("reasoning_content") || joined("reasoning"),
      tool_calls: callsOf(deltas.flatMap((delta) => objects(delta.tool_calls))),
    };
  },
};

/** Some servers give every call the same index, or none, so a new id also starts a call. */
function callsOf(pieces: readonly Loose[]): Loose[] {
  const calls: { index: unknown; id: unknown; name: string; arguments: string }[] = [];
  for (const { index, id, function: given } of pieces) {
    const known = calls.findLast((one) => one.index === index && (!id || one.id === id));
    const call = known ?? { index, id, name: "", arguments: "" };
    if (!known) calls.push(call);
    const { name, arguments: text = "" } = object(given);
    call.name ||= string(name) ?? "";
    call.arguments += string(text ?? "") ?? JSON.stringify(text);
  }
  return calls;
}

/** The chunk that `stream_options.include_usage` adds. */
export const isUsageChunk = ({ choices, usage }: Loose): boolean => Boolean(usage) && objects(choices).length === 0;
