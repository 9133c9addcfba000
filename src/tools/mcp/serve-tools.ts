// Serves AI SDK tools over MCP, and so an agent's methods, which `asTools` turns into such tools.
import { createInterface } from "node:readline";
import type { ApprovalRequest } from "../../agent/extend.ts";
import { LacunaError } from "../../values/errors.ts";
import { callback, checkOptions, optionsOf, text } from "../../values/options.ts";
import { untilAborted } from "../../values/signal.ts";
import { isTool, needsApproval, outputOf, type SdkTool, shownOf } from "../../values/tools.ts";
import { answerTo, type McpServer, mcpServer, type ServedTool, textOf } from "./serve.ts";

interface ServeOptions {
  /** What clients are told that the server is called. Default: `lacuna`. */
  name?: string | undefined;
  /** Decides on the tools that need approval. Only `true` lets one run. */
  approve?: ((request: ApprovalRequest) => boolean | Promise<boolean>) | undefined;
}

const serveOptions = optionsOf<ServeOptions>({ name: text, approve: callback });

/** Gives a maker of servers, and checks all that can be checked before a client comes. */
function serversOf(tools: Record<string, object>, given: ServeOptions, where: string): () => Promise<McpServer> {
  const { name = "lacuna", approve } = checkOptions(serveOptions, given, where);
  const wrong = (problem: string): LacunaError => new LacunaError("invalid", `${where}: ${problem}.`);
  const entries = Object.entries(tools ?? {}).map(([key, held]): [string, SdkTool] => {
    const tool = { ...held };
    if (!isTool(tool) || !tool.execute) throw wrong(`${key} is no tool with an \`execute\``);
    if (tool.needsApproval && !approve) throw wrong(`${key} needs approval, so pass \`approve\``);
    return [key, tool];
  });
  if (entries.length === 0) throw wrong('pass a record of tools, such as `await asTools(agent, ["triage"])`');
  let served: Promise<ServedTool[]> | undefined;
  return async () => {
    served ??= Promise.all(entries.map(([key, tool]) => servedTool(key, tool, approve)));
    return mcpServer({ name, version: "1", tools: await served });
  };
}

async function servedTool(name: string, tool: SdkTool, approve: ServeOptions["approve"]): Promise<ServedTool> {
  const { json, parse } = await (await import("../../contract/tool-input.ts")).inputOf(tool);
  return {
    name,
    description: tool.description ?? "",
    parameters: json,
    async call(args, abortSignal) {
      const input = await parse(structuredClone(args), name);
      const context = { toolCallId: crypto.randomUUID(), messages: [], abortSignal };
      if (await needsApproval(tool, input, context)) {
        const verdict = await untilAborted(
          approve?.({ id: context.toolCallId, method: name, args: [args] }),
          abortSignal,
        );
        if (verdict !== true) throw new Error(`${name} was not approved, and did not run.`);
      }
      const output = await outputOf(tool, input, context);
      const shown = await shownOf(tool, { toolCallId: context.toolCallId, input, output });
      return "value" in shown ? shown.value : shown.parts;
    },
  };
}

/**
 * Serves tools over MCP on standard input and output, until the input ends. Nothing else may write to standard output.
 * @example
 * await serveMcp(await asTools(new Support(), ["triage"]), { name: "support" });
 */
export async function serveMcp(tools: Record<string, object>, options: ServeOptions = {}): Promise<void> {
  const server = await serversOf(tools, options, "serveMcp")();
  const gone = new AbortController();
  const running = new Set<Promise<unknown>>();
  process.stdout.on("error", () => gone.abort());
  for await (const line of createInterface({ input: process.stdin })) {
    if (!line.trim()) continue;
    const answered = answerTo(server, line, gone.signal)
      .then(({ body }) => body && process.stdout.write(`${JSON.stringify(body)}\n`))
      .finally(() => running.delete(answered));
    running.add(answered);
  }
  await Promise.all(running);
}

/**
 * Serves tools over MCP's Streamable HTTP, as a handler for any framework's route. It does not ask who is calling.
 * @example
 * export const POST = mcpHandler(await asTools(new Support(), ["triage"]));
 */
export function mcpHandler(
  tools: Record<string, object>,
  options: ServeOptions = {},
): (request: Request) => Promise<Response> {
  const server = serversOf(tools, options, "mcpHandler");
  return async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
    // Browsers send this header, and any page that a user opens could otherwise call a server on their machine.
    if (request.headers.has("origin")) return new Response("Web pages may not call this server.", { status: 403 });
    const sent = request.body ? await textOf(request.body.pipeThrough(new TextDecoderStream())) : "";
    // Each request has its own server, since two clients may use one id, and neither may cancel the other's work.
    const { status, body } = await answerTo(await server(), sent, request.signal);
    return body ? Response.json(body, { status }) : new Response(null, { status });
  };
}
