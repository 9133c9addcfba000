import { type Loose, number, object, objects, string } from "../../../trace/loose.ts";
import type { Wire } from "./wire.ts";

const candidateOf = ({ candidates }: Loose): Loose => objects(candidates)[0] ?? {};
const finishes: Record<string, string> = { STOP: "stop", MAX_TOKENS: "length", SAFETY: "content_filter" };

export const gemini: Wire = {
  messages(body) {
    const system = body.systemInstruction ?? body.system_instruction;
    return [
      ...(system ? [{ role: "system", content: blocksOf(object(system).parts) }] : []),
      ...objects(body.contents).map(({ role, parts }) => ({
        role: role === "model" ? "assistant" : "user",
        content: blocksOf(parts),
      })),
    ];
  },

  ends: (event) => Boolean(candidateOf(event).finishReason ?? object(event.promptFeedback).blockReason),

  reply(events) {
    const blocks = events.flatMap((event) => blocksOf(object(candidateOf(event).content).parts));
    const joined = (kind: string): string => blocks.map(({ type, text }) => (type === kind ? text : "")).join("");
    const counts = object(events.findLast(({ usageMetadata }) => usageMetadata)?.usageMetadata);
    const reasoning_tokens = number(counts.thoughtsTokenCount) ?? 0;
    return {
      model: events[0]?.modelVersion,
      content: joined("text"),
      reasoning_content: joined("reasoning"),
      tool_calls: blocks.filter(({ type }) => type === "tool_use"),
      finish_reason: finishes[String(events.map((event) => candidateOf(event).finishReason).findLast(Boolean))],
      usage: {
        prompt_tokens: counts.promptTokenCount,
        completion_tokens: (number(counts.candidatesTokenCount) ?? 0) + reasoning_tokens,
        prompt_tokens_details: { cached_tokens: counts.cachedContentTokenCount },
        completion_tokens_details: { reasoning_tokens },
      },
    };
  },
};

/** The API takes each name in two spellings. */
function blocksOf(parts: unknown): Loose[] {
  return objects([parts].flat()).map((part) => {
    const [call, result] = [part.functionCall ?? part.function_call, part.functionResponse ?? part.function_response];
    if (call) return { ...object(call), type: "tool_use" };
    if (result) return { type: "tool_result", tool_use_id: object(result).id, content: object(result).response };
    if (part.inlineData ?? part.inline_data ?? part.fileData ?? part.file_data) return { type: "file" };
    return { type: part.thought ? "reasoning" : "text", text: string(part.text) ?? "" };
  });
}
