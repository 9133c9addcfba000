import type { IncomingHttpHeaders } from "node:http";
import { type Loose, object } from "../../../trace/loose.ts";
import type { Served } from "../../request/models.ts";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { responses } from "./responses.ts";
import type { Wire } from "./wire.ts";

/** A program's request, as it goes to the provider. */
export interface Outgoing {
  /** Below the provider's address, with the query. */
  path: string;
  headers: Record<string, string>;
  body: Loose;
  wire: Wire;
  /** It only counts tokens, which costs nothing. */
  free: boolean;
  /** The gateway asked for a stream's token counts, and the program does not expect them. */
  addedUsage: boolean;
}

/** All that a token may be used for. Files, batches and the account are out of a program's reach. */
const routes: [RegExp, Wire][] = [
  [/\/messages(\/count_tokens)?$/, anthropic],
  [/\/responses(\/compact|\/input_tokens)?$/, responses],
  [/\/chat\/completions$/, chat],
  [/:(generateContent|streamGenerateContent|countTokens)$/, gemini],
];

const notPassed =
  /^(host|connection|keep-alive|upgrade|expect|te|(content|transfer|accept)-(length|encoding)|proxy-.*|cookie|authorization|.*api-key|openai-(organization|project)|x-goog-user-project)$/;

export const routeOf = (url: URL): [RegExp, Wire] | undefined =>
  routes.find(([pattern]) => pattern.test(decodeURIComponent(url.pathname)));

/** With the real key, and with the run's model whichever one was asked for, so that a score is that model's. */
export function outgoing(
  [pattern, wire]: [RegExp, Wire],
  given: { url: URL; headers: IncomingHttpHeaders; body: Loose },
  { provider, name, address: { key } }: Served,
): Outgoing {
  const ending = pattern.exec(decodeURIComponent(given.url.pathname))?.[0] ?? "";
  const query = new URLSearchParams(given.url.search);
  query.delete("key");
  const path = `${wire === gemini ? `/models/${name}` : ""}${ending}${query.size > 0 ? `?${query}` : ""}`;

  const passed = Object.entries(given.headers).filter(([header]) => !notPassed.test(header));
  const headers = Object.fromEntries(passed.map(([header, value]) => [header, String(value)]));
  headers["content-type"] = "application/json";
  if (key && wire === gemini) headers["x-goog-api-key"] = key;
  else if (key && wire === anthropic && provider === "anthropic") headers["x-api-key"] = key;
  else if (key) headers.authorization = `Bearer ${key}`;

  // OpenRouter's `models` names others to fall back on.
  const { models: _, ...body } = given.body;
  if (wire !== gemini) body.model = name;
  const addedUsage = wire === chat && Boolean(body.stream) && !object(body.stream_options).include_usage;
  if (addedUsage) body.stream_options = { ...object(body.stream_options), include_usage: true };
  return { path, headers, body, wire, free: /tokens$/i.test(ending), addedUsage };
}
