// The AI SDK's tools, which are plain objects: its `tool()` only gives them a type.
import { types } from "node:util";
import { isObject, isPlain, own } from "./walk.ts";

export interface ToolContext {
  toolCallId: string;
  messages: never[];
  abortSignal?: AbortSignal | undefined;
}

export interface SdkTool {
  description?: string | undefined;
  inputSchema: unknown;
  needsApproval?: boolean | ((input: unknown, context: ToolContext) => unknown) | undefined;
  execute?(input: unknown, context: ToolContext): unknown;
  toModelOutput?(step: { toolCallId: string; input: unknown; output: unknown }): unknown;
}

/** A bare JSON Schema is no schema to the SDK, so the description of an MCP tool is not taken for a tool. */
export function isTool(value: unknown): value is SdkTool {
  if (typeof value !== "object" || value === null || types.isProxy(value)) return false;
  const schema = own(value, "inputSchema");
  if (!isObject(schema) || !isPlain(value)) return false;
  return typeof schema === "function" || "~standard" in schema || Symbol.for("vercel.ai.schema") in schema;
}

/** A generator's earlier values are progress, and its last is the result. */
export async function outputOf(tool: SdkTool, input: unknown, context: ToolContext): Promise<unknown> {
  context.abortSignal?.throwIfAborted();
  const result = tool.execute?.(input, context);
  if (!isObject(result) || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>) context.abortSignal?.throwIfAborted();
  return last;
}

export async function needsApproval(tool: SdkTool, input: unknown, context: ToolContext): Promise<boolean> {
  return Boolean(
    typeof tool.needsApproval === "function" ? await tool.needsApproval(input, context) : tool.needsApproval,
  );
}

interface ModelOutput {
  type: string;
  value?: unknown;
  reason?: string;
}

/** What the tool lets a model see of its output. Parts with media come back as they are, under `parts`. */
export async function shownOf(
  tool: SdkTool,
  step: { toolCallId: string; input: unknown; output: unknown },
): Promise<{ value: unknown } | { parts: Record<string, string>[] }> {
  if (!tool.toModelOutput) return { value: step.output };
  const { type, value, reason } = (await tool.toModelOutput(step)) as ModelOutput;
  if (type === "text" || type === "json") return { value };
  if (type !== "content")
    throw new Error(typeof value === "string" ? value : (reason ?? JSON.stringify(value ?? type)));
  const parts = value as Record<string, string>[];
  return parts.every((part) => part.type === "text") ? { value: parts.map(({ text }) => text).join("\n") } : { parts };
}
