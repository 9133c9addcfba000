import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { generateText } from "ai";
import { asTools } from "lacuna";
import { scripted } from "lacuna/testing";
import { mcpHandler } from "lacuna/tools";
import { expect, test, vi } from "vitest";
import { Shop } from "./fixtures/served.ts";

/** A model of the SDK's that calls one tool. */
function calling(toolName: string, input: object) {
  const doGenerate = vi.fn(async (_: any) => ({
    content: [{ type: "tool-call", toolCallId: "1", toolName, input: JSON.stringify(input) }],
    finishReason: { unified: "tool-calls" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }));
  return { specificationVersion: "v3", provider: "test", modelId: "test", supportedUrls: {}, doGenerate } as any;
}

test("the AI SDK gets a method's schema from its contract, and what a model may see of its result", async () => {
  const model = calling("find", { id: "A-1", after: "2024-01-01T00:00:00Z" });
  const { toolResults } = await generateText({ model, prompt: "Go", tools: await asTools(new Shop(), ["find"]) });
  expect(toolResults[0].output).toEqual({ id: "A-1", placed: "2024-01-01T00:00:00.000Z" });
  expect(model.doGenerate.mock.calls[0][0].tools[0]).toMatchObject({
    description: "Find an order.",
    inputSchema: {
      properties: {
        id: { maxLength: 6, description: expect.stringMatching(/^such as A-1001/) },
        after: { format: "date-time" },
      },
      required: ["id"],
    },
  });
});

test("bad input does not run a method, and a @confirm one waits for the SDK's approval", async () => {
  const shop = new Shop();
  const tools = await asTools(shop, ["refund"]);
  const ask = async (cents: number) =>
    (await generateText({ model: calling("refund", { cents }), prompt: "Go", tools })).content;
  expect((await ask(999_999)).at(-1)).toMatchObject({
    type: "tool-error",
    error: expect.stringContaining("at most 5000"),
  });
  expect((await ask(5)).at(-1)).toMatchObject({ type: "tool-approval-request" });
  await expect(tools.refund.execute({ cents: 999_999 })).rejects.toMatchObject({ code: "invalid" });
  expect(shop.refunded).toEqual([]);
  expect(await tools.refund.execute({ cents: 5 })).toBe(1);
});

test("a @confirm method beneath a served one asks the agent's approve", async () => {
  const shop = new Shop({ approve: ({ args }) => args[0] === 1 });
  const { settle } = await asTools(shop, ["settle"]);
  await expect(settle.execute({ cents: 2 })).rejects.toThrow(/refund/);
  await settle.execute({ cents: 1 });
  expect(shop.refunded).toEqual([1]);
});

test("a generator gives a list, and the signal ends a call", async () => {
  const stop = new AbortController();
  const shop = new Shop({
    model: scripted({ value: "bug" }),
    onEvent: ({ type }) => type === "call.start" && stop.abort(),
  });
  const { orders, classify } = await asTools(shop, ["orders", "classify"]);
  expect(await orders.execute({ ids: ["A"] })).toEqual([{ id: "A", placed: "1970-01-01T00:00:00.000Z" }]);
  await expect(classify.execute({ message: "a" }, { abortSignal: stop.signal })).rejects.toMatchObject({
    code: "aborted",
  });
});

test.each([
  [["wipe"], "invalid", /no method wipe that a model may see.*find, refund/],
  [[], "invalid", /list the methods/],
  [["each"], "contract", /Shop\.each cannot be a tool: its parameters have no JSON form/],
])("%j cannot be served", async (names, code, message) => {
  await expect(asTools(new Shop(), names as never)).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
});

test("the official MCP client lists and calls methods over HTTP", async () => {
  const shop = new Shop({ model: scripted({ value: "bug" }) });
  const tools = await asTools(shop, ["classify", "refund"]);
  expect(() => mcpHandler(tools)).toThrow("refund needs approval");
  const handler = mcpHandler(tools, { approve: ({ args }) => (args[0] as any).cents < 10 });
  const url = new URL("http://127.0.0.1/mcp");
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(url, { fetch: (to, init) => handler(new Request(to, init)) }));
  expect((await client.listTools()).tools[1].inputSchema.properties).toEqual({
    cents: { type: "number", maximum: 5000 },
  });
  expect((await client.callTool({ name: "classify", arguments: { message: "a" } })).content[0].text).toBe("bug");
  const refund = async (cents: number) => (await client.callTool({ name: "refund", arguments: { cents } })).isError;
  expect([await refund(999_999), await refund(50), await refund(5), shop.refunded]).toEqual([
    true,
    true,
    undefined,
    [5],
  ]);
  await client.close();
  const fromPage = new Request(url, { method: "POST", headers: { origin: "http://127.0.0.1" }, body: "{}" });
  expect((await handler(fromPage)).status).toBe(403);
});
