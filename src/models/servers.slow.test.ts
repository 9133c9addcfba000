// What single servers and clouds need that others do not.
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createVertexAnthropic } from "@ai-sdk/google-vertex/anthropic";
import { countTokens } from "gpt-tokenizer";
import { describe, expect, test } from "vitest";
import type { Provider } from "../../test/support/providers/index.ts";
import type { Message } from "../values/message.ts";
import { Conversation, failure, run, serve, user } from "./fixtures/conversation.ts";
import { resolveModel } from "./index.ts";
import { OverflowError } from "./model.ts";
import { mostTokens } from "./tokens.ts";

const foreign = (id: string): Message[] => [
  { role: "assistant", parts: [{ type: "call", id, name: "run", input: "{}" }] },
  { role: "tool", id, name: "run", text: "ok" },
];

test.each([
  ["deepseek-v4-pro", 0],
  ["under-another-name", 1],
])("DeepSeek as %s takes replies that have lost their reasoning, after %i refusals", async (name, refusals) => {
  const server = await serve("deepseek", () => ({ code: "1" }));
  const talk = new Conversation(`compatible/${name}`);
  talk.messages.push(...foreign("a"));
  await talk.turn();
  await talk.turn();
  expect(server.violations).toHaveLength(refusals);
  expect(server.requests[1]?.body.messages.at(-2).reasoning_content).toBe("Thinking about turn 1.");
});

test.each([
  ["compatible", "mistral-large"],
  ["openai", "gpt-5.4-mini"],
] as const)("%s/%s takes a call that another provider named", async (api, name) => {
  const server = await serve(api, [{ text: "ok" }]);
  const talk = new Conversation(`${api}/${name}`);
  talk.messages.push(...foreign("call_".repeat(20)));
  await talk.turn();
  expect(server.requests[0]?.turn).toBe(1);
});

describe("Ollama", () => {
  test("is never sent more than its loaded window, from the first request on", async () => {
    const server = await serve("ollama", () => ({ text: "ok" }), { window: 2048 });
    const error = await failure(new Conversation(server.model, { messages: [user("word ".repeat(2000))] }).turn());
    expect(error).toBeInstanceOf(OverflowError);
    expect(error.message).toMatch(/window of 2048.*OLLAMA_CONTEXT_LENGTH/);
    expect((await resolveModel(server.model)).contextTokens).toBe(2048);
    await new Conversation(server.model, { messages: [user("word ".repeat(1000))] }).turn();
    expect(server.requests.map(({ body }) => body.max_tokens < 1048)).toEqual([true]);
  });

  test.each([
    "The committee postponed its decision until further evidence had been gathered. ",
    'const total = rows.filter((row) => row.kind === "a").length;\n',
    "3.14159, 2718281, 0.5772156; ",
    "委员会推迟了决定，直到收集到更多证据。",
    "Комитет отложил решение до получения новых данных. ",
    "9f86d081884c7d659a2feaa0c55ad015 q83vEjRWeJCrze8SNFZ4kA== ",
  ])("has its prompts counted on the high side: %j", (sample) => {
    const text = sample.repeat(50);
    const ratio = mostTokens({ system: text, messages: [] }) / countTokens(text);
    expect(ratio).toBeGreaterThan(1);
    expect(ratio).toBeLessThan(2.5);
  });
});

const clouds = {
  bedrock: ({ url, key }: Provider) => createAmazonBedrock({ baseURL: url, apiKey: key, region: "us-east-1" }),
  vertex: ({ url, key }: Provider) =>
    createVertexAnthropic({ baseURL: url, project: "p", location: "l", generateAuthToken: async () => key }),
};

describe.each(["bedrock", "vertex"] as const)("Claude on %s", (api) => {
  async function open(settings = {}) {
    const server = await serve(api, () => ({ code: "1" }));
    const model = clouds[api](server)(server.model.slice(api.length + 1));
    return { server, talk: new Conversation(model, { tools: [run], settings }) };
  }

  test("gets cache markers, reasoning and a price", async () => {
    const { server, talk } = await open({ reasoning: "low" });
    talk.messages.push(...foreign("functions.run:0"));
    const [first, second] = [await talk.turn(), await talk.turn()];
    const { body, signed } = server.requests[1]!;
    expect(body.additionalModelRequestFields ?? body).toMatchObject({ thinking: { budget_tokens: 2048 } });
    expect(signed).toBeGreaterThan(0);
    expect(second.usage.cachedTokens).toBe(first.usage.inputTokens);
    expect(second.usage.usd).toBeGreaterThan(0);
  });

  test("pays more for the one-hour cache", async () => {
    const providerOptions = { anthropic: { cacheControl: { type: "ephemeral", ttl: "1h" } } };
    const { usage } = await (await open({ providerOptions })).talk.turn();
    const rate = api === "bedrock" ? 1.1 : 1;
    expect(usage.usd).toBeCloseTo((rate * (usage.cacheWriteTokens * 2 + usage.outputTokens * 5)) / 1e6, 9);
  });
});
