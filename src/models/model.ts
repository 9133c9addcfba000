import type { LanguageModelV3 } from "@ai-sdk/provider";
import { LacunaError } from "../values/errors.ts";
import type { Meta, Prompt, ReplyPart } from "../values/message.ts";
import type { Usage } from "../values/usage.ts";

/** An AI SDK language model of specification v3 or v4. */
export interface LanguageModel {
  readonly specificationVersion: "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

export type ProviderModel = LanguageModelV3;

export interface Settings {
  /** How much the model thinks before it answers, mapped to each provider's own control. */
  reasoning?: "none" | "low" | "medium" | "high";
  temperature?: number;
  maxOutputTokens?: number;
  /** The context window in tokens, for models whose window Lacuna does not know. */
  contextTokens?: number;
  /** Passed to the AI SDK provider as they are, keyed by its name. */
  providerOptions?: Meta;
}

export interface ModelRequest extends Prompt {
  settings: Settings;
  /** The same for all requests that share a prefix, so that the provider routes them to one cache. */
  cacheKey?: string;
  /** A reply in prose can be the result, so an embedded model is not held to code. */
  takesText?: boolean;
}

export interface ModelReply {
  parts: ReplyPart[];
  finish: "stop" | "length" | "filter";
  usage: Usage;
}

/** `code` is the raw, growing JSON of a tool call. `reset` withdraws what was streamed: the request is being retried. */
export type Delta = { type: "text" | "reasoning" | "code"; text: string } | { type: "reset"; reason: string };

export interface Model {
  /** `provider/name`. */
  readonly id: string;
  /** The context window in tokens, where it is known. */
  readonly contextTokens: number | undefined;
  /** Whether replies will carry a cost. */
  priced(): Promise<boolean>;
  /** Makes one request, retrying passing faults. Rejects with a `LacunaError`, or with the signal's reason. */
  send(request: ModelRequest, signal: AbortSignal, onDelta?: (delta: Delta) => void): Promise<ModelReply>;
}

/** The prompt does not fit the model's window. A call answers this by compacting. */
export class OverflowError extends LacunaError {
  constructor(message: string, cause?: unknown) {
    super("limit", message, { cause });
  }
}

/** What Lacuna's own language models (local, scripted, recorded) know beyond the AI SDK specification. */
export interface ModelFacts {
  readonly contextTokens?: number | undefined;
  /** Whether the model reports each reply's cost itself, as `providerMetadata.lacuna.usd`. */
  priced?(): Promise<boolean>;
}
