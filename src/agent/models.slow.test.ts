// Whole calls against the strict servers: falling back, hosted tools, and replies that did not end well.
import { join } from "node:path";
import { anthropic } from "@ai-sdk/anthropic";
import { describe, expect, test } from "vitest";
import type { Answer, Api } from "../../test/support/providers/index.ts";
import { tempDir } from "../../test/support/temp.ts";
import { Agent, type AgentEvent, type CallOptions } from "../index.ts";
import { failure, hurry, serve } from "../models/fixtures/conversation.ts";
import { record, replay } from "../testing/index.ts";

class Desk extends Agent {
  static override options = { sandbox: false, check: false };
  marks = 0;

  /** Work it out. */
  work(options?: CallOptions<number>): Promise<number> {
    return this.act({}, { thread: "t", ...options });
  }

  /** List them. */
  list(options?: CallOptions<{ n: number }[]>): Promise<{ n: number }[]> {
    return this.predict({}, options);
  }
}

const down: Answer = { status: 503 };
const mark: Answer = { text: "Looking.", code: "this.marks++" };
const done: Answer = { code: "finish(this.marks)" };

describe("a list of models", () => {
  test.each<[Api, Api]>([
    ["anthropic", "openai"],
    ["openai", "google"],
    ["google", "deepseek"],
    ["compatible", "anthropic"],
    ["openrouter", "ollama"],
  ])("goes on from %s to %s in mid-call, and back at the next call", async (a, b) => {
    hurry();
    const first = await serve(a, [mark, down, down, done]);
    const second = await serve(b, [mark, done]);
    const desk = new Desk({ model: [first.model, second.model] });
    expect([await desk.work({ limits: { turns: 3 } }), await desk.work()]).toEqual([2, 2]);
    expect([first.violations, second.violations]).toEqual([[], []]);
    expect(second.requests[0]?.text).toContain("this.marks++");
    expect(await desk.events.find({ type: "fallback" })).toMatchObject([
      { from: first.model, to: second.model, reason: expect.stringContaining("503") },
    ]);
  });

  test.each<Answer>([
    { status: 429, message: "enforced_spend_limit_reached" },
    { status: 429, headers: { "retry-after": "60" } },
    { hang: true },
  ])("leaves a model at once after %j", async (answer) => {
    const first = await serve("compatible", () => answer);
    const second = await serve("anthropic", [{ value: [] }]);
    const settings = { stallSeconds: answer.hang ? 0.5 : 300 };
    expect(await new Desk({ model: [first.model, second.model], settings }).list()).toEqual([]);
    expect(first.requests.length).toBeLessThanOrEqual(1);
  });

  test("goes on with the next after a compaction, and does not compact again", async () => {
    const tooLong = { status: 400, message: "prompt is too long" };
    const first = await serve("anthropic", [mark, tooLong, { text: "One mark." }, { status: 402 }]);
    const second = await serve("compatible", [done]);
    expect(await new Desk({ model: [first.model, second.model] }).work()).toBe(1);
    expect(second.requests).toHaveLength(1);
  });

  test("fails with every model's reason, and does not hide a wrong request", async () => {
    hurry();
    const first = await serve("anthropic", [{ status: 402 }, { status: 400, message: "No such option." }]);
    const second = await serve("compatible", () => down);
    const desk = new Desk({ model: [first.model, second.model] });
    const message = expect.stringMatching(/out of credit.*failed 6 times/s);
    expect(await failure(desk.list())).toMatchObject({ code: "provider", retryable: true, message });
    await expect(desk.list()).rejects.toThrow(/No such option/);
    expect(second.requests).toHaveLength(6);
  });

  test("is checked whole before the first request, and a price is for the models that have none", async () => {
    const first = await serve("anthropic", [{ value: [], usage: { input: 1e6, output: 1 } }]);
    const second = await serve("compatible", []);
    expect(() => new Desk({ model: [] })).toThrow(/model/);
    await expect(new Desk({ model: [first.model, "opnai/x"] }).list()).rejects.toThrow(/names no model/);
    const desk = new Desk({ model: [first.model, second.model], limits: { usd: 5 } });
    await expect(desk.list()).rejects.toThrow(/compatible\/mock is not known. Set settings.price/);
    await desk.list({ settings: { price: { input: 100, output: 100 } } });
    expect((await desk.events.usage()).usd).toBeCloseTo(1);
  });
});

test("a price holds a dollar limit, and stays with the model that it was given for", async () => {
  const own = await serve("compatible", () => ({ ...mark, usage: { input: 1e6, output: 1 } }));
  const other = await serve("anthropic", [{ value: [], usage: { input: 1e6, output: 1 } }]);
  const desk = new Desk({ model: own.model, settings: { price: { input: 3, output: 3 } } });
  await expect(desk.work({ limits: { usd: 5 } })).rejects.toThrow(/limits.usd/);
  await desk.list({ model: other.model });
  expect((await desk.events.usage()).usd).toBeCloseTo(7);
});

test("an answer that is stopped spends the budget", async () => {
  const server = await serve("compatible", () => ({ text: "First half. ".repeat(20), hang: "midway" }));
  const stop = new AbortController();
  const onEvent = ({ type }: AgentEvent) => type === "text" && stop.abort();
  const desk = new Desk({ model: server.model, budget: { usd: 1 }, settings: { price: { input: 1e5, output: 1e5 } } });
  const stopped = await failure(desk.work({ signal: stop.signal, onEvent }));
  expect(stopped).toMatchObject({ code: "aborted", usage: { requests: 1 } });
  expect((await desk.events.usage()).usd).toBeGreaterThan(1);
  expect((await failure(desk.work())).code).toBe("budget");
});

describe("hosted tools", () => {
  const settings = { hostedTools: ["web_search" as const] };
  const search = { ...mark, search: "kettles" };

  test.each<Api>(["anthropic", "openai", "google", "openrouter"])(
    "%s: a search is logged, and the thread goes on with it and without it",
    async (api) => {
      const server = await serve(api, [search, done, done]);
      const desk = new Desk({ model: server.model });
      expect([await desk.work({ settings }), await desk.work()]).toEqual([1, 1]);
      const replies: any[] = await desk.events.find({ type: "reply" });
      const hosted = replies.flatMap(({ parts }) => parts).filter(({ type }) => type === "hosted");
      expect(JSON.stringify(hosted)).toContain("example.com/found");
      expect(server.requests.map(({ searches }) => Boolean(searches))).toEqual([true, true, false]);
      expect(server.violations).toEqual([]);
    },
  );

  test("what one model found reaches the next as text, and a recording keeps it", async () => {
    const first = await serve("anthropic", [search, { status: 402 }, search, done]);
    const second = await serve("compatible", [done]);
    const own = { hostedTools: [anthropic.tools.webSearch_20250305({ maxUses: 2 })] };
    await new Desk({ model: [first.model, second.model], settings: own }).work();
    expect(first.requests[1]?.body.tools[1].max_uses).toBe(2);
    expect(second.requests[0]?.text).toContain("example.com/found");
    expect(second.requests[0]?.text).not.toContain("sealed");
    const path = join(tempDir(), "search.json");
    await new Desk({ model: record(first.model, path), settings }).work();
    expect(JSON.stringify(first.requests[3]?.body)).toContain("sealed");
    expect(await new Desk({ model: replay(path), settings }).work()).toBe(1);
  });

  test("a paused turn is carried on and billed, and a search that was cut off spoils nothing", async () => {
    const usage = { input: 1, output: 1 };
    const answers: Answer[] = [
      { search: "a", finish: "length", usage },
      { search: "b", reason: "pause_turn", usage },
      { value: [{ n: 1 }], usage },
    ];
    const server = await serve("anthropic", answers);
    const desk = new Desk({ model: server.model, settings });
    expect(await desk.list()).toEqual([{ n: 1 }]);
    expect(await desk.events.usage()).toMatchObject({ requests: 3, usd: expect.closeTo(0.01, 3) });
  });

  test("that cannot be had are refused before any request", async () => {
    const [plain, google] = [await serve("compatible", []), await serve("google", [])];
    await expect(new Desk({ model: plain.model, settings }).work()).rejects.toThrow(/no hosted tool web_search/);
    await expect(new Desk({ model: "google/gemini-2.5-pro", settings }).work()).rejects.toThrow(/Use predict/);
    expect(() => new Desk({ settings: { hostedTools: [anthropic.tools.bash_20250124({})] } })).toThrow(/runs at/);
    expect([plain.requests, google.requests]).toEqual([[], []]);
  });
});

describe.each<Api>(["anthropic", "openai", "google", "compatible"])("%s", (api) => {
  test("a reply that was cut off or filtered is no result, and its cell does not run", async () => {
    const whole = { value: [{ n: 1 }] };
    const server = await serve(api, [
      { ...mark, finish: "length" },
      { ...mark, finish: "filter" },
      { ...whole, finish: "length" },
      { text: '{"value":[{"n":1},{"n":' },
      { ...whole, finish: "filter" },
    ]);
    const desk = new Desk({ model: server.model });
    await expect(desk.work()).rejects.toThrow(/refused to answer/);
    await expect(desk.list()).rejects.toThrow(/refused to answer/);
    expect([desk.marks, server.requests.length]).toEqual([0, 5]);
  });

  test("what was streamed before an abort stays in the log and the thread", async () => {
    const calls = Array(3).fill({ name: "run", input: { code: "this.marks++" } });
    const server = await serve(api, [{ text: "First half.", calls, hang: "midway" }, done], { reasoning: false });
    const stop = new AbortController();
    const onEvent = ({ type }: AgentEvent) => type === "code" && stop.abort();
    const desk = new Desk({ model: server.model });
    expect((await failure(desk.work({ signal: stop.signal, onEvent }))).code).toBe("aborted");
    expect(await desk.events.find({ type: "reply" })).toMatchObject([
      { finish: "aborted", parts: [{ text: "First half." }, { type: "call" }] },
    ]);
    expect(await desk.work()).toBe(0);
    expect(server.requests[1]?.text).toContain("First half.");
  });
});

test.each<Api>(["ollama", "deepseek"])("%s: a long call is compacted, and keeps its task", async (api) => {
  const print = { code: "this.marks++; 'word '.repeat(300)" };
  const answer = ({ tools, index }: { tools: string[]; index: number }) =>
    tools.length === 0 ? { text: "So far, words." } : index < 10 ? print : done;
  const server = await serve(api, answer, { window: 4096 });
  const desk = new Desk({ model: server.model, settings: api === "ollama" ? {} : { contextTokens: 4096 } });
  await desk.work();
  expect(await desk.events.find({ type: "collapse" })).not.toEqual([]);
  expect(server.requests.at(-1)?.text).toContain("Work it out.");
  expect(server.violations).toEqual([]);
});
