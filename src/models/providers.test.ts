import { inspect } from "node:util";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createAnthropic as createAnthropicV4 } from "anthropic-v4";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { type Api, apis } from "../../test/support/providers/index.ts";
import type { Message } from "../values/message.ts";
import { Conversation, failure, run, serve, user } from "./fixtures/conversation.ts";
import { providerKeys, resolveModel } from "./index.ts";
import { OverflowError, type Settings } from "./model.ts";

const media = (mediaType: string, bytes: string | Buffer, name?: string): Message => ({
  role: "user",
  parts: [{ type: "media", mediaType, data: Buffer.from(bytes).toString("base64"), name }],
});
const cell = { name: "run", input: { code: "1" } };

describe.each(apis)("%s", (api) => {
  test("reasoning is not lost between turns, and each request reads the last one from the cache", async () => {
    const server = await serve(api, [{ text: "Looking.", code: "a()" }, { calls: [cell, cell] }, { text: "Done." }]);
    const talk = new Conversation(server.model);
    const first = await talk.turn('{"$ref":"#/x"}');
    expect(first.parts.filter((part) => part.type !== "reasoning")).toMatchObject([
      { type: "text", text: "Looking." },
      { type: "call", name: "run", input: '{"code":"a()"}' },
    ]);
    expect(["reasoning", "text", "code"].map((type) => talk.streamed(type as "text"))).toEqual([
      "Thinking about turn 0.",
      "Looking.",
      '{"code":"a()"}',
    ]);
    const second = await talk.turn();
    const third = await talk.turn();
    const each = api === "anthropic" || api === "openrouter" ? 2 : 1;
    expect(server.requests.map((request) => request.signed)).toEqual([0, each, 2 * each]);
    expect(server.requests[1]?.last).toBe('{"$ref":"#/x"}');
    expect([second.usage.cachedTokens, third.usage.cachedTokens]).toEqual([
      first.usage.inputTokens,
      second.usage.inputTokens,
    ]);
  });

  test("a history that has lost its reasoning, as after a compaction, can still be sent", async () => {
    const server = await serve(api, () => ({ text: "Looking.", code: "a()" }));
    const talk = new Conversation(server.model);
    await talk.turn();
    const { parts } = talk.messages[1] as Message & { role: "assistant" };
    talk.messages.splice(0, 2, user("Summary."), {
      role: "assistant",
      parts: parts.filter(({ type }) => type !== "reasoning"),
    });
    await talk.turn();
    expect(server.requests[1]?.turn).toBe(1);
  });

  test("no history is refused for half an emoji, an empty part, broken JSON or a foreign id", async () => {
    const server = await serve(api, () => ({ text: "ok" }));
    const odd = ["", " \n", "\ud83d", "a\ude00", '{"code":"\\ud83d"}', '{"code":', "[1]", "null", '"x"', "😀", "{}"];
    const text = fc.constantFrom(...odd);
    const step = fc.record({
      said: text,
      thought: text,
      inputs: fc.array(text, { maxLength: 2 }),
      result: text,
      failed: fc.boolean(),
    });
    const property = fc.asyncProperty(text, fc.array(step, { maxLength: 4 }), async (system, steps) => {
      const talk = new Conversation(server.model, { system, tools: [{ ...run, description: system }] });
      talk.messages = steps.flatMap(({ said, thought, inputs, result, failed }, turn): Message[] => {
        const calls = inputs.map((input, at) => ({
          type: "call" as const,
          id: `functions.run:${turn}.${at}`,
          name: "run",
          input,
        }));
        const results = calls.map(({ id, name }) => ({ role: "tool" as const, id, name, text: result, failed }));
        const parts = [{ type: "reasoning" as const, text: thought }, { type: "text" as const, text: said }, ...calls];
        return [{ role: "assistant", parts }, ...results, user(result)];
      });
      talk.messages.unshift({ role: "user", parts: [] });
      await talk.turn();
    });
    await fc.assert(property, { seed: 2, numRuns: 12 });
  });

  test("a reply with nothing but reasoning does not spoil the next request", async () => {
    const server = await serve(api, [{ finish: "length" }, { finish: "filter" }, { text: "ok" }]);
    const talk = new Conversation(server.model);
    expect([await talk.turn(), await talk.turn(), await talk.turn()].map(({ finish }) => finish)).toEqual([
      "length",
      "filter",
      "stop",
    ]);
  });

  test("images and PDFs go as media, text files as text, and the rest is refused before any request", async () => {
    const server = await serve(api, () => ({ text: "ok" }));
    const talk = new Conversation(server.model);
    talk.messages = [
      media("image/png", "png"),
      media("application/pdf", "%PDF-"),
      media("application/json", "[1]", "a.json"),
    ];
    await talk.turn();
    expect(server.requests[0]?.last).toBe('[image/png]\n[application/pdf]\n<file name="a.json">\n[1]\n</file>');
    talk.messages = [media("application/zip", "PK", "a.zip")];
    expect(await failure(talk.turn())).toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("a.zip"),
    });
    expect(server.requests).toHaveLength(1);
  });

  test("a bad key fails at once, names its variable and appears nowhere in the error", async () => {
    const server = await serve(api, []);
    const variable = Object.keys(server.env).find((name) => name.endsWith("KEY"))!;
    vi.stubEnv(variable, "wrong-secret-123");
    const talk = new Conversation(server.model);
    const error = await failure(talk.turn());
    expect(error).toMatchObject({ code: "provider", retryable: false, message: expect.stringContaining(variable) });
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("wrong-secret");
    expect(talk.deltas).toEqual([]);
  });

  test("a prompt that is too long is an OverflowError, and is not sent again", async () => {
    const server = await serve(api, () => ({ overflow: true }));
    expect(await failure(new Conversation(server.model).turn())).toBeInstanceOf(OverflowError);
    expect(server.requests).toHaveLength(1);
  });
});

test.each([
  ["UTF-8 with a mark", Buffer.from("\ufeffé€\r\n</file>")],
  ["UTF-16", Buffer.from("\ufeffé€\r\n</file>", "utf16le")],
])("a text file saved as %s reads like a clean one, and cannot close its own tag", async (_, bytes) => {
  const server = await serve("compatible", [{ text: "ok" }]);
  const talk = new Conversation(server.model);
  talk.messages = [media("text/plain", bytes)];
  await talk.turn();
  expect(server.requests[0]?.last).toBe("<file>\né€\n<\\/file>\n</file>");
});

test("a stored history with a file in a code page can be sent, and the model is told", async () => {
  const server = await serve("compatible", [{ text: "ok" }]);
  const talk = new Conversation(server.model);
  talk.messages = [media("text/plain", Buffer.from("café au lait", "latin1"))];
  await talk.turn();
  expect(server.requests[0]?.last).toMatch(/^<file>\nThis file is not UTF-8 text/);
});

test("a server that repeats or omits call ids does not spoil the history", async () => {
  const same = { ...cell, id: "call_0" };
  const server = await serve("compatible", [
    { calls: [same, same] },
    { calls: [same] },
    { calls: [{ ...cell, id: "" }] },
    {},
  ]);
  const talk = new Conversation(server.model);
  for (let turn = 0; turn < 4; turn++) await talk.turn();
  const results = server.requests[3]!.messages.filter(({ role }) => role === "tool");
  expect(new Set(results.flatMap(({ ids }) => ids)).size).toBe(4);
});

describe("cache markers", () => {
  test.each(["anthropic", "openrouter"] as const)(
    "%s: a turn of over 20 blocks does not lose the cache",
    async (api) => {
      const server = await serve(api, () => ({ calls: Array(15).fill(cell) }));
      const talk = new Conversation(server.model);
      const [first, second] = [await talk.turn(), await talk.turn()];
      expect(first.usage.cacheWriteTokens).toBe(first.usage.inputTokens);
      expect(second.usage.cachedTokens).toBe(first.usage.inputTokens);
    },
  );

  test("a question that is asked once pays to cache only the system prompt", async () => {
    const server = await serve("anthropic", [{ text: "ok" }]);
    await new Conversation(server.model, {}).turn();
    const { system, messages } = server.requests[0]!.body;
    expect([system[0].cache_control, messages[0].content[0].cache_control]).toEqual([{ type: "ephemeral" }, undefined]);
  });

  test("OpenRouter's other models get none", async () => {
    const server = await serve("openrouter", [{ text: "ok" }]);
    await new Conversation("openrouter/qwen/qwen3-32b").turn();
    expect(JSON.stringify(server.requests[0]?.body)).not.toContain("cache_control");
  });

  test("OpenAI gets the cache key, and from gpt-5.6 a breakpoint after the system prompt", async () => {
    const server = await serve("openai", () => ({ text: "ok" }));
    for (const name of ["gpt-5.5", "gpt-5.6-luna"])
      await new Conversation(`openai/${name}`, { cacheKey: "k".repeat(99) }).turn();
    const [older, newer] = server.requests.map(({ body }) => body);
    expect(older.prompt_cache_key).toBe("k".repeat(64));
    expect(JSON.stringify(older)).not.toContain("breakpoint");
    expect(newer.input[0].content[0].prompt_cache_breakpoint).toEqual({ mode: "explicit" });
  });
});

test.each<[string, Settings["reasoning"], object]>([
  ["anthropic/claude-haiku-4-5", "low", { thinking: { type: "enabled", budget_tokens: 2048 } }],
  ["anthropic/claude-sonnet-4-20250514", "high", { thinking: { type: "enabled" } }],
  ["anthropic/claude-opus-4-7", "high", { thinking: { type: "adaptive" }, output_config: { effort: "high" } }],
  ["anthropic/claude-sonnet-5", "none", { thinking: { type: "disabled" } }],
  ["openai/gpt-5.4-mini", "none", { reasoning: { effort: "none" } }],
  ["openai/gpt-5-mini", "none", { reasoning: { effort: "minimal" } }],
  ["openai/o3", "none", { reasoning: { effort: "low" } }],
  ["google/gemini-2.5-pro", "none", { generationConfig: { thinkingConfig: { thinkingBudget: 128 } } }],
  ["google/gemini-3.8-flash", "none", { generationConfig: { thinkingConfig: { thinkingLevel: "low" } } }],
  ["google/gemini-3.5-flash", "high", { generationConfig: { thinkingConfig: { thinkingLevel: "high" } } }],
  ["openrouter/x/y", "medium", { reasoning: { effort: "medium" } }],
  ["ollama/qwen3", "none", { reasoning_effort: "none" }],
])("%s gets reasoning %s in its own terms", async (model, reasoning, body) => {
  const server = await serve(model.split("/")[0] as Api, [{ text: "ok" }]);
  await new Conversation(model, { settings: { reasoning } }).turn();
  expect(server.requests[0]?.body).toMatchObject(body);
});

test("the user's provider options win over Lacuna's, and leave the others in place", async () => {
  const server = await serve("openai", [{ text: "ok" }]);
  const providerOptions = { openai: { reasoningEffort: "xhigh" } };
  await new Conversation(server.model, { settings: { reasoning: "low", maxOutputTokens: 99, providerOptions } }).turn();
  expect(server.requests[0]?.body).toMatchObject({
    reasoning: { effort: "xhigh" },
    max_output_tokens: 99,
    store: false,
  });
});

describe("a model that the user built", () => {
  test.each([
    ["v3", createAnthropic],
    ["v4", createAnthropicV4],
  ])("of specification %s gets markers, media, reasoning and a price", async (version, create) => {
    const server = await serve("anthropic", () => ({ code: "1" }));
    const model = create({ baseURL: server.url, apiKey: server.key })("claude-haiku-4-5");
    expect(model.specificationVersion).toBe(version);
    const talk = new Conversation(model, { tools: [run], settings: { reasoning: "low" } });
    talk.messages.push(media("image/png", "png"));
    const [first, second] = [await talk.turn(), await talk.turn()];
    expect(server.requests[1]).toMatchObject({
      signed: 2,
      text: expect.stringContaining("[image/png]"),
      body: { thinking: { type: "enabled" } },
    });
    expect(second.usage.cachedTokens).toBe(first.usage.inputTokens);
    expect(second.usage.usd).toBeGreaterThan(0);
  });

  test("does not leak a key that Lacuna never saw", async () => {
    const server = await serve("openai", []);
    const error = await failure(
      new Conversation(createOpenAI({ baseURL: server.url, apiKey: "hunter2" })("gpt-5")).turn(),
    );
    expect(error.message).toContain("did not accept the key");
    expect(inspect(error, { depth: null })).not.toContain("hunter2");
  });

  test("of an older specification, or no model at all, is refused with the remedy", async () => {
    const old = { specificationVersion: "v2", provider: "p", modelId: "m", doStream() {} };
    await expect(resolveModel(old as any)).rejects.toThrow(/v3 or v4. Upgrade/);
    for (const spec of [null, {}, createOpenAI])
      await expect(resolveModel(spec as any)).rejects.toThrow(/must be a string/);
  });
});

describe("the environment", () => {
  test("is read afresh, and an unchanged one gives the same model", async () => {
    const first = await serve("compatible", []);
    const model = await resolveModel(first.model);
    expect(await resolveModel(first.model)).toBe(model);
    const second = await serve("compatible", [{ text: "ok" }]);
    await new Conversation(second.model).turn();
    expect([first.requests.length, second.requests.length]).toEqual([0, 1]);
  });

  test.each(["gpt-5", "openai/", "constructor/x", "opnai/gpt-5", ""])(
    "%j is refused with the providers' names",
    async (spec) => {
      await expect(resolveModel(spec)).rejects.toMatchObject({
        code: "invalid",
        message: expect.stringContaining("openrouter"),
      });
    },
  );

  test.each([
    ["anthropic", "ANTHROPIC_API_KEY", " "],
    ["openai", "OPENAI_API_KEY", "secret\nkey"],
    ["compatible", "LACUNA_BASE_URL", ""],
    ["compatible", "LACUNA_BASE_URL", "localhost:8080"],
    ["compatible", "LACUNA_BASE_URL", "http://me:secret@127.0.0.1:1"],
  ] as const)("%s with %s=%j fails before any request, naming the variable", async (api, variable, value) => {
    const server = await serve(api, []);
    vi.stubEnv(variable, value);
    const { message } = await failure(resolveModel(server.model));
    expect(message).toContain(variable);
    expect(message).not.toContain("secret");
  });

  test.each(["anthropic", "openai", "google", "openrouter"] as const)(
    "%s takes a bare host, as its vendor's SDK does",
    async (api) => {
      const server = await serve(api, [{ text: "ok" }]);
      vi.stubEnv(Object.keys(server.env).find((name) => name.endsWith("URL"))!, `${new URL(server.url).origin}/`);
      await new Conversation(providerKeys[api].model).turn();
      expect(server.requests).toHaveLength(1);
    },
  );

  test("OLLAMA_HOST needs no scheme", async () => {
    const server = await serve("ollama", [{ text: "ok" }]);
    vi.stubEnv("OLLAMA_BASE_URL", "");
    vi.stubEnv("OLLAMA_HOST", new URL(server.url).host);
    expect((await new Conversation(server.model).turn()).usage.usd).toBe(0);
  });

  test("GEMINI_API_KEY is found, also with a line ending from a Windows file", async () => {
    const server = await serve("google", [{ text: "ok" }]);
    vi.stubEnv("GOOGLE_GENERATIVE_AI_API_KEY", "");
    vi.stubEnv("GEMINI_API_KEY", `${server.key}\r`);
    await new Conversation(server.model).turn();
    expect(providerKeys.google.variable).toBe("GEMINI_API_KEY");
  });
});
