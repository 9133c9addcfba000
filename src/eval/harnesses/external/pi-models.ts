// How pi is told of a model, which OpenClaw shares.
import type { Loose } from "../../../trace/loose.ts";
import { type Api, bareUrl, type Target } from "./model.ts";

export const piApis: Record<Api, string> = {
  anthropic: "anthropic-messages",
  openai: "openai-responses",
  google: "google-generative-ai",
  chat: "openai-completions",
};

export function piProvider({ api, url, key }: Target): Loose {
  return { baseUrl: api === "anthropic" ? bareUrl(url) : url, apiKey: key };
}
