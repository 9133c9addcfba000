// This file and oauth.ts load the MCP SDK. They are themselves loaded at the first connection.
import type { ChildProcess } from "node:child_process";
import {
  Client,
  ProtocolError,
  ReadBuffer,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Tool,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { z } from "zod";
import type { Environment, Process, SpawnOptions } from "../../environment/environment.ts";
import { hold } from "../../environment/host.ts";
import { httpFetch } from "../../values/http.ts";
import { atMost } from "../../values/signal.ts";
import type { Account } from "./account.ts";
import { bearer } from "./oauth.ts";
import type { Server } from "./options.ts";
import { wrapTools } from "./tools.ts";

const maxBufferSize = 64 << 20;
const graceMs = 2000;

export interface Link {
  client: Client;
  close(): Promise<void>;
}

export const isRefusal = (error: unknown): boolean => error instanceof ProtocolError;
export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

export const isUnauthorized = (error: unknown): boolean =>
  error instanceof UnauthorizedError || Object(error).status === 401;

/** The tool has run by the time its result could be judged, so the SDK is not allowed to withhold any of it. */
export function callTool(
  client: Client,
  tool: Tool,
  args: object,
  options: RequestOptions,
): Promise<Record<string, unknown>> {
  const params = { name: tool.name, arguments: { ...args } };
  // Only the newer protocol needs the SDK's own method, which copies some arguments into headers.
  return client.getProtocolEra() === "modern"
    ? client.callTool(params, { ...options, toolDefinition: { name: tool.name, inputSchema: tool.inputSchema } })
    : client.request({ method: "tools/call", params }, z.looseObject({}), options);
}

/** `complain` gets what a program writes to stderr. */
export async function connect(
  server: Server,
  account: Account | undefined,
  options: { timeout: number; signal: AbortSignal },
  complain: (chunk: Buffer) => void,
): Promise<Link> {
  const transport = transportOf(server, account, complain);
  const isHttp = transport instanceof StreamableHTTPClientTransport;
  // Over stdio, asking for the protocol's revision would start the program twice.
  const versionNegotiation = { mode: isHttp ? "auto" : "legacy" } as const;
  const client = new Client({ name: "lacuna", version: "1" }, { versionNegotiation, logger: {} });
  // The SDK has no way to let the host exit while a server is idle. A pending request's timer keeps it alive.
  const keep = (held: boolean): void => {
    const child = (transport as { _process?: ChildProcess })._process;
    if (child) hold(child, held);
  };
  const close = async (): Promise<void> => {
    keep(true);
    if (isHttp) await atMost(graceMs, transport.terminateSession());
    await client.close();
  };
  try {
    await client.connect(transport, options);
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
  keep(false);
  const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => deliver?.(wrapTools(message), extra);
  return { client, close };
}

function transportOf(server: Server, account: Account | undefined, complain: (chunk: Buffer) => void): Transport {
  if ("url" in server) {
    const url = new URL(server.url);
    const options = {
      requestInit: { headers: { ...server.headers } },
      ...(account && { authProvider: bearer(server, account) }),
    };
    if (server.type === "sse") return new SSEClientTransport(url, { ...options, fetch: httpFetch });
    // The optional stream of notifications would keep the host alive, and tools are listed anew for each call anyway.
    const quiet = async (target: string | URL, init?: RequestInit): Promise<Response> =>
      init?.method === "GET" && !new Headers(init.headers).has("last-event-id")
        ? new Response(null, { status: 405 })
        : httpFetch(target, init);
    return new StreamableHTTPClientTransport(url, { ...options, fetch: quiet });
  }
  const { command, args = [], env = {}, cwd, environment } = server;
  const place = { env, ...(cwd && { cwd }) };
  if (environment) return inside(environment, [command, ...args], place, complain);
  const transport = new StdioClientTransport({ command, args: [...args], ...place, stderr: "pipe", maxBufferSize });
  transport.stderr?.on("data", complain);
  return transport;
}

function inside(
  environment: Environment,
  argv: string[],
  options: SpawnOptions,
  complain: (chunk: Buffer) => void,
): Transport {
  const buffer = new ReadBuffer({ maxBufferSize });
  let child: Process | undefined;
  const transport: Transport = {
    async start() {
      child = await environment.spawn(argv, options);
      child.stderr.on("data", complain);
      child.stdout.on("data", (chunk: Buffer) => {
        try {
          buffer.append(chunk);
          for (let next = buffer.readMessage(); next; next = buffer.readMessage()) transport.onmessage?.(next);
        } catch (error) {
          complain(Buffer.from(String(error)));
          child?.kill();
        }
      });
      void child.exited.then(() => transport.onclose?.());
    },
    send: async (message) => void child?.stdin.write(serializeMessage(message)),
    async close() {
      child?.stdin.end();
      if (child) await atMost(graceMs, child.exited);
      child?.kill();
    },
  };
  return transport;
}
