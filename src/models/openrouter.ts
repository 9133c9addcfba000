import type { MetadataExtractor } from "@ai-sdk/openai-compatible";
import type { Json } from "../values/message.ts";

type Detail = Record<string, Json>;
type Annotation = { url_citation?: { url: string; title?: string } };
type Chunk = { choices?: { delta?: { reasoning_details?: Detail[] | null; annotations?: Annotation[] | null } }[] };

/** Gathers OpenRouter's `reasoning_details` and its web search's citations, which @ai-sdk/openai-compatible would drop. */
export const reasoningDetails: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: Detail[] = [];
    const citations: Detail[] = [];
    return {
      processChunk(chunk) {
        const { delta } = (chunk as Chunk).choices?.[0] ?? {};
        for (const piece of delta?.reasoning_details ?? []) append(details, piece);
        for (const { url_citation: cited } of delta?.annotations ?? []) {
          if (cited) citations.push({ ...cited, type: "source", sourceType: "url", id: `source_${citations.length}` });
        }
      },
      buildMetadata: () => ({ openrouter: { reasoning_details: details, citations } }),
    };
  },
};

/** Text and summaries stream in pieces, the signature last. It is valid only for the whole text. */
function append(details: Detail[], piece: Detail): void {
  const last = details.at(-1);
  const field = { "reasoning.text": "text", "reasoning.summary": "summary" }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index || (last.signature && piece.text)) {
    details.push({ ...piece });
    return;
  }
  const text = `${last[field] ?? ""}${piece[field] ?? ""}`;
  for (const [key, value] of Object.entries(piece)) last[key] ||= value;
  last[field] = text;
}
