import { providerNames, variablesOf } from "../../../models/providers.ts";
import { LacunaError } from "../../../values/errors.ts";
import { type Served, serverOf } from "../../request/models.ts";
import type { ModelChoice } from "../../request/request.ts";

export type Api = "anthropic" | "openai" | "google" | "chat";

/** The run's model, as another program is to reach it through the gateway. */
export interface Target {
  provider: string;
  name: string;
  /** `openai` is the Responses API, and `chat` is Chat Completions. */
  api: Api;
  /** With the API's version, as in http://127.0.0.1:40000/v1. */
  url: string;
  /** The gateway's token. */
  key: string;
  /** The variables that name the model, its address and its key. */
  env: Record<string, string>;
  /** Whether it is a hosted provider, whose models other programs know by name. */
  hosted: boolean;
}

export function servedModel(model: ModelChoice): Served {
  const served = serverOf(model);
  if (served) return served;
  const message = `Another program can reach only a model that has a server. Write provider/name, where the provider is`;
  throw new LacunaError("unsupported", `${message} ${providerNames.join(", ")}.`);
}

export const apiOf = ({ provider }: Served): Api =>
  provider === "anthropic" || provider === "openai" || provider === "google" ? provider : "chat";

export function targetOf(served: Served, origin: string, key: string): Target {
  const { provider, name, address } = served;
  const api = apiOf(served);
  const url = `${origin}/${api === "google" ? "v1beta" : "v1"}`;
  const { keys, urls } = variablesOf(provider);
  const variables = [...keys.map((one) => [one, key]), ...urls.map((one) => [one, api === "anthropic" ? origin : url])];
  return {
    ...{ provider, name, api, url, key },
    env: { LACUNA_MODEL: address.id, ...Object.fromEntries(variables) },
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
