import { getEventListeners } from "node:events";
import { Agent, type AgentEvent, Image, LacunaError } from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { Shop } from "./fixtures/shop.ts";

const png = new Image(Buffer.from("89504e470d0a1a0a0000", "hex"));
const ticket = { kind: "bug", priority: 2 };

describe("predict", () => {
  test("an invalid answer is sent back with its path, and the retry resets the stream", async () => {
    const model = scripted({ value: { kind: "bug", priority: 9 } }, { value: ticket });
    const events: AgentEvent[] = [];
    expect(await new Shop({ model }).classify("It leaks", { onEvent: (e) => events.push(e) })).toEqual(ticket);
    expect(model.requests[1]!.last).toMatch(/priority.*5.*9/s);
    const types = events.map((event) => event.type);
    expect(types.indexOf("reset")).toBeGreaterThan(types.indexOf("partial"));
    expect(events.findLast((event) => event.type === "partial")).toMatchObject({ value: ticket });
  });

  test.each([
    ['```json\n{"value":{"kind":"bug","priority":2}}\n```'],
    ['{"kind":"bug","priority":2}'],
    ["Here it is: {value: {kind: 'bug', priority: 2,}}"],
  ])("a loosely written answer costs no turn: %s", async (text) => {
    expect(await new Shop({ model: scripted({ text }) }).classify("x")).toEqual(ticket);
  });

  test("a model that never answers validly ends the call, with the usage so far", async () => {
    const call = new Shop({ model: scripted(() => ({ text: "no" })) }).classify("x");
    await expect(call).rejects.toMatchObject({ code: "invalid", retryable: true, usage: { requests: 4 } });
  });

  test("values are shown whole, or refused before any request", async () => {
    const model = scripted({ value: ticket });
    await new Shop({ model }).classify(`${"a".repeat(50_000)} middle ${"b".repeat(50_000)}`);
    expect(model.requests[0]!.last).toContain("middle");
    await expect(new Shop({ model }).classify("x".repeat(300_000))).rejects.toThrow(/"message" is too large.*Use act/);
    expect(model.requests).toHaveLength(1);
  });

  test("an image is sent each time and logged once", async () => {
    const model = scripted(() => ({ value: "a dot" }));
    const shop = new Shop({ model });
    await shop.describe(png);
    await shop.describe(new Blob([png.bytes]));
    expect(model.requests.map((request) => request.media[0]?.mediaType)).toEqual(["image/png", "image/png"]);
    expect(await shop.events.find({ type: "media" })).toHaveLength(1);
  });
});

describe("act", () => {
  test("the result is the caller's own object, as the cell changed it", async () => {
    const shop = new Shop({ model: scripted('const order = this.find("b")', "order.refunded = true; finish(order)") });
    expect(await shop.pick("big")).toBe(shop.orders[1]);
    expect(shop.orders[1]!.refunded).toBe(true);
  });

  test("hidden members reach neither the prompt nor the log", async () => {
    const model = scripted("console.log(this, { self: this }); doc(this)", "finish(1)");
    const shop = new Shop({ model });
    await shop.compute(shop);
    expect(model.requests[1]!.text + JSON.stringify(await shop.events.find())).not.toMatch(/secret|apiKey|token\b/);
  });

  test("a wrong type and a failed verify each send the model back", async () => {
    const model = scripted('finish("3")', "finish(3)", "finish(5)", "finish(4)");
    const verify = async (n: number) => {
      if (n === 5) throw new Error("five is out");
      return n % 2 ? "must be even" : undefined;
    };
    expect(await new Shop({ model }).compute(0, { verify })).toBe(4);
    expect(model.requests.slice(1).map((request) => request.last)).toEqual([
      expect.stringMatching(/number/),
      expect.stringContaining("must be even"),
      expect.stringContaining("five is out"),
    ]);
  });

  test("a schema refines the type", async () => {
    const model = scripted("finish(1)", "finish(11)");
    expect(await new Shop({ model }).compute(0, { schema: z.number().min(10) })).toBe(11);
  });

  test("a refused cell has no effects, and runs when it is sent again", async () => {
    const code = "this.orders.length = 0; this.ordres";
    const lengths: number[] = [];
    const model = scripted((_, turn) => {
      lengths.push(shop.orders.length);
      return turn < 2 ? code : "finish(0)";
    });
    const shop: Shop = new Shop({ model });
    await shop.compute();
    expect(lengths).toEqual([2, 2, 0]);
    expect(model.requests[1]!.last).toMatch(/ordres.*Nothing ran/s);
  });

  test.each([
    ["a fenced cell in prose", { text: "I will finish.\n```ts\nfinish(7)\n```" }],
    ["a fence in the argument", { code: "```js\nfinish(7)\n```" }],
    ["a raw line break in the JSON", { calls: [{ name: "run", input: '{"code": "const n = 7\nfinish(n)"}' }] }],
    ["another argument name", { calls: [{ name: "run", input: { cell: "finish(7)" } }] }],
    ["bare code", { calls: [{ name: "run", input: "finish(7)" }] }],
  ])("%s is repaired", async (_, reply) => {
    expect(await new Shop({ model: scripted(reply) }).compute()).toBe(7);
  });

  test.each([
    [{ code: "this.jobs.finish(7)" }, /Write just finish\(/],
    [{ text: "It is 7." }, /finish\(value\), where value is number/],
    [{ calls: [{ name: "find", input: { order: "a" } }] }, /await this\.find\("a"\)/],
    [
      { calls: [{ name: "run", input: '{"code": "this.orders.length = 0' }], finish: "length" as const },
      /output limit/,
    ],
  ])("a reply that cannot be repaired gets a nudge: %j", async (reply, nudge) => {
    const model = scripted(reply, "finish(this.orders.length)");
    expect(await new Shop({ model }).compute()).toBe(2);
    expect(model.requests[1]!.last).toMatch(nudge);
  });

  test.each([[500], [30_000]])("output is cut to limits.outputChars: %i", async (outputChars) => {
    const model = scripted('console.log("x".repeat(50_000))', "finish(1)");
    await new Shop({ model, limits: { outputChars } }).compute();
    expect(model.requests[1]!.last.length).toBeLessThanOrEqual(outputChars);
    expect(model.requests[1]!.last.length).toBeGreaterThan(outputChars - 100);
  });

  test("scattered slips do not end a call, and a run of them does", async () => {
    const scattered = scripted((_, turn) => (turn === 20 ? "finish(1)" : turn % 3 ? { text: "Hm." } : `${turn}`));
    expect(await new Shop({ model: scattered, check: false }).compute()).toBe(1);
    await expect(new Shop({ model: scripted(() => ({ text: "Hm." })) }).compute()).rejects.toMatchObject({
      code: "invalid",
    });
  });

  test("cells after a failed one in the same reply do not run", async () => {
    const calls = ["n = 1", "throw new Error('no')", "finish(n)"].map((code) => ({ name: "run", input: { code } }));
    const model = scripted({ calls }, "finish(n + 1)");
    expect(await new Shop({ model }).compute()).toBe(2);
    expect(model.requests[1]!.last).toContain("Not run");
  });

  test("doc has the entries that the prompt names", async () => {
    const model = scripted('console.log(doc("context"), doc("events"))', "finish(1)");
    await new Shop({ model }).compute();
    expect(model.requests[1]!.last).toMatch(/set\(name: string.*collapse\(from: number/s);
  });

  test("say, show and ask reach the user, the model and a fresh request", async () => {
    const said: string[] = [];
    const model = scripted(
      'say("working"); show(input.deep.er.still[0]); n = await ask("Count", { text: "a b" }, { type: "integer" })',
      { value: 2 },
      "finish(n)",
    );
    const shop = new Shop({ model, check: false, onEvent: (event) => event.type === "say" && said.push(event.text) });
    expect(await shop.compute({ deep: { er: { still: [png] } } })).toBe(2);
    expect(said).toEqual(["working"]);
    expect(model.requests[1]!.text).not.toContain("shop");
    expect(model.requests.map((request) => request.media.length)).toEqual([0, 0, 1]);
  });

  test("state is appended when it changes, and only then", async () => {
    const model = scripted(
      "1",
      'this.orders.pop(); this.context.set("plan", "</state> go")',
      'this.context.delete("plan")',
      "finish(1)",
    );
    const shop = new Shop({ model });
    shop.context.set("count", () => `${shop.orders.length} orders`);
    shop.context.set("broken", () => Promise.reject(new Error("down")));
    await shop.compute();
    const [first, second, third, fourth] = model.requests.map((request) => request.last);
    expect(first).toMatch(/2 orders.*unavailable: down/s);
    expect(second).not.toContain("<state");
    expect(third).toMatch(/this\.orders.*1 orders.*<\\\/state> go/s);
    expect(fourth).toContain('<state name="plan">(gone)');
  });
});

describe("composition", () => {
  test("calls on one thread take turns and share history; others share nothing", async () => {
    const model = scripted((request) => (request.schema ? { value: ticket } : "finish(1)"));
    const shop = new Shop({ model });
    await Promise.all([shop.classify("alpha", { thread: "t" }), shop.compute("beta", { thread: "t" })]);
    await shop.compute("third");
    const [a, b, c] = model.requests;
    expect(b!.text.startsWith(a!.text)).toBe(true);
    expect(b!.tools).toEqual(a!.tools);
    expect(c!.text).not.toMatch(/alpha|beta/);
  });

  test("re-entering an ancestor's thread throws rather than waits for ever", async () => {
    const model = scripted('await this.compute(1, { thread: "t" })', "finish(1)");
    await new Shop({ model }).compute(0, { thread: "t" });
    expect(model.requests[1]!.last).toContain('Thread "t" is held');
  });

  test("a subagent inherits the model, logs to its parent and spends its parent's turns", async () => {
    const model = scripted((request) => (request.schema ? { value: 3 } : 'for (;;) await this.reviewer.rate("x")'));
    const shop = new Shop({ model, limits: { turns: 4 } });
    await expect(shop.compute()).rejects.toMatchObject({ code: "limit", usage: { requests: 4 } });
    const [parent, child] = await shop.events.find({ type: "call.start" });
    expect(child).toMatchObject({ parentId: parent!.callId, agent: "/reviewer" });
    expect((await shop.reviewer.events.usage()).requests).toBe(3);
  });

  test("a subagent that an ordinary method calls inherits too, and spends its budget", async () => {
    const model = scripted(() => ({ value: 3, usage: { inputTokens: 60 } }));
    const shop = new Shop({ model, budget: { tokens: 100 } });
    expect(await shop.rateBoth("a", "b")).toEqual([3, 3]);
    await expect(shop.rateBoth("c", "d")).rejects.toMatchObject({ code: "budget" });
  });

  test("an option comes from the call, then the instance, then the class", async () => {
    class Warm extends Shop {
      static override options = { settings: { temperature: 1, maxOutputTokens: 5, reasoning: "low" as const } };
    }
    const model = scripted("finish(1)");
    await new Warm({ model, settings: { temperature: 0.5, maxOutputTokens: 6 } }).compute(0, {
      settings: { temperature: 0 },
    });
    expect(model.requests[0]!.settings).toEqual({ temperature: 0, maxOutputTokens: 6, reasoning: "low" });
  });

  test.each([
    [{ turns: 2 }, "1"],
    [{ tokens: 1000 }, "1"],
    [{ usd: 0.5 }, "1"],
    [{ seconds: 0.05 }, "await new Promise(() => {})"],
  ])("a call ends at %j", async (limits, code) => {
    const model = scripted(() => ({ code, usage: { inputTokens: 600, usd: 0.3 } }));
    const error = await new Shop({ model, limits, check: false }).compute().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(LacunaError);
    expect(error).toMatchObject({ code: "limit", message: expect.stringContaining(Object.keys(limits)[0]!) });
    expect(model.requests.length).toBeLessThanOrEqual(2);
  });

  test("recursion ends at the depth limit", async () => {
    const model = scripted(({ last }) =>
      last.includes("limits.depth") ? "finish(0)" : "finish(1 + await this.compute())",
    );
    expect(await new Shop({ model, limits: { depth: 2 } }).compute()).toBe(2);
  });

  test("a dollar cap on an unpriced model is refused before any request", async () => {
    const model = scripted(["finish(1)"], { priced: false });
    await expect(new Shop({ model, budget: { usd: 1 } }).compute()).rejects.toThrow(/price .* is not known/);
    expect(await new Shop({ model }).compute()).toBe(1);
  });

  test("an abort ends the cell and the subagent, and the thread can be used again", async () => {
    const controller = new AbortController();
    const hang = () => {
      controller.abort();
      return new Promise<string>(() => {});
    };
    const model = scripted('await this.reviewer.rate("x"); this.orders.length = 0', hang, "finish(this.orders.length)");
    const shop = new Shop({ model });
    await expect(shop.compute(0, { signal: controller.signal, thread: "t" })).rejects.toMatchObject({
      code: "aborted",
    });
    expect(await shop.compute(0, { thread: "t" })).toBe(2);
    expect(model.requests[2]!.last).toContain("Interrupted");
  });

  test("many calls on one signal leave no listener and a bounded log", async () => {
    const { signal } = new AbortController();
    const shop = new Shop({ model: scripted(() => ({ value: ticket })) });
    const warn = vi.spyOn(process, "emitWarning");
    await Promise.all(Array.from({ length: 900 }, () => shop.classify("x", { signal })));
    expect(getEventListeners(signal, "abort")).toEqual([]);
    expect(warn).not.toHaveBeenCalled();
    expect((await shop.events.find({ type: "call.end" })).length).toBeLessThan(400);
    expect((await shop.events.usage()).requests).toBe(900);
  });

  test("disposal aborts what is running", async () => {
    const shop: Shop = new Shop({ model: scripted(() => new Promise(() => void shop[Symbol.asyncDispose]())) });
    await expect(shop.compute()).rejects.toMatchObject({ code: "aborted" });
  });

  test("wrong options and a missing model say what to do", async () => {
    expect(() => new Shop({ limits: { turn: 3 } as never })).toThrow(/limits\.turn is not an option.*turns/);
    expect(() => new Shop("openai/x" as never)).toThrow(/must be an object/);
    await expect(new Shop().compute()).rejects.toThrow(/no model.*LACUNA_MODEL/);
    await expect(new Shop().compute(1, { signal: new AbortController() as never })).rejects.toThrow(/AbortSignal/);
  });

  test("jobs are offered only to an agent that has something to wait for", async () => {
    class Quick extends Agent {
      go(): Promise<number> {
        return this.act();
      }
    }
    const model = scripted(() => "finish(1)");
    await new Quick({ model }).go();
    await new Shop({ model }).compute();
    expect(model.requests.map(({ system }) => system.includes("jobs.start"))).toEqual([false, true]);
  });

  test("an agent has no enumerable member that its author did not write", () => {
    class Bare extends Agent {
      count = 1;
      method() {}
    }
    expect(JSON.stringify(new Bare({ model: "openai/x" }))).toBe('{"count":1}');
  });
});
