import { addressOf, providerNames } from "../../../models/providers.ts";
import { lookUp } from "../../../models/usage.ts";
import { LacunaError } from "../../../values/errors.ts";
import type { Usage } from "../../../values/usage.ts";
import type { HarnessSetup } from "../../harness.ts";

export type Api = "anthropic" | "openai" | "google" | "chat";

/** The run's model, as another program is to reach it. */
export interface Target {
  provider: string;
  name: string;
  /** `openai` is the Responses API, and `chat` is Chat Completions. */
  api: Api;
  /** With the API's version, as in https://api.anthropic.com/v1. */
  url: string;
  /** A placeholder for a server that needs none, since most programs insist on one. */
  key: string;
  /** The variables that name the model, its address and its key. */
  env: Record<string, string>;
  /** An entry for the environment's list of hosts. */
  host: string;
  /** Whether it is a hosted provider, whose models other programs know by name. */
  hosted: boolean;
}

const noKey = "none";

export function targetOf(model: NonNullable<HarnessSetup["model"]>): Target {
  const [, provider = "", name = ""] = (typeof model === "string" && /^([^/]+)\/(.+)$/.exec(model.trim())) || [];
  if (!providerNames.includes(provider)) {
    const message = `Another program can reach only a model that has a server. Write provider/name, where the provider is`;
    throw new LacunaError("unsupported", `${message} ${providerNames.join(", ")}.`);
  }
  const { id, url, key = noKey, keyVariable = "", urlVariable = "" } = addressOf(provider, name);
  const { hostname, port, protocol } = new URL(url);
  const api = provider === "anthropic" || provider === "openai" || provider === "google" ? provider : "chat";
  return {
    ...{ provider, name, api, url, key },
    env: { LACUNA_MODEL: id, [keyVariable]: key, [urlVariable]: api === "anthropic" ? bareUrl(url) : url },
    host: `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`,
    hosted: provider !== "compatible" && provider !== "ollama",
  };
}

/** Anthropic's own SDKs add the version themselves. */
export const bareUrl = (url: string): string => url.replace(/\/v1$/, "");

/** For programs that are built on LiteLLM. */
export function forLiteLlm({ provider, name, api, url, hosted }: Target): { model: string; url: string } {
  const prefix = api === "google" ? "gemini" : hosted ? provider : "openai";
  return { model: `${prefix}/${name}`, url: api === "anthropic" ? bareUrl(url) : url };
}

/** The cost at list prices, if the model has any. Prices rise with a request's size, so the mean request is priced. */
export async function listCost({ provider, name }: Target, usage: Usage): Promise<number | undefined> {
  const { seller } = addressOf(provider, name);
  if (!seller || seller === "free") return seller && 0;
  const requests = Math.max(1, usage.requests);
  const mean = Object.fromEntries(Object.entries(usage).map(([member, value]) => [member, value / requests]));
  const listing = await lookUp(name, seller, { ...usage, ...mean });
  return listing && requests * listing.usd;
}
