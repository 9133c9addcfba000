// The SDK refuses a whole list for one tool that bends the specification, so each tool travels past it in a wrapper.
import type { JSONRPCMessage, Tool } from "@modelcontextprotocol/client";
import { z } from "zod";

const original = "lacuna/tool";
const maybe = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);

const lenient = z.object({
  name: z.string(),
  title: maybe(z.string()),
  description: maybe(z.string()),
  // Arguments are one object, whatever the schema says.
  inputSchema: z
    .looseObject({ required: maybe(z.array(z.string())) })
    .catch({})
    .transform((schema) => ({ ...schema, type: "object" })),
  outputSchema: maybe(z.looseObject({})),
  execution: maybe(z.object({ taskSupport: maybe(z.string()) })),
});

export function wrapTools(message: JSONRPCMessage): JSONRPCMessage {
  if (!("result" in message) || !Array.isArray(message.result.tools) || "content" in message.result) return message;
  const tools = message.result.tools.flatMap((given: unknown) => {
    const tool = lenient.safeParse(given).data;
    return tool ? { name: tool.name, inputSchema: { type: "object" }, _meta: { [original]: tool } } : [];
  });
  return { ...message, result: { ...message.result, tools, nextCursor: message.result.nextCursor || undefined } };
}

export const unwrapTool = (tool: Tool): Tool => tool._meta?.[original] as Tool;
