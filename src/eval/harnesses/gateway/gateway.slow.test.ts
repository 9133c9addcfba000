import { EventEmitter, once } from "node:events";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { type Answer, type Api, apis, startProvider } from "../../../../test/support/providers/index.ts";
import { resolveModel } from "../../../models/index.ts";
import type { Message } from "../../../values/message.ts";
import { defineHarness, type RunRequest, requestsOf } from "../../index.ts";
import { reachable } from "../../request/models.ts";
import { startPlainChat } from "../external/fixtures/plain-chat.ts";
import { attempt } from "../external/fixtures/task.ts";
import { programHarness } from "../external/harness.ts";
import type { Launch } from "../external/program.ts";

afterEach(() => void vi.unstubAllEnvs());

const usage = { input: 100, output: 10 };
const look: Answer = { calls: [{ name: "look", input: { at: "sky" } }], usage };

async function serve(api: Api, ...rest: Parameters<typeof startProvider> extends [Api, ...infer R] ? R : never) {
  const server = await startProvider(api, ...rest);
  onTestFinished(server.close);
  vi.stubEnv("ITS_OWN", server.key);
  return { ...server, model: `${server.model}@${server.url}#ITS_OWN` };
}

/** An attempt by a program that runs in this process. */
function run(program: (launch: Launch) => Promise<unknown>, request: Partial<RunRequest>, task = {}) {
  const harness = programHarness({
    ...{ name: "own", summary: "" },
    run: async (launch) => ({ answer: String(await program(launch).catch((error) => error)) }),
  });
  const own = defineHarness({ ...harness, check: () => {} });
  return attempt({ harness: own as never, environment: "local", ...request }, task);
}

/** A tool loop on the provider's package of the AI SDK. */
async function loop({ target, prompt, signal }: Launch): Promise<string> {
  vi.stubEnv("TOKEN", target?.key);
  const model = await resolveModel(await reachable(`${target?.provider}/${target?.name}@${target?.url}#TOKEN`));
  const messages: Message[] = [{ role: "user", parts: [{ type: "text", text: prompt }] }];
  const tools = [
    { name: "look", description: "Looks.", parameters: { type: "object", properties: { at: { type: "string" } } } },
  ];
  for (;;) {
    const { parts } = await model.send(
      { system: "Be brief.", messages, tools, settings: { maxOutputTokens: 500 } },
      signal,
    );
    const calls = parts.filter((part) => part.type === "call");
    if (calls.length === 0) return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    messages.push(
      { role: "assistant", parts },
      ...calls.map(({ id, name }) => ({ role: "tool" as const, id, name, text: "blue" })),
    );
  }
}

const post = ({ target }: Launch, body: unknown, path = "/chat/completions", key = target?.key) =>
  fetch(`${target?.url}${path}`, {
    method: "POST",
    headers: { authorization: `Bearer ${key}` },
    body: JSON.stringify(body),
  });
const user = (content: string) => ({ role: "user", content });
const hello = { stream: true, messages: [user("Hello")] };

describe.each(apis)("%s", (api) => {
  test("streams pass through, and become steps that give back the exact requests", async () => {
    const server = await serve(api, [look, look, { text: "It is blue.", usage }]);
    const { answer, usage: used, trajectory } = await run(loop, { model: server.model });
    expect([answer, server.violations]).toEqual(["It is blue.", []]);
    expect(used).toMatchObject({ requests: 3, inputTokens: 300, outputTokens: 30 });
    const step = {
      reasoning_content: expect.stringContaining("Thinking about turn"),
      tool_calls: [{ function_name: "look", arguments: { at: "sky" } }],
      observation: { results: [{ source_call_id: expect.any(String), content: expect.stringContaining("blue") }] },
      metrics: { prompt_tokens: 100, completion_tokens: 10 },
    };
    expect(trajectory?.steps).toMatchObject([
      { message: "Be brief." },
      { source: "user" },
      step,
      step,
      { message: "It is blue." },
    ]);
    expect(Array.from(requestsOf(trajectory!), ({ body }) => body)).toEqual(server.requests.map(({ body }) => body));
  });
});

test.each([
  [{ limits: { turns: 3 } }, "limits.turns"],
  [{ limits: { tokens: 330 } }, "limits.tokens"],
  [{ limits: { usd: 0.0004 } }, "limits.usd"],
])("%j stops a program that would go on for ever", async (request, reason) => {
  const server = await serve("anthropic", () => look);
  const result = await run(loop, { model: server.model, ...request });
  expect(result).toMatchObject({ status: "scored", stopped: expect.stringContaining(reason), usage: { requests: 3 } });
  expect(result.usage.usd).toBeCloseTo(0.00045, 8);
  expect(server.requests).toHaveLength(3);
});

test("requests at once get no more turns, and a dollar cap needs a price", async () => {
  const server = await serve("compatible", () => look);
  const all = (launch: Launch) => Promise.allSettled(Array.from({ length: 20 }, () => post(launch, hello)));
  expect((await run(all, { model: server.model, limits: { turns: 2 } })).stopped).toContain("limits.turns");
  expect(server.requests.length).toBeLessThanOrEqual(2);
  await expect(run(all, { model: server.model, limits: { usd: 1 } })).rejects.toThrow("price");
  const own = { settings: { price: { input: 1000, output: 0 } }, limits: { usd: 0.15 } };
  expect((await run(loop, { model: server.model, ...own })).usage).toMatchObject({ requests: 2, usd: 0.2 });
});

test("only ten requests are under way at once, so no more can pass a limit, and those cut off are charged", async () => {
  const server = await serve("compatible", () => look);
  const all = (launch: Launch) =>
    Promise.allSettled(Array.from({ length: 100 }, async () => (await post(launch, hello)).text()));
  expect((await run(all, { model: server.model, limits: { tokens: 50 } })).stopped).toContain("limits.tokens");
  expect(server.requests.length).toBeLessThanOrEqual(10);
  expect((await run(all, { model: server.model })).usage).toMatchObject({ requests: 100, inputTokens: 10_000 });

  const arrivals = new EventEmitter();
  const silent = await serve("compatible", () => new Promise(() => arrivals.emit("request")));
  const leave = (launch: Launch) =>
    Promise.race([once(arrivals, "request"), post(launch, { ...hello, messages: [user("word ".repeat(800))] })]);
  const { status, usage: used } = await run(leave, { model: silent.model });
  expect([status, used.requests, used.inputTokens > 1000]).toEqual(["scored", 1, true]);
});

test("the provider searches the web only for a task that may use it", async () => {
  const server = await startPlainChat(() => ({ text: "Hi", usage }));
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  const tools = [{ type: "function", function: { name: "web_search" } }, { type: "openrouter:web_search" }];
  const search = async (launch: Launch) => (await post(launch, { messages: [user("Hello")], tools })).text();
  const sent = async (task: object) => {
    const { trajectory } = await run(search, { model: server.model }, task);
    return Array.from(requestsOf(trajectory!), ({ body }) => body.tools);
  };
  expect(await sent({})).toEqual([tools.slice(0, 1)]);
  expect(await sent({ environment: { network: ["example.test"] } })).toEqual([tools.slice(0, 1)]);
  expect(await sent({ environment: { network: "open" } })).toEqual([tools]);
});

test("a token reaches only the run's model, and only while its program runs", async () => {
  const server = await serve("compatible", () => ({ text: "Hi", usage }));
  let kept: Launch | undefined;
  const result = await run(
    async (launch) => {
      kept = launch;
      const refused = [post(launch, hello, "/files"), post(launch, hello, undefined, server.key), post(launch, "text")];
      const stream = await (await post(launch, { ...hello, model: "dearer" })).text();
      return [...(await Promise.all(refused)).map(({ status }) => status), stream.includes("prompt_tokens")];
    },
    { model: server.model },
  );
  expect(result).toMatchObject({ answer: "404,401,400,false", usage: { requests: 1, inputTokens: 100 } });
  expect(server.requests.map(({ body }) => body.model)).toEqual(["mock"]);
  expect((await post(kept!, hello)).status).toBe(401);
});

test("a passing fault is retried and costs no turn, and a request that the program mends is no failure", async () => {
  const busy = { status: 529, headers: { "retry-after-ms": "1" } };
  const server = await serve("compatible", [busy, { overflow: true }, { text: "Hi", usage }]);
  const twice = async (launch: Launch) => [
    (await post(launch, hello)).status,
    await (await post(launch, hello)).text(),
  ];
  const result = await run(twice, { model: server.model, limits: { turns: 2 } });
  expect(result).toMatchObject({ status: "scored", answer: expect.stringMatching(/^400,/), usage: { requests: 1 } });
  expect(result.trajectory?.steps.map(({ source }) => source)).toEqual(["user", "system", "agent"]);
});

test.each<[Answer, string]>([
  [{ status: 404 }, "was not found"],
  [{ status: 400, message: "No such field for loopback-compatible-0123456789" }, "No such field for [key]"],
  [{ text: "Half of it", cut: true }, "failed"],
  [{ text: "Half of it", cut: "end" }, "ended early"],
  [{ text: "Half of it", cut: "error" }, "failed"],
])("%j leaves the attempt unscored, though the program hides it", async (answer, message) => {
  const server = await serve("compatible", () => answer);
  const result = await run(async (launch) => (await post(launch, hello)).text(), { model: server.model });
  expect(result).toMatchObject({
    status: "error",
    error: { code: "provider", message: expect.stringContaining(message) },
  });
  expect(JSON.stringify(result)).not.toMatch(/loopback-|redacted/);
});

test("a reply without counts, or one that the program walks away from, is charged by an estimate", async () => {
  const server = await serve("compatible", [
    { text: "x".repeat(400), usage: false },
    { text: "Slow", hang: "midway" },
  ]);
  const both = async (launch: Launch) => [await (await post(launch, hello)).text(), await post(launch, hello)];
  const result = await run(both, { model: server.model });
  expect(result).toMatchObject({ status: "scored", usage: { requests: 2 } });
  expect(result.usage.outputTokens).toBeGreaterThan(100);
});

test("a subagent gets a trajectory of its own, and a compacted conversation goes on in the agent's", async () => {
  const server = await startPlainChat(() => look);
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  const tools = [{ type: "function", function: { name: "look" } }];
  const { trajectory } = await run(
    async (launch) => {
      const ask = async (...messages: unknown[]): Promise<any> =>
        ((await (await post(launch, { tools, messages })).json()) as any).choices[0].message;
      await post(launch, { messages: [user(`Give this a title: ${launch.prompt}`)] });
      const first = await ask(user(launch.prompt));
      await ask(user("A part of the task"));
      await ask(user(launch.prompt), first, { role: "tool", tool_call_id: "renamed", content: "Part done" });
      await ask(user("A summary"));
    },
    { model: server.model },
  );
  expect(trajectory?.steps.map(({ message }) => message)).toEqual([
    expect.stringContaining("Write"),
    "",
    "",
    "A summary",
    "",
  ]);
  const subagents = trajectory?.subagent_trajectories ?? [];
  expect(subagents.map(({ steps }) => steps[0]?.message)).toEqual([
    expect.stringContaining("title"),
    "A part of the task",
  ]);
  expect(trajectory?.steps[1]?.observation?.results.slice(-2)).toEqual([
    { source_call_id: "call_0", subagent_trajectory_ref: [{ trajectory_id: subagents[1]?.trajectory_id }] },
    { source_call_id: "call_0", content: "Part done" },
  ]);
  expect(trajectory?.final_metrics?.total_prompt_tokens).toBe(500);
});

test("the official MCP client calls a task's tools, and one that is only recorded ends the work", async () => {
  const server = await serve("compatible", []);
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const about = { description: "", parameters: {} };
  const tools = [
    { ...about, name: "math.twice", run: ({ n }: any) => ({ twice: 2 * n }) },
    { ...about, name: "broken", run: () => Promise.reject(new Error("It broke.")) },
    { ...about, name: "submit" },
  ];
  const results: unknown[] = [];
  const result = await run(
    async (launch) => {
      const client = new Client({ name: "test", version: "1" });
      await client.connect(new StreamableHTTPClientTransport(new URL(launch.mcp!)));
      for (const { name } of (await client.listTools()).tools)
        results.push(await client.callTool({ name, arguments: { n: 2 } }));
      await client.close();
      await post(launch, hello);
    },
    { model: server.model },
    { tools },
  );
  expect(results).toMatchObject([
    { content: [{ text: '{"twice":4}' }] },
    { content: [{ text: "It broke." }], isError: true },
    {},
  ]);
  expect(result.outcome?.calls.map(({ name }) => name)).toEqual(["math.twice", "broken", "submit"]);
  expect([result.status, result.stopped, server.requests]).toEqual(["scored", undefined, []]);
});
