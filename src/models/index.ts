import { LacunaError } from "../values/errors.ts";
import { Client, type Source } from "./client.ts";
import type { LanguageModel, Model, ModelFacts } from "./model.ts";
import { type Address, addressOf, providerNames } from "./providers.ts";

export { providerKeys } from "./providers.ts";

/** One client for each model, since it holds the converted messages and the back-off that its requests share. */
const byObject = new WeakMap<LanguageModel, Model>();
const byName = new Map<string, { url: string; key: string | undefined; model: Promise<Model> }>();

/** The model for a `provider/name` string or an AI SDK model. Cheap to repeat; reads the environment each time. */
export async function resolveModel(spec: string | LanguageModel): Promise<Model> {
  if (typeof spec !== "string") return byObject.get(spec) ?? clientFor(spec, sourceOf(spec));
  const [, provider = "", name = ""] = /^([^/]+)\/(.+)$/.exec(spec.trim()) ?? [];
  if (provider === "local") {
    const model = await (await import("./local/index.ts")).localModel(name);
    return byObject.get(model) ?? clientFor(model, { id: `local/${name}`, seller: "free" });
  }
  if (!providerNames.includes(provider)) {
    throw new LacunaError(
      "invalid",
      `${JSON.stringify(spec)} names no model. Write provider/name, as in "anthropic/claude-haiku-4-5", ` +
        `where the provider is ${providerNames.join(", ")} or local. For any other, pass its AI SDK model.`,
    );
  }
  if (/@https?:\/\//i.test(name)) {
    const message =
      "Only an evaluation takes an address in a model's name. Set the provider's variable, or pass an AI SDK model.";
    throw new LacunaError("invalid", message);
  }
  const address = addressOf(provider, name);
  const { id, url, key } = address;
  const known = byName.get(id);
  if (known?.url === url && known.key === key) return known.model;
  const model = address.create().then((created) => new Client(created, address));
  byName.set(id, { url, key, model });
  return model;
}

/** An AI SDK model for the address, whose errors, key and price `resolveModel` knows as it does a string's. */
export async function modelAt(address: Address): Promise<LanguageModel> {
  const model = await address.create();
  clientFor(model, address);
  return model;
}

function clientFor(model: LanguageModel, source: Source): Model {
  const client = new Client(model, source);
  byObject.set(model, client);
  return client;
}

function sourceOf(model: LanguageModel & ModelFacts): Source {
  // Callers in plain JavaScript can pass anything.
  const version: unknown = model?.specificationVersion;
  if (typeof model?.doStream !== "function") {
    const message = `The model must be a string such as "anthropic/claude-haiku-4-5", or an AI SDK language model such as openai("gpt-5.4-mini").`;
    throw new LacunaError("invalid", message);
  }
  const id = `${String(model.provider).split(".")[0]}/${model.modelId}`;
  if (version !== "v3" && version !== "v4") {
    const message = `${id} follows AI SDK specification ${version}, and Lacuna takes v3 or v4. Upgrade its provider package.`;
    throw new LacunaError("unsupported", message);
  }
  return { id, seller: model.priced ? undefined : { providerId: id.slice(0, id.indexOf("/")) } };
}
