import type { PriceOptions } from "@pydantic/genai-prices";
import type { Prompt, ReplyPart } from "../values/message.ts";
import { noUsage, type Usage } from "../values/usage.ts";
import type { Price, Settings } from "./model.ts";
import type { Finish } from "./stream.ts";
import { likelyTokens } from "./tokens.ts";

/** Where to look a model up: by its provider's name or by its server's address. */
export type Seller = Pick<PriceOptions, "providerId" | "providerApiUrl">;

interface Listing {
  usd: number;
  /** The most that a prompt may have. */
  contextTokens: number | undefined;
}

/** What is billed beyond the counts of a `Usage`. */
export interface Extras {
  /** The part of the cache writes that lasts an hour. */
  longWrites: number;
  searches: number;
}

const noExtras: Extras = { longWrites: 0, searches: 0 };
/** From gpt-5 on, OpenAI keeps this much of the window for the reply, whether or not it is used. */
const keptForReply = 128_000;

/** What one request costs and the model's window, if @pydantic/genai-prices lists the model. */
export async function lookUp(
  modelId: string,
  seller: Seller,
  usage: Usage = noUsage,
  { longWrites, searches }: Extras = noExtras,
): Promise<Listing | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const counts = {
    // The library refuses parts that exceed their total, which a server reports if it counts them apart.
    input_tokens: Math.max(usage.inputTokens, usage.cachedTokens + usage.cacheWriteTokens),
    cache_read_tokens: usage.cachedTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    ...(longWrites > 0 && { cache_write_1h_tokens: longWrites }),
    output_tokens: Math.max(usage.outputTokens, usage.reasoningTokens),
    output_reasoning_tokens: usage.reasoningTokens,
    ...(searches > 0 && { web_searches: searches }),
  };
  const found = calcPrice(counts, modelId, seller);
  if (!found) return undefined;
  const window = found.model.context_window;
  const kept = /\bgpt-([5-9]|\d\d)\b/.test(found.model.id) && window && window >= 400_000 ? keptForReply : 0;
  return { usd: found.total_price, contextTokens: window && window - kept };
}

/** What one request costs at the user's own price. */
export function costAt(price: Price, usage: Usage, { longWrites }: Extras = noExtras): number {
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const { inputTokens, cachedTokens, cacheWriteTokens, outputTokens } = usage;
  const fresh = Math.max(0, inputTokens - cachedTokens - cacheWriteTokens);
  // Wherever Claude is sold, a write that lasts an hour costs twice the input.
  const written = (cacheWriteTokens - longWrites) * cacheWrite + longWrites * Math.max(cacheWrite, 2 * input);
  return (fresh * input + cachedTokens * cacheRead + written + outputTokens * output) / 1e6;
}

/** The parts of providers' usage that the AI SDK's format has no place for. */
interface RawUsage {
  // OpenRouter
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number };
  prompt_tokens_details?: { cache_write_tokens?: number };
  // Anthropic
  cache_creation?: { ephemeral_1h_input_tokens?: number };
  // Bedrock
  cacheDetails?: { inputTokens?: number; ttl?: string }[];
}

/** What a reply consumed. Counts that the server left out are estimated, so that token limits still end a call. */
export function usageOf(finish: Finish, prompt: Prompt, parts: ReplyPart[], provider: string): Usage {
  const { inputTokens: input, outputTokens: output } = finish.usage;
  const raw: RawUsage = finish.usage.raw ?? {};
  // Some servers send zeros for "not counted". A script's zeros are meant.
  const counted = (total: number | undefined): number | undefined =>
    provider === "lacuna" ? total : total || undefined;
  const usage: Usage = {
    requests: 1,
    inputTokens: counted(input.total) ?? likelyTokens(prompt),
    cachedTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite ?? raw.prompt_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: counted(output.total) ?? likelyTokens({ role: "assistant", parts }),
    reasoningTokens: output.reasoning ?? 0,
  };
  const usd = provider.startsWith("openrouter") ? charged(raw) : finish.providerMetadata?.lacuna?.usd;
  return typeof usd === "number" ? { ...usage, usd } : usage;
}

export function extrasOf(finish: Finish, parts: ReplyPart[], usage: Usage, { providerOptions }: Settings): Extras {
  const { cache_creation, cacheDetails }: RawUsage = finish.usage.raw ?? {};
  const stated = cacheDetails
    ? (cacheDetails.find(({ ttl }) => ttl === "1h")?.inputTokens ?? 0)
    : cache_creation?.ephemeral_1h_input_tokens;
  // A gateway may leave the split out. Every marker has the lifetime that the settings ask for.
  const marker = Object(providerOptions?.bedrock?.cachePoint ?? providerOptions?.anthropic?.cacheControl);
  const searches = parts.filter(
    (part) => part.type === "hosted" && part.kind === "result" && /web_search/.test(part.name),
  );
  const longWrites = Math.min(usage.cacheWriteTokens, stated ?? (marker.ttl === "1h" ? Infinity : 0));
  return { longWrites, searches: searches.length };
}

/** With the user's own upstream key, `cost` is only OpenRouter's fee. */
function charged({ cost, is_byok, cost_details }: RawUsage): number | undefined {
  return is_byok ? (cost ?? 0) + (cost_details?.upstream_inference_cost ?? 0) : cost;
}
