import { waitForUpdate } from "@pydantic/genai-prices";
import { expect, test } from "vitest";
import { noUsage } from "../values/usage.ts";
import { Conversation, serve, user } from "./fixtures/conversation.ts";
import { providerKeys, resolveModel } from "./index.ts";
import { lookUp } from "./usage.ts";

test("every listed model can be priced, also when a server's parts exceed their totals", async () => {
  const parts = { cachedTokens: 900, cacheWriteTokens: 300, reasoningTokens: 70 };
  const costs: number[] = [];
  for (const { id: providerId, models } of (await waitForUpdate())!) {
    for (const { id } of models) {
      for (const total of [5, 5000]) {
        const usage = { ...noUsage, ...parts, inputTokens: total, outputTokens: total };
        const listing = await lookUp(id, { providerId }, usage);
        if (listing) costs.push(listing.usd);
      }
    }
  }
  expect(costs.length).toBeGreaterThan(1000);
  expect(costs.filter((usd) => !(usd >= 0 && usd < 10))).toEqual([]);
});

test.each(["anthropic", "openai", "google", "openrouter"] as const)(
  "%s's default model has a price and a window",
  async (api) => {
    await serve(api, []);
    const model = await resolveModel(providerKeys[api].model);
    expect(await model.priced()).toBe(true);
    expect(model.contextTokens).toBeGreaterThan(100_000);
  },
);

test("Anthropic's cached tokens count as input, at their own prices", async () => {
  const server = await serve("anthropic", [{ usage: { input: 1000, cached: 100, written: 100, output: 10 } }]);
  const { usage } = await new Conversation(server.model).turn();
  expect(usage).toMatchObject({ inputTokens: 1000, cachedTokens: 100, cacheWriteTokens: 100, outputTokens: 10 });
  expect(usage.usd).toBeCloseTo((800 * 1 + 100 * 0.1 + 100 * 1.25 + 10 * 5) / 1e6, 9);
});

test("OpenRouter's own cost wins over the list", async () => {
  const server = await serve("openrouter", [{ text: "ok" }]);
  expect((await new Conversation(server.model).turn()).usage.usd).toBe(0.0125);
});

test("a server that counts nothing still uses up a token limit, and has no price", async () => {
  const server = await serve("compatible", [{ text: "x".repeat(400), usage: false }], { reasoning: false });
  const { usage } = await new Conversation(server.model, { messages: [user("y".repeat(4000))] }).turn();
  expect(usage).toEqual({ ...noUsage, requests: 1, inputTokens: 1005, outputTokens: 100 });
  expect(await (await resolveModel(server.model)).priced()).toBe(false);
});

test("a price in the settings costs a model that has none, and wins over the list", async () => {
  const price = { input: 2, output: 10, cacheRead: 0.5 };
  for (const api of ["compatible", "anthropic"] as const) {
    const server = await serve(api, [{ usage: { input: 1000, cached: 200, output: 10 } }]);
    const { usage } = await new Conversation(server.model, { settings: { price } }).turn();
    expect(usage.usd).toBeCloseTo((800 * 2 + 200 * 0.5 + 10 * 10) / 1e6, 9);
    expect(await (await resolveModel(server.model)).priced({ price })).toBe(true);
  }
});

test("a write to the one-hour cache costs twice the input", async () => {
  const server = await serve("anthropic", () => ({ usage: { input: 1000, written: 1000, output: 0 } }));
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral", ttl: "1h" } } };
  for (const price of [undefined, { input: 1, output: 5, cacheWrite: 1.25 }]) {
    const { usage } = await new Conversation(server.model, { settings: { providerOptions, price } }).turn();
    expect(usage.usd).toBeCloseTo((1000 * 2 + usage.outputTokens * 5) / 1e6, 9);
  }
});

test.each([
  ["openai", "gpt-5.4-mini", 272_000],
  ["openai", "gpt-5.6-luna", 922_000],
  ["openai", "gpt-4.1", 1_000_000],
  ["anthropic", "claude-haiku-4-5", 200_000],
])("%s/%s takes a prompt of %i tokens", async (providerId, name, tokens) => {
  expect((await lookUp(name, { providerId }))?.contextTokens).toBe(tokens);
});
