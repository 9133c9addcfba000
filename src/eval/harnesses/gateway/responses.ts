import { contentText } from "../../../trace/formats/messages.ts";
import { type Loose, object, objects, string } from "../../../trace/loose.ts";
import type { Wire } from "./wire.ts";

const isCall = ({ type }: Loose): boolean => String(type).endsWith("_call");
const ends = ({ type, output }: Loose): boolean =>
  Array.isArray(output) || type === "response.completed" || type === "response.incomplete";

export const responses: Wire = {
  messages: ({ instructions, input }) => [
    ...(instructions ? [{ role: "system", content: instructions }] : []),
    ...(typeof input === "string" ? [{ role: "user", content: input }] : objects(input).map(asMessage)),
  ],

  ends,

  reply(events) {
    const last = events.findLast((event) => event.response ?? event.output) ?? {};
    const { output, model, usage, status, incomplete_details } = object(last.response ?? last);
    const streamed = objects(events.map(({ type, item }) => type === "response.output_item.done" && item));
    const items = objects(output).length > 0 ? objects(output) : streamed;
    const open = events.slice(events.findLastIndex(({ type }) => type === "response.output_item.done") + 1);
    const unfinished = events.some(ends) ? "" : open.map(({ delta }) => string(delta) ?? "").join("");
    const finish_reason = status === "completed" ? "stop" : object(incomplete_details).reason;
    const reply = replyOf(items, unfinished);
    const thoughts = events.filter(({ type }) => /^response\.reasoning\w*\.delta$/.test(String(type)));
    reply.reasoning_content ||= thoughts.map(({ delta }) => string(delta) ?? "").join("");
    return { ...reply, model, usage, finish_reason };
  },
};

function asMessage(item: Loose): Loose {
  if (isCall(item) || item.type === "reasoning") return replyOf([item]);
  if (!String(item.type).endsWith("_output")) return item;
  return { role: "tool", call_id: item.call_id, content: item.output ?? item.tools };
}

function replyOf(items: readonly Loose[], unfinished = ""): Loose {
  const texts = (kind: string): string[] =>
    items.flatMap(
      ({ type, summary, content }) => (type === kind && (contentText(summary) || contentText(content))) || [],
    );
  return {
    role: "assistant",
    content: [...texts("message"), unfinished].filter(Boolean).join("\n\n"),
    reasoning_content: texts("reasoning").join("\n\n"),
    tool_calls: items.filter(isCall).map(({ call_id, id, name, type, input, action, ...rest }) => ({
      id: call_id ?? id,
      name: name ?? type,
      arguments: rest.arguments ?? action ?? { input },
    })),
  };
}
