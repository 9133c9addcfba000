// In a request, a model may name a server and a key of its own: provider/name@https://host/v1#KEY_VARIABLE.
// Agents do not read this form, since a cell or a workspace's settings could then send any variable anywhere.
import { modelAt } from "../../models/index.ts";
import { type Address, addressOf, type OwnAddress, providerNames } from "../../models/providers.ts";
import { LacunaError } from "../../values/errors.ts";
import { keepSecret } from "../../values/secrets.ts";
import type { ModelChoice } from "./request.ts";

const refusal = (problem: string): LacunaError =>
  new LacunaError("invalid", `${problem} Write provider/name@https://host/v1#KEY_VARIABLE.`);

/** Some names hold an @. A host without its scheme is still taken for an address, or its key would go to the provider. */
const host = String.raw`(?:localhost|\d+(?:\.\d+){3}|[a-z\d.-]+\.[a-z]{2,})(?::\d+)?(?:/.*?)?`;
const written = new RegExp(`^(.*?)(?:@([a-z]+://.*?|${host}))?(?:#(.*))?$`, "is");

/** No message quotes what follows the name, since a key may have been written there by mistake. */
function partsOf(text: string): { id: string; provider: string; name: string; own: OwnAddress } {
  const [, id = "", url, keyVariable] = written.exec(text.trim()) ?? [];
  const [, provider = "", name = ""] = /^([^/]+)\/(.+)$/.exec(id) ?? [];
  if (url === undefined && (keyVariable === undefined || provider === "local")) {
    return { id: text, provider, name, own: {} };
  }
  if (!providerNames.includes(provider)) {
    throw refusal(`${id} can have no address or key, since its provider is none of ${providerNames.join(", ")}.`);
  }
  const address = url === undefined ? undefined : URL.parse(url);
  if (
    url &&
    (!address || !/^https?:$/.test(address.protocol) || address.username || address.password || address.search)
  ) {
    throw refusal(`The address of ${id} must start with http:// or https://, and have no password or query.`);
  }
  if (keyVariable !== undefined && !/^[A-Z_][A-Z\d_]*$/.test(keyVariable)) {
    throw refusal(`After the # of ${id} comes the name of a variable, in capitals, and never the key itself.`);
  }
  if (keyVariable) keepSecret(keyVariable);
  return { id, provider, name, own: { url, keyVariable } };
}

/** What a model is shown and compared as. Its server decides its results, and its key does not. */
export function nameOf(model: ModelChoice): string {
  if (typeof model !== "string") return `${String(model.provider).split(".")[0]}/${model.modelId}`;
  const { id, own } = partsOf(model);
  return own.url ? `${id}@${own.url}` : id;
}

export interface Served {
  provider: string;
  name: string;
  address: Address;
}

/** Where the model is served, unless it is an object or runs in this process. */
export function serverOf(model: ModelChoice): Served | undefined {
  if (typeof model !== "string") return undefined;
  const { provider, name, own } = partsOf(model);
  return providerNames.includes(provider) ? { provider, name, address: addressOf(provider, name, own) } : undefined;
}

/** The model in a form that an agent takes. */
export async function reachable(model: ModelChoice): Promise<ModelChoice> {
  if (typeof model !== "string") return model;
  const { provider, name, own } = partsOf(model);
  return own.url || own.keyVariable ? modelAt(addressOf(provider, name, own)) : model;
}
