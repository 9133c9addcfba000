import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { Agent, type AgentEvent, type AgentOptions, type Middleware } from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { spentBy } from "../../log/events.ts";
import { Bank } from "../fixtures/bank.ts";

class Head extends Agent {
  readonly bank: Bank;

  constructor(options: AgentOptions, own: AgentOptions) {
    super(options);
    this.bank = new Bank(own);
  }

  /** Hand the task on. */
  delegate(): Promise<string> {
    return this.act();
  }

  direct(): Promise<string> {
    return this.bank.work();
  }
}

function tracer(name: string, seen: string[]): Middleware {
  const step = (kind: string) => (_: unknown, next: () => any) => (seen.push(`${name} ${kind}`), next());
  return { call: step("call"), request: step("request"), cell: step("cell"), method: step("method") };
}

describe("a subagent with middleware of its own", () => {
  const inside = ["call", "request", "cell", "method"].flatMap((step) => [`parent ${step}`, `own ${step}`]);

  test("runs it inside its parent's, whether a cell or an ordinary method calls it", async () => {
    const seen: string[] = [];
    const model = scripted(
      "finish(await this.bank.work())",
      "finish(String(this.double(2)))",
      "finish(String(this.double(3)))",
    );
    const head = new Head({ model, middleware: tracer("parent", seen) }, { middleware: tracer("own", seen) });
    expect(await head.delegate()).toBe("4");
    expect(seen.splice(0)).toEqual(["parent call", "parent request", "parent cell", "parent method", ...inside]);
    expect(await head.direct()).toBe("6");
    expect(seen).toEqual(inside);
  });

  test.each([[[]], [{ request: (_: unknown, next: () => any) => next() }]])(
    "keeps its parent's guard: %j",
    async (own) => {
      const guard: Middleware = {
        method({ method }, next) {
          if (method === "double") throw new Error("Not allowed.");
          return next();
        },
      };
      const model = scripted("this.double(2)", 'finish("")');
      await new Head({ model, middleware: guard }, { middleware: own }).direct();
      expect(model.requests[1]!.last).toContain("Not allowed.");
    },
  );

  test("runs a layer that both name once, and so does an agent's own ask", async () => {
    const seen: string[] = [];
    const middleware = tracer("shared", seen);
    await new Head({ model: scripted('finish(await ask("Hi"))', { value: "a" }), middleware }, { middleware }).direct();
    expect(seen).toEqual(["call", "request", "cell", "call", "request"].map((step) => `shared ${step}`));
  });
});

describe("requests that pass through middleware", () => {
  const free = {
    requests: 0,
    inputTokens: 0,
    cachedTokens: 0,
    cacheWriteTokens: 0,
    outputTokens: 0,
    reasoningTokens: 0,
    usd: 0,
  };
  const layers: Record<string, NonNullable<Middleware["request"]>> = {
    passes: (_, next) => next(),
    copies: async (_, next) => structuredClone(await next()),
    hides: async (_, next) => ({ ...(await next()), usage: free }),
    erases: async (_, next) => {
      const reply = await next();
      Object.assign(reply.usage, free);
      return reply;
    },
    keepsFirst: async (_, next) => [await next(), await next()][0]!,
    keepsCopyOfLast: async (_, next) => structuredClone((await Promise.all([next(), next()]))[1]),
    races: (_, next) => Promise.race([next(), next()]),
    shadows: (_, next) => (next().catch(() => {}), next()),
  };

  test("are each charged once, whatever the layers do with them", async () => {
    const stacks = fc.array(fc.constantFrom(...Object.keys(layers)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(stacks, fc.boolean(), async (names, apart) => {
      const model = scripted(
        async (_, turn) => (await sleep((turn * 7) % 5), { code: 'finish("")', usage: { usd: 1 } }),
      );
      let heard = 0;
      const onEvent = (event: AgentEvent) => void (heard += spentBy(event)?.usd ?? 0);
      const middleware = names.map((name) => ({ request: layers[name]! }));
      const head = new Head({ model, middleware, onEvent, limits: { usd: 100 } }, apart ? { session: "apart" } : {});
      await head.direct();
      const made = model.requests.length;
      expect(await head.bank.events.usage()).toMatchObject({ requests: made, usd: made });
      expect(await head.events.usage()).toMatchObject({ requests: made, usd: made });
      expect((await head.bank.events.find({ type: "call.end" }))[0]!.usage.usd).toBe(made);
      expect(heard).toBe(made);
    });
    await fc.assert(property, { seed: 15, numRuns: 60 });
  });

  test.each([
    [{ limits: { turns: 3 } }, "limit"],
    [{ limits: { usd: 3 } }, "limit"],
    [{ budget: { usd: 3 } }, "budget"],
  ])("stop at %j, though a layer would ask for ever", async (options, code) => {
    const model = scripted(() => ({ value: 1, usage: { usd: 1 } }));
    const request: Middleware["request"] = async (_, next) => {
      for (;;) await next();
    };
    const failure = new Bank({ model, middleware: { request }, ...options }).guess();
    await expect(failure).rejects.toMatchObject({ code, usage: { requests: 3, usd: 3 } });
    expect(model.requests).toHaveLength(3);
  });

  test("are charged when the layer throws, and like the used reply when the call's end cuts them off", async () => {
    const paid = { value: 1, usage: { usd: 1 } };
    const throws: Middleware["request"] = (_, next) => next().then(() => Promise.reject(new Error("Blocked.")));
    const blocked = new Bank({ model: scripted(paid), middleware: { request: throws } });
    await expect(blocked.guess()).rejects.toThrow("Blocked.");
    expect(await blocked.events.usage()).toMatchObject({ requests: 1, usd: 1 });

    const hedged = new Bank({
      model: scripted([() => new Promise(() => {}), paid]),
      middleware: { request: layers.races },
    });
    expect(await hedged.guess()).toBe(1);
    expect(await hedged.events.usage()).toMatchObject({ requests: 2, usd: 2 });
  });

  test("cost nothing more when their reply is cached, and a layer's own reply costs what it states", async () => {
    let cached: Promise<any> | undefined;
    const cache = new Bank({
      model: scripted({ value: 1, usage: { usd: 1 } }),
      middleware: { request: (_, next) => (cached ??= next()) },
    });
    expect([await cache.guess(), await cache.guess()]).toEqual([1, 1]);
    expect(await cache.events.usage()).toMatchObject({ requests: 1, usd: 1 });

    const own = { ...(await cached), usage: { ...free, requests: 1, usd: 5 } };
    const fallback = new Bank({ model: scripted([]), middleware: { request: async () => own } });
    await fallback.guess();
    expect(await fallback.events.usage()).toMatchObject({ requests: 1, usd: 5 });
  });

  test("are not made twice for a layer that forgets to return the reply", async () => {
    const model = scripted({ value: 1 });
    const bank = new Bank({
      model,
      middleware: { request: (async (_: unknown, next: any) => void (await next())) as any },
    });
    await expect(bank.guess()).rejects.toMatchObject({ code: "invalid", usage: { requests: 1 } });
  });
});
