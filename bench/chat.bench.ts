// A chat route beside the AI SDK's. Both have the same loopback model, HTTP server and client, all in this process.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { getRequestListener } from "@hono/node-server";
import { convertToModelMessages, DefaultChatTransport, streamText, type UIMessage } from "ai";
import { Agent, type UserMessage } from "lacuna";
import { chatResponse } from "lacuna/ui";
import { type Figure, median } from "./figure.ts";

const [warmUps, rounds] = [20, 100];

/** You are a help desk. */
class Desk extends Agent {
  status(order: string): string {
    return `${order} has shipped.`;
  }

  chat(message: UserMessage): Promise<string> {
    return this.act({}, { thread: "chat", message });
  }
}

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer({ noDelay: true }, listener).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const seen = { requests: 0, firstText: 0 };

/** It looks an order up if it is asked for one, and pauses around its first word as a model does. */
const model: RequestListener = async (request, response) => {
  const body = await text(request);
  const send = (delta: object, finish_reason?: string): unknown =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  seen.requests++;
  response.writeHead(200, { "content-type": "text/event-stream" });
  send({ role: "assistant" });
  await sleep(20);
  if (body.includes("Where is A1") && !body.includes("A1 has shipped")) {
    const run = { name: "run", arguments: JSON.stringify({ code: 'this.status("A1")' }) };
    send({ tool_calls: [{ index: 0, id: "c", function: run }] }, "tool_calls");
  } else {
    seen.firstText = performance.now();
    send({ content: "Hello" });
    await sleep(40);
    send({ content: " there." }, "stop");
  }
  response.end("data: [DONE]\n\n");
};

async function ask(api: string, text: string): Promise<{ fromModel: number; fromSend: number; requests: number }> {
  const messages: UIMessage[] = [{ id: "1", role: "user", parts: [{ type: "text", text }] }];
  const asked = { chatId: crypto.randomUUID(), messages, messageId: undefined, abortSignal: undefined };
  const [start, before] = [performance.now(), seen.requests];
  let first: number | undefined;
  for await (const chunk of await new DefaultChatTransport({ api }).sendMessages({
    ...asked,
    trigger: "submit-message",
  })) {
    if (chunk.type === "text-delta") first ??= performance.now();
  }
  if (first === undefined) throw new Error(`No text came for "${text}".`);
  return { fromModel: first - seen.firstText, fromSend: first - start, requests: seen.requests - before };
}

export default async function (): Promise<Figure[]> {
  const dir = mkdtempSync(join(tmpdir(), "lacuna-bench-"));
  try {
    const baseURL = await listen(model);
    Object.assign(process.env, { LACUNA_BASE_URL: baseURL, LACUNA_MODEL: "compatible/bench" });
    const agent = (session: string): Desk => new Desk({ store: join(dir, "chats.db"), session });
    const ours = await listen(
      getRequestListener((request) =>
        chatResponse(request, { agent, reply: (desk, { message }) => desk.chat(message) }),
      ),
    );
    const theirModel = createOpenAICompatible({ name: "bench", baseURL })("bench");
    const theirs = await listen(
      getRequestListener(async (request) => {
        const messages = await convertToModelMessages(((await request.json()) as { messages: UIMessage[] }).messages);
        return streamText({ model: theirModel, system: "You are a help desk.", messages }).toUIMessageStreamResponse();
      }),
    );
    const samples = [];
    for (let round = 0; round < warmUps + rounds; round++)
      samples.push([await ask(ours, "Hi"), await ask(theirs, "Hi")]);
    const warm = samples.slice(warmUps);
    const of = (at: number, what: "fromModel" | "fromSend"): number =>
      median(warm.map((pair) => pair[at]?.[what] ?? Number.NaN));
    const fromModel = "from the model's first text to the client's";
    const fromSend = "from sending to the first text, with the model's 20 ms";
    return [
      { name: `${fromModel}, streamText`, value: of(1, "fromModel"), unit: "ms" },
      { name: `${fromModel}, Lacuna`, value: of(0, "fromModel"), unit: "ms" },
      { name: "the difference", value: of(0, "fromModel") - of(1, "fromModel"), unit: "ms", atMost: 10 },
      { name: `${fromSend}, streamText with no store`, value: of(1, "fromSend"), unit: "ms" },
      { name: `${fromSend}, Lacuna on SQLite`, value: of(0, "fromSend"), unit: "ms" },
      { name: "requests for a greeting", value: (await ask(ours, "Hi")).requests, unit: "", atMost: 1 },
      { name: "requests for one lookup", value: (await ask(ours, "Where is A1?")).requests, unit: "", atMost: 2 },
    ];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
