// One replica. It keeps nothing between requests: each makes an agent on the chat's session, and disposes of it.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type ErrorCode, LacunaError, pendingApprovals, restore, resume } from "lacuna";
import { Desk } from "./desk.ts";
import { standIn } from "./stand-in.ts";

const route = /^(\w+) \/chats\/([\w-]{1,64})\/(?:(messages|approvals|orders)|approvals\/([\w-]+)\/(yes|no))$/;
const statuses: Partial<Record<ErrorCode, number>> = { busy: 409, invalid: 400 };
const maxBytes = 10_000;
const store = process.env.LACUNA_STORE || ".lacuna/desk.db";

async function bodyOf(request: IncomingMessage): Promise<string> {
  const { "content-length": bytes = 0, "transfer-encoding": chunked } = request.headers;
  if (chunked || Number(bytes) > maxBytes) {
    throw new LacunaError("invalid", `Send a body of at most ${maxBytes} bytes, with its length.`);
  }
  return text(request);
}

async function answer(request: IncomingMessage, send: (line: object) => void): Promise<object> {
  if (request.method === "GET" && request.url === "/approvals") return pendingApprovals(store);
  const [, verb, session, what, id, verdict] = route.exec(`${request.method} ${request.url}`) ?? [];
  await using desk = new Desk({
    model: process.env.LACUNA_MODEL || standIn(),
    store,
    session,
    // Whoever writes the messages steers the model's code.
    sandbox: true,
    limits: { turns: 10 },
    approve: () => "later",
    // Other events hold the prompt and the agent's fields, which are not for the customer.
    onEvent(event) {
      if (event.type === "text" || event.type === "say") send({ type: event.type, text: event.text });
      if (event.type === "reset") send({ type: "reset" });
    },
  });
  if (verb === "GET" && what === "approvals") return await pendingApprovals(desk);
  // Until the session opens, the fields are as the constructor made them.
  if (verb === "GET" && what === "orders") return (await restore(desk)).orders;
  if (verb === "POST" && what === "messages") return { type: "answer", text: await desk.reply(await bodyOf(request)) };
  if (verb !== "POST" || !id) throw new LacunaError("invalid", "There is no such route.");
  send({ type: "decision", ...(await desk.decide(id, verdict === "yes", await bodyOf(request))) });
  return { type: "answer", text: await resume<string>(desk, id) };
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const send = (line: object): void => void response.write(`${JSON.stringify(line)}\n`);
  response.setHeader("content-type", "application/x-ndjson");
  try {
    send(await answer(request, send));
  } catch (error) {
    const status = error instanceof LacunaError ? statuses[error.code] : undefined;
    if (!status) console.error(error);
    if (!response.headersSent) response.statusCode = status ?? 500;
    send({ type: "error", text: status ? (error as Error).message : "The desk failed. Try again." });
  }
  response.end();
}

const server = createServer(serve).listen(Number(process.env.PORT ?? 8001), "127.0.0.1", () =>
  console.log(`Process ${process.pid} serves http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
