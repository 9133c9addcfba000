import type { PriceOptions } from "@pydantic/genai-prices";
import type { Message, Prompt, ReplyPart } from "../values/message.ts";
import { noUsage, type Usage } from "../values/usage.ts";
import type { Finish } from "./stream.ts";

/** Where to look a model up: by its provider's name or by its server's address. */
export type Seller = Pick<PriceOptions, "providerId" | "providerApiUrl">;

interface Listing {
  usd: number;
  contextTokens: number | undefined;
}

/** What one request costs and the model's window, if @pydantic/genai-prices lists the model. */
export async function lookUp(modelId: string, seller: Seller, usage: Usage = noUsage): Promise<Listing | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const counts = {
    // The library refuses parts that exceed their total, which a server reports if it counts them apart.
    input_tokens: Math.max(usage.inputTokens, usage.cachedTokens + usage.cacheWriteTokens),
    cache_read_tokens: usage.cachedTokens,
    cache_write_tokens: usage.cacheWriteTokens,
    output_tokens: Math.max(usage.outputTokens, usage.reasoningTokens),
    output_reasoning_tokens: usage.reasoningTokens,
  };
  const found = calcPrice(counts, modelId, seller);
  return found ? { usd: found.total_price, contextTokens: found.model.context_window } : undefined;
}

/** The parts of OpenRouter's usage that the AI SDK's format has no place for. */
interface RawUsage {
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number };
  prompt_tokens_details?: { cache_write_tokens?: number };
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
    inputTokens: counted(input.total) ?? tokens(promptLength(prompt)),
    cachedTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite ?? raw.prompt_tokens_details?.cache_write_tokens ?? 0,
    outputTokens: counted(output.total) ?? tokens(lengthOf({ role: "assistant", parts })),
    reasoningTokens: output.reasoning ?? 0,
  };
  const usd = provider.startsWith("openrouter") ? charged(raw) : finish.providerMetadata?.lacuna?.usd;
  return typeof usd === "number" ? { ...usage, usd } : usage;
}

/** With the user's own upstream key, `cost` is only OpenRouter's fee. */
function charged({ cost, is_byok, cost_details }: RawUsage): number | undefined {
  return is_byok ? (cost ?? 0) + (cost_details?.upstream_inference_cost ?? 0) : cost;
}

const charactersPerToken = 4;
/** About what a large image costs. */
const mediaTokens = 1500;

function tokens(characters: number): number {
  return Math.ceil(characters / charactersPerToken);
}

function promptLength({ system, messages, tools, schema }: Prompt): number {
  let length = system.length + JSON.stringify([tools, schema]).length;
  for (const message of messages) length += lengthOf(message);
  return length;
}

function lengthOf(message: Message): number {
  if (message.role === "tool") return message.text.length;
  let length = 0;
  for (const part of message.parts) {
    if (part.type === "call") length += part.input.length;
    else if (part.type !== "media") length += part.text.length;
    else length += part.mediaType.startsWith("image/") ? mediaTokens * charactersPerToken : part.data.length * 0.75;
  }
  return length;
}
