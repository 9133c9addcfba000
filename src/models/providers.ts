import { LacunaError } from "../values/errors.ts";
import { httpFetch } from "../values/http.ts";
import type { Source } from "./client.ts";
import { statingFinish } from "./ending.ts";
import type { ProviderModel } from "./model.ts";
import { ollamaWindow } from "./ollama.ts";
import { reasoningDetails } from "./openrouter.ts";

/** The variables that may hold one setting. The first is the one to recommend. */
type Variables = readonly [string, ...string[]];

interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

interface Provider {
  keys: Variables;
  keyOptional?: true;
  urls: Variables;
  defaultUrl?: string;
  /** Added to an address without a path: vendors' own SDKs take the bare host, and the AI SDK takes the full path. */
  path: string;
  create(name: string, connection: Connection): Promise<ProviderModel>;
}

/**
 * Waits as long as the request's signal allows, since a local model can be silent for many minutes. Follows no redirect,
 * which would take an `x-api-key` header to another host. The providers' packages always pass the address as a string.
 */
export const providerFetch: typeof fetch = (url, init) =>
  httpFetch(url as string, { ...init, redirect: "error" }, { headersTimeout: 0, bodyTimeout: 0 });

function chat(provider: string): Provider["create"] {
  return async (name, connection) => {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    const metadataExtractor = provider === "openrouter" ? reasoningDetails : undefined;
    const options = { name: provider, includeUsage: true, supportsStructuredOutputs: true, metadataExtractor };
    return createOpenAICompatible({ ...connection, ...options, fetch: statingFinish(connection.fetch) }).chatModel(
      name,
    );
  };
}

const providers = {
  anthropic: {
    keys: ["ANTHROPIC_API_KEY"],
    urls: ["ANTHROPIC_BASE_URL"],
    defaultUrl: "https://api.anthropic.com",
    path: "/v1",
    create: async (name, connection) => (await import("@ai-sdk/anthropic")).createAnthropic(connection)(name),
  },
  openai: {
    keys: ["OPENAI_API_KEY"],
    urls: ["OPENAI_BASE_URL"],
    defaultUrl: "https://api.openai.com",
    path: "/v1",
    create: async (name, connection) => (await import("@ai-sdk/openai")).createOpenAI(connection).responses(name),
  },
  google: {
    keys: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    urls: ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENERATIVE_AI_BASE_URL", "GEMINI_BASE_URL", "GOOGLE_BASE_URL"],
    defaultUrl: "https://generativelanguage.googleapis.com",
    path: "/v1beta",
    create: async (name, connection) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(connection)(name),
  },
  openrouter: {
    keys: ["OPENROUTER_API_KEY"],
    urls: ["OPENROUTER_BASE_URL"],
    defaultUrl: "https://openrouter.ai",
    path: "/api/v1",
    create: chat("openrouter"),
  },
  ollama: {
    keys: ["OLLAMA_API_KEY"],
    keyOptional: true,
    urls: ["OLLAMA_BASE_URL", "OLLAMA_HOST"],
    defaultUrl: "http://127.0.0.1:11434",
    path: "/v1",
    create: chat("ollama"),
  },
  compatible: {
    keys: ["LACUNA_API_KEY"],
    keyOptional: true,
    urls: ["LACUNA_BASE_URL"],
    path: "",
    create: chat("compatible"),
  },
} satisfies Record<string, Provider>;

export const providerNames = Object.keys(providers);

/** The variables in which programs look for a provider's key and address. */
export const variablesOf = (provider: string): Pick<Provider, "keys" | "urls"> =>
  providers[provider as keyof typeof providers];

/** Every variable that a provider's key is read from. */
export const keyVariables: string[] = Object.values(providers).flatMap(({ keys }) => keys);

/** The variable that is in effect, or else the one to recommend, and its value. */
function read(variables: Variables): [name: string, value: string | undefined] {
  const name = variables.find((variable) => process.env[variable]?.trim()) ?? variables[0];
  return [name, process.env[name]?.trim() || undefined];
}

function hosted(provider: keyof typeof providers, name: string): { readonly variable: string; readonly model: string } {
  return {
    get variable() {
      return read(providers[provider].keys)[0];
    },
    model: `${provider}/${name}`,
  };
}

/** Each hosted provider's key variable (of several, the one that is set) and a cheap model that can write cells. */
export const providerKeys = {
  anthropic: hosted("anthropic", "claude-haiku-4-5"),
  openai: hosted("openai", "gpt-5.4-mini"),
  google: hosted("google", "gemini-3.5-flash"),
  openrouter: hosted("openrouter", "anthropic/claude-haiku-4.5"),
};

/** A model named by a string, with what the environment says about it now. */
export interface Address extends Source {
  url: string;
  create(): Promise<ProviderModel>;
}

/** A server and a key for one model, in place of its provider's. */
export interface OwnAddress {
  url?: string | undefined;
  keyVariable?: string | undefined;
}

/** A server of the model's own is sent only the key that is named with it. */
export function addressOf(providerName: string, name: string, own: OwnAddress = {}): Address {
  const provider: Provider = providers[providerName as keyof typeof providers];
  const id = `${providerName}/${name}`;
  const isKeyless = own.url !== undefined && !own.keyVariable;
  const [keyVariable, key] = isKeyless
    ? ["that #KEY_VARIABLE follows the model's address"]
    : read(own.keyVariable ? [own.keyVariable] : provider.keys);
  const [urlVariable, given = provider.defaultUrl] = own.url
    ? ["the address after its @", own.url]
    : read(provider.urls);
  const needsKey = own.keyVariable || !(provider.keyOptional || isKeyless);
  if (!key && needsKey) throw new LacunaError("provider", `${id} needs a key. Set ${keyVariable}.`);
  if (key && /[^ -~]/.test(key)) {
    throw new LacunaError(
      "provider",
      `${keyVariable} holds a line break or a character that no key has. Set it again.`,
    );
  }
  if (!given) {
    throw new LacunaError(
      "invalid",
      `${id} needs its server's address. Set ${urlVariable}, as in http://127.0.0.1:8080/v1.`,
    );
  }
  const url = baseUrl(providerName, urlVariable, given, provider.path);
  // Given no key, a provider's package would read its usual variable.
  const apiKey = key ?? (provider.keyOptional ? undefined : "none");
  const create = (): Promise<ProviderModel> => provider.create(name, { baseURL: url, apiKey, fetch: providerFetch });
  const isOllama = providerName === "ollama" || (providerName === "compatible" && new URL(url).port === "11434");
  const loadedWindow = isOllama ? ollamaWindow(url, name, key, providerFetch) : undefined;
  return { id, key, keyVariable, url, urlVariable, seller: sellerOf(providerName, url), loadedWindow, create };
}

function baseUrl(provider: string, variable: string, given: string, path: string): string {
  // Ollama's own variable is often a bare host, with or without a port.
  const bare = variable === "OLLAMA_HOST" && !given.includes("://");
  const text = bare ? `http://${given.replace(/^:/, "127.0.0.1:")}${/:\d+/.test(given) ? "" : ":11434"}` : given;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new LacunaError("invalid", `${variable} must be an http:// or https:// address, with no password or query.`);
  }
  const base = `${url.origin}${url.pathname}`.replace(/\/+$/, "").replace(/\/chat\/completions$/, "");
  // Gateways for Anthropic's API are given as its SDK takes them: with a path of their own, but no version.
  const lacksPath = provider === "anthropic" ? !base.endsWith(path) : base === url.origin;
  return lacksPath ? base + path : base;
}

function sellerOf(provider: string, url: string): Source["seller"] {
  if (provider === "ollama") return "free";
  if (provider !== "compatible") return { providerId: provider };
  // Every listed price is for an https address, so a server of the user's own need not load the list.
  return url.startsWith("https:") ? { providerApiUrl: url } : undefined;
}
