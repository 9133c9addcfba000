import type { LanguageModelV3CallOptions, LanguageModelV3Content, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { ModelReply, ProviderModel } from "../models/model.ts";
import type { Finish } from "../models/stream.ts";
import type { HostedPart, ReplyPart } from "../values/message.ts";
import { abortable } from "../values/signal.ts";
import type { Usage } from "../values/usage.ts";

/** Token counts that are left out are estimated, as for a server that reports none. */
export type Answer = Omit<ModelReply, "usage"> & { usage: Partial<Usage> };

/** An AI SDK model that gets each reply whole from a function. */
export function stubModel(
  provider: string,
  modelId: string,
  answer: (options: LanguageModelV3CallOptions, signal: AbortSignal) => Promise<Answer>,
): ProviderModel {
  const ask = (options: LanguageModelV3CallOptions): Promise<Answer> =>
    abortable(options.abortSignal ?? new AbortController().signal, (signal) => answer(options, signal));
  return {
    specificationVersion: "v3",
    provider,
    modelId,
    supportedUrls: {},
    async doGenerate(options) {
      const reply = await ask(options);
      return {
        content: reply.parts.map((part) => (part.type === "hosted" ? hosted(part) : content(part))),
        warnings: [],
        ...ending(reply),
      };
    },
    async doStream(options) {
      const reply = await ask(options);
      const stream = new ReadableStream<LanguageModelV3StreamPart>({
        start(controller) {
          controller.enqueue({ type: "stream-start", warnings: [] });
          for (const event of reply.parts.flatMap(events)) controller.enqueue(event);
          controller.enqueue({ type: "finish", ...ending(reply) });
          controller.close();
        },
      });
      return { stream };
    },
  };
}

function hosted(part: HostedPart): Extract<LanguageModelV3Content, { type: "tool-call" | "tool-result" | "source" }> {
  const { kind, id, name, text, meta: providerMetadata } = part;
  if (kind === "source") return { ...JSON.parse(text), type: "source", sourceType: name, id };
  const about = { toolCallId: id, toolName: name, providerMetadata };
  if (kind === "call") return { ...about, type: "tool-call", input: text, providerExecuted: true };
  return { ...about, type: "tool-result", result: JSON.parse(text), isError: kind === "error" };
}

function content(
  part: Exclude<ReplyPart, HostedPart>,
): Extract<LanguageModelV3Content, { type: "text" | "reasoning" | "tool-call" }> {
  const providerMetadata = part.meta;
  if (part.type !== "call") return { type: part.type, text: part.text, providerMetadata };
  return { type: "tool-call", toolCallId: part.id, toolName: part.name, input: part.input, providerMetadata };
}

function events(part: ReplyPart, index: number): LanguageModelV3StreamPart[] {
  if (part.type === "hosted") return [hosted(part)];
  const whole = content(part);
  if (whole.type === "tool-call") return [whole];
  const id = String(index);
  // In a few pieces, so that code which handles partial values meets some.
  const size = Math.max(16, Math.ceil(whole.text.length / 8));
  const pieces = whole.text.match(new RegExp(`.{1,${size}}`, "gsu")) ?? [];
  return [
    { type: `${whole.type}-start`, id },
    ...pieces.map((delta) => ({ type: `${whole.type}-delta` as const, id, delta })),
    { type: `${whole.type}-end`, id, providerMetadata: whole.providerMetadata },
  ];
}

function ending({ parts, finish, usage }: Answer): Omit<Finish, "type"> {
  const stop = parts.some((part) => part.type === "call") ? "tool-calls" : "stop";
  const { inputTokens, cachedTokens: cacheRead, cacheWriteTokens: cacheWrite, usd } = usage;
  return {
    finishReason: { unified: ({ stop, length: "length", filter: "content-filter" } as const)[finish], raw: finish },
    usage: {
      inputTokens: { total: inputTokens, noCache: undefined, cacheRead, cacheWrite },
      outputTokens: { total: usage.outputTokens, text: undefined, reasoning: usage.reasoningTokens },
    },
    ...(usd !== undefined && { providerMetadata: { lacuna: { usd } } }),
  };
}
