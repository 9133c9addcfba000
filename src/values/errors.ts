import { noUsage, type Usage } from "./usage.ts";

/**
 * - `limit`: a call ran out of turns, time, tokens, money or depth, made no progress, or its input does not fit.
 * - `budget`: the agent's budget is spent.
 * - `invalid`: an option or input is wrong, or the model kept giving invalid answers.
 * - `contract`: the method's types could not be read or cannot be checked.
 * - `provider`: the model's provider refused or failed.
 * - `unsupported`: this model, machine or store cannot do what was asked.
 * - `aborted`: the caller's signal fired, or the agent was disposed.
 * - `busy`: another process holds the session.
 * - `conflict`: a key was used again with other values, or a thread was re-entered.
 * - `failed`: the model said that the task cannot be done. The message has its reason.
 */
export type ErrorCode =
  "limit" | "budget" | "invalid" | "contract" | "provider" | "unsupported" | "aborted" | "busy" | "conflict" | "failed";

/** Every error that Lacuna raises. Branch on `code`, which is stable; the message is for people. */
export class LacunaError extends Error {
  override readonly name: string = "LacunaError";
  readonly code: ErrorCode;
  /** Whether the same call may succeed if made again. */
  readonly retryable: boolean;
  /** What the failed call had consumed, its subagents included. */
  usage: Usage = noUsage;

  constructor(code: ErrorCode, message: string, options: { retryable?: boolean; cause?: unknown } = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    this.code = code;
    this.retryable = options.retryable ?? false;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
