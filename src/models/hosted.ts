// Tools that run at the provider, such as web search: how they are switched on, and how their work is kept.
import type { LanguageModelV3ProviderTool, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { HostedPart, Meta, ReplyPart } from "../values/message.ts";
import { clip } from "../values/text.ts";
import type { HostedTool } from "./model.ts";

/** One provider's hosted tools. */
export interface Hosting {
  /** What their ids begin with. */
  vendor: string;
  /** The id that `"web_search"` stands for. */
  search: `${string}.${string}`;
  /** Whether an earlier use goes back in the API's own form. Otherwise the model reads it as text. */
  replays?(meta: Meta): boolean;
}

/** Of the tools that are asked for, those that this provider has. */
export function toolsAt(
  hosting: Hosting | undefined,
  asked: readonly HostedTool[] = [],
): LanguageModelV3ProviderTool[] {
  const tools = new Map<string, LanguageModelV3ProviderTool>();
  for (const tool of hosting ? asked : []) {
    const { id = "", args = {} } = tool === "web_search" ? { id: hosting?.search } : tool;
    const [vendor, kind = ""] = id.split(".");
    const name = kind.replace(/_\d{8}$/, "");
    if (vendor !== hosting?.vendor || (tool === "web_search" && tools.has(name))) continue;
    tools.set(name, { type: "provider", id: id as `${string}.${string}`, name, args });
  }
  return [...tools.values()];
}

/** The part that an event of a hosted tool becomes. Its `meta` is what lets it go back in the API's own form. */
export function hostedPart(event: LanguageModelV3StreamPart): HostedPart | undefined {
  if (event.type === "source") {
    const { id, title } = event;
    const text = JSON.stringify(event.sourceType === "url" ? { url: event.url, title } : { title });
    return { type: "hosted", kind: "source", id, name: event.sourceType, text };
  }
  const isCall = event.type === "tool-call" && event.providerExecuted;
  if (!isCall && (event.type !== "tool-result" || event.preliminary)) return undefined;
  const about = { type: "hosted", id: event.toolCallId, name: event.toolName } as const;
  const meta = { ...event.providerMetadata, lacuna: { native: true } } as Meta;
  if (event.type === "tool-call") return { ...about, kind: "call", text: event.input || "{}", meta };
  return { ...about, kind: event.isError ? "error" : "result", text: JSON.stringify(event.result ?? null), meta };
}

/** No API takes a call back without its result, so one that the reply ended before is kept only as text. */
export function closeHosted(parts: readonly ReplyPart[]): void {
  const used = parts.filter((part) => part.type === "hosted").filter(({ kind }) => kind !== "source");
  for (const part of used) {
    if (!used.some(({ id, kind }) => id === part.id && (kind === "call") !== (part.kind === "call"))) delete part.meta;
  }
}

/** For a model that cannot take the part in its first form. What only the provider can decrypt is left out. */
export function hostedText({ kind, name, text }: HostedPart): string {
  const readable = text.replace(/"encrypted\w*":"[^"]*",?/g, "");
  return `[${name} ${kind}: ${clip(readable, 4000)}]\n`;
}
