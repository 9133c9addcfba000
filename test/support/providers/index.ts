// Loopback servers that speak each provider's API and answer 400 to whatever breaks its rules.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { anthropic, vertex } from "./anthropic.ts";
import { bedrock } from "./bedrock.ts";
import { chat } from "./chat.ts";
import { gemini } from "./gemini.ts";
import { OllamaModels } from "./ollama.ts";
import { responses } from "./responses.ts";
import { checkUnicode, must, Prefix, Violation } from "./rules.ts";
import type { Answer, Conversation, Reply, SeenRequest, Tokens, Wire } from "./types.ts";

export type { Answer, SeenRequest };

const setups = {
  anthropic: [anthropic, "claude-haiku-4-5", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1"],
  openai: [responses, "gpt-5.4-mini", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"],
  google: [gemini, "gemini-3.5-flash", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/v1beta"],
  openrouter: [
    chat("openrouter"),
    "anthropic/claude-haiku-4.5",
    "OPENROUTER_API_KEY",
    "OPENROUTER_BASE_URL",
    "/api/v1",
  ],
  ollama: [chat("ollama"), "qwen3", "OLLAMA_API_KEY", "OLLAMA_BASE_URL", "/v1"],
  compatible: [chat("plain"), "mock", "LACUNA_API_KEY", "LACUNA_BASE_URL", "/v1"],
  deepseek: [chat("deepseek"), "deepseek-v4-pro", "LACUNA_API_KEY", "LACUNA_BASE_URL", "/v1"],
  bedrock: [bedrock, "us.anthropic.claude-haiku-4-5-20251001-v1:0", "AWS_BEARER_TOKEN_BEDROCK", "BEDROCK_URL", ""],
  vertex: [vertex, "claude-haiku-4-5@20251001", "VERTEX_TOKEN", "VERTEX_URL", "/v1"],
} satisfies Record<string, [wire: Wire, model: string, keyVariable: string, urlVariable: string, path: string]>;

export type Api = keyof typeof setups;
/** Those that have a provider of their own name. DeepSeek is reached as `compatible`, the clouds by their packages. */
export const apis = ["anthropic", "openai", "google", "openrouter", "ollama", "compatible"] satisfies Api[];

export interface Provider {
  /** `provider/name`, which reaches this server once `env` is set. */
  model: string;
  /** The key, the base URL and `LACUNA_MODEL`. */
  env: Record<string, string>;
  url: string;
  key: string;
  /** The requests that kept the rules. */
  requests: SeenRequest[];
  /** Why each of the others was refused. */
  violations: string[];
  close(): Promise<void>;
}

interface Options {
  /** Whether each reply begins with signed reasoning, which must come back intact or not at all. Default: true. */
  reasoning?: boolean;
  /** Whether `requests` is filled. Turn it off in a long benchmark. Default: true. */
  keep?: boolean;
  /** The window with which Ollama loads a model. Default: 262,144. */
  window?: number;
}

type Answers = Answer[] | ((request: SeenRequest) => Answer | Promise<Answer>);

/**
 * Starts a server. `answers` is a function of the request, or a list that is used in order.
 * @example
 * const provider = await startProvider("anthropic", ({ turn }) => ({ code: turn < 3 ? "1 + 1" : "finish(2)" }));
 */
export async function startProvider(api: Api, answers: Answers, options: Options = {}): Promise<Provider> {
  const [wire, name, keyVariable, urlVariable, path] = setups[api];
  const key = `loopback-${api}-0123456789`;
  const requests: SeenRequest[] = [];
  const violations: string[] = [];
  const cache = new Set<string>();
  const ollama = api === "ollama" ? new OllamaModels(options.window ?? 262_144) : undefined;
  let count = 0;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = Buffer.concat(await request.toArray());
    const given = wire.keyOf(request.headers);
    if (given !== key) return fail(response, wire, ...wire.badKey(String(given)));
    if (ollama && request.url?.startsWith("/api/"))
      return void response.end(JSON.stringify(ollama.answer(request.url, `${bytes}`)));
    must(wire.path.test(request.url ?? ""), `Nothing is served at ${request.url}.`);
    const body = JSON.parse(bytes.toString());
    must(api === "google" || api === "bedrock" || body.stream, "This server only streams.");
    checkUnicode(body);
    const prefix = new Prefix();
    const seen = viewOf(wire.read(body, prefix), { index: count++, body, headers: request.headers });
    ollama?.checkFits(Math.ceil(seen.text.length / 4), body);
    if (options.keep !== false) requests.push(seen);
    const answer = Array.isArray(answers) ? answers[seen.index] : await answers(seen);
    must(answer, `The test has no answer for request ${seen.index + 1}, which ends: ${seen.last.slice(-500)}`);
    if (answer.overflow) return fail(response, wire, 400, wire.overflow);
    if (answer.status) return fail(response, wire, answer.status, answer.message ?? "It failed.", answer.headers);
    if (answer.hang === true) return;
    must(!answer.search || seen.searches, "The test answers with a search, which is not switched on.");
    const reply = replyOf(answer, seen, prefix.useCache(cache), options.reasoning !== false);
    stream(response, wire.write(reply, prefix, body), answer, wire);
  }

  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 }, (request, response) => {
    serve(request, response).catch((error) => {
      // A client that was killed in mid-request broke no rule.
      if (!request.complete) return;
      violations.push(error instanceof Violation ? error.message : String(error.stack));
      fail(response, wire, 400, error.message);
    });
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  const model = `${api === "deepseek" ? "compatible" : api}/${name}`;
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  const env = { LACUNA_MODEL: model, [keyVariable]: key, [urlVariable]: url };
  return { model, env, url, key, requests, violations, close };
}

function viewOf(conversation: Conversation, rest: Pick<SeenRequest, "index" | "body" | "headers">): SeenRequest {
  const { system, messages } = conversation;
  const joined = (from: number): string =>
    messages
      .slice(from)
      .map(({ text }) => text)
      .join("\n\n");
  return {
    ...conversation,
    ...rest,
    turn: messages.filter(({ role }) => role === "assistant").length,
    last: joined(messages.findLastIndex(({ role }) => role === "assistant") + 1),
    get text() {
      return `${system}\n\n${joined(0)}`;
    },
  };
}

function replyOf(answer: Answer, seen: SeenRequest, input: Omit<Tokens, "output">, reasons: boolean): Reply {
  const cell: Answer["calls"] = answer.code === undefined ? [] : [{ name: "run", input: { code: answer.code } }];
  const calls = [...cell, ...(answer.calls ?? [])].map(({ id, name, input }, at) => ({
    id: id ?? `call_${seen.index}_${at}`,
    name,
    input: typeof input === "string" ? input : JSON.stringify(input),
  }));
  const text = "value" in answer ? JSON.stringify({ value: answer.value }) : (answer.text ?? "");
  const reasoning = answer.reasoning ?? (reasons ? `Thinking about turn ${seen.turn}.` : undefined);
  const output = Math.ceil([reasoning, text, ...calls.map((call) => call.input)].join("").length / 4);
  const counted = !answer.usage || answer.usage.input === undefined ? input : { input: 0, cached: 0, written: 0 };
  const tokens = answer.usage === false ? undefined : { ...counted, output, ...answer.usage };
  const { finish, reason, objectArguments, search } = answer;
  return { reasoning, text, calls, finish, reason, objectArguments, search, tokens };
}

function stream(response: ServerResponse, events: unknown[], { cut, hang }: Answer, wire: Wire): void {
  const sent = cut || hang ? events.slice(0, Math.max(1, Math.min(events.length >> 1, events.length - 3))) : events;
  const frames = [...sent, ...(cut === "error" ? [wire.streamError] : [])].map((event: any) => {
    if (wire.frame) return wire.frame(event);
    const data = typeof event === "string" ? event : JSON.stringify(event);
    return Buffer.from(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
  });
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (cut === true || hang) response.write(Buffer.concat(frames), () => cut && response.destroy());
  else response.end(Buffer.concat(frames));
}

function fail(response: ServerResponse, wire: Wire, status: number, message: string, headers = {}): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify(wire.error(status, message)));
}
