// One loopback server for the whole process, since an environment must know the port before its attempt starts.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../../values/errors.ts";

export type Handler = (request: IncomingMessage, response: ServerResponse, url: URL) => Promise<void>;

const handlers = new Map<string, Handler>();
let listening: Promise<number> | undefined;

/** The port on 127.0.0.1. The server starts at the first call, and never holds the process. */
export function gatewayPort(): Promise<number> {
  listening ??= (async () => {
    const server = createServer({ noDelay: true, keepAliveTimeout: 120_000 }, dispatch);
    server.on("connection", (socket) => socket.unref());
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    return (server.address() as AddressInfo).port;
  })();
  return listening;
}

/** Gives the handler all requests that carry a new token, until `signal` fires. */
export function register(handler: Handler, signal: AbortSignal): string {
  const token = `lacuna-${randomBytes(24).toString("hex")}`;
  if (!signal.aborted) handlers.set(token, handler);
  signal.addEventListener("abort", () => handlers.delete(token));
  return token;
}

/** In a form that the clients of all four APIs can show. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();
  const error = { type: "invalid_request_error", code: status, message };
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
}

function dispatch(request: IncomingMessage, response: ServerResponse): void {
  const url = URL.parse(request.url ?? "", "http://127.0.0.1") ?? new URL("http://127.0.0.1");
  const { authorization = "", "x-api-key": anthropic, "x-goog-api-key": google } = request.headers;
  const inPath = /^\/mcp\/(.+)$/.exec(url.pathname)?.[1];
  const tokens = [inPath, authorization.replace(/^Bearer /i, ""), anthropic, google, url.searchParams.get("key")];
  const handler = tokens.map((token) => handlers.get(String(token))).find(Boolean);
  if (handler) handler(request, response, url).catch((error) => refuse(response, 400, messageOf(error)));
  else refuse(response, 401, "This is not the token of a running attempt.");
}
