import type { Price } from "../../../models/model.ts";
import { costAt, lookUp } from "../../../models/usage.ts";
import { tokensIn } from "../../../trace/formats/messages.ts";
import { defined, type Loose, number, object, objects } from "../../../trace/loose.ts";
import type { Usage } from "../../../values/usage.ts";
import type { Served } from "../../request/models.ts";

/** Counts that the server left out, or did not get to, are estimated, so that limits still hold. */
export function usageIn(reply: Loose, isWhole: boolean, body: Loose): Usage {
  const { prompt_tokens, completion_tokens = 0, cached_tokens = 0, extra = {} } = tokensIn(reply.usage) ?? {};
  const written = (): number => estimate([reply.content, reply.reasoning_content, reply.tool_calls]);
  return {
    requests: 1,
    inputTokens: prompt_tokens || estimate(body),
    cachedTokens: cached_tokens,
    cacheWriteTokens: number(extra.cache_creation_input_tokens) ?? 0,
    outputTokens: isWhole && completion_tokens ? completion_tokens : Math.max(completion_tokens, written()),
    reasoningTokens: number(extra.reasoning_tokens) ?? 0,
  };
}

/** Four characters to a token, where encoded media counts about as a large image does. */
function estimate(value: unknown): number {
  const most = 6000;
  const cut = (_: string, one: unknown): unknown =>
    typeof one === "string" && one.length > most && !/\s/.test(one) ? one.slice(0, most) : one;
  return Math.ceil(JSON.stringify(value, cut).length / 4);
}

/** At the user's own price, else at what OpenRouter charged, else by the price list. */
export async function priced(usage: Usage, reply: Loose, served: Served, price: Price | undefined): Promise<Usage> {
  const { cost, is_byok, cost_details, cache_creation, server_tool_use } = object(reply.usage);
  const extras = {
    longWrites: Math.min(usage.cacheWriteTokens, number(object(cache_creation).ephemeral_1h_input_tokens) ?? 0),
    searches:
      number(object(server_tool_use).web_search_requests) ??
      objects(reply.tool_calls).filter(({ name }) => name === "web_search_call").length,
  };
  if (price) return { ...usage, usd: costAt(price, usage, extras) };
  if (served.provider === "openrouter" && typeof cost === "number") {
    // With the user's own upstream key, `cost` is only OpenRouter's fee.
    const upstream = is_byok ? number(object(cost_details).upstream_inference_cost) : 0;
    return { ...usage, usd: cost + (upstream ?? 0) };
  }
  const { seller } = served.address;
  const usd = seller === "free" ? 0 : seller && (await lookUp(served.name, seller, usage, extras))?.usd;
  return { ...usage, ...defined({ usd }) };
}
