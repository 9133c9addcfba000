import { Agent, type AgentOptions, hostOf, runConfined, withOptions } from "lacuna";
import { scripted } from "lacuna/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Bank } from "./fixtures/bank.ts";

const invalid = (message: RegExp) =>
  expect.objectContaining({ code: "invalid", message: expect.stringMatching(message) });

describe("a misspelt option names the nearest", () => {
  test.each([
    [{ sandboxed: true }, /^new Bank: sandboxed is not an option\. Did you mean sandbox\?/],
    [{ limit: { turns: 1 } }, /Did you mean limits\?/],
    [{ limits: { turn: 1 } }, /limits\.turn .* Did you mean turns\?/],
    [{ budget: { token: 1 } }, /Did you mean tokens\?/],
    [{ settings: { temprature: 0 } }, /Did you mean temperature\?/],
    [{ sandbox: { memoryMB: 64 } }, /Did you mean memoryMb\?/],
    [{ middleware: { requets() {}, method() {} } }, /middleware\.requets .* Did you mean request\?/],
    [{ middleware: [{ call() {} }, { methods() {} }] }, /middleware\[1\]\.methods .* Did you mean method\?/],
    [{ middleware: () => {} }, /middleware must be an object/],
  ])("in the constructor: %j", (options, message) => {
    expect(() => new Bank(options as AgentOptions)).toThrow(invalid(message));
  });

  test("in a class's static options", () => {
    class Base extends Agent {
      static override options = { aprove: () => true } as AgentOptions;
    }
    expect(() => new (class extends Base {})()).toThrow(invalid(/^Base\.options: .* Did you mean approve\?/));
  });

  test("in calls, before any request", async () => {
    const bank = new Bank({ model: scripted([]) });
    await expect(bank.work(1, { verfy: () => true } as any)).rejects.toEqual(invalid(/^Bank\.work: .* verify\?/));
    await expect(bank.guess(1, { threads: "a" } as any)).rejects.toEqual(invalid(/Did you mean thread\?/));
    await expect(bank.work(1, { sandbox: true } as any)).rejects.toEqual(
      invalid(/sandbox is an option of the agent's constructor/),
    );
    await expect(bank.send("Hi", { thred: "a" } as any)).rejects.toEqual(invalid(/Did you mean thread\?/));
    await expect(bank.events.find({ typ: "say" } as any)).rejects.toEqual(invalid(/Did you mean type\?/));
    await expect(hostOf(bank).ask("Hi", {}, { shema: {} } as any)).rejects.toEqual(invalid(/Did you mean schema\?/));
    await expect(runConfined("", [], { import: [] } as any)).rejects.toEqual(invalid(/Did you mean imports\?/));
    expect(() => withOptions({ modle: "a/b" } as any, () => {})).toThrow(invalid(/Did you mean model\?/));
  });
});

test("a middleware may keep data of its own, and be an instance of a class", async () => {
  class Counter {
    count = 0;
    add() {
      this.count++;
    }
    request(_: unknown, next: () => any) {
      this.add();
      return next();
    }
  }
  const plain = { count: 0, call: (_: unknown, next: () => any) => (plain.count++, next()) };
  const instance = new Counter();
  await new Bank({ model: scripted({ value: 1 }), middleware: [plain, instance] }).guess();
  expect([plain.count, instance.count]).toEqual([1, 1]);
});

describe("limits beyond the longest timer", () => {
  afterEach(() => void vi.useRealTimers());
  const day = 86_400;

  async function waitDays(seconds: number, days: number): Promise<unknown> {
    const { promise: asked, resolve: onAsk } = resolvers();
    const { promise: answered, resolve: answer } = resolvers();
    await new Bank({ model: scripted({ value: 0 }) }).guess();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const model = scripted(async () => (onAsk(), await answered, { value: 1 }));
    const result = new Bank({ model, limits: { seconds } }).guess().catch((error) => error.code);
    await asked;
    await vi.advanceTimersByTimeAsync(days * day * 1000);
    answer();
    return result;
  }

  function resolvers() {
    let resolve = () => {};
    return { promise: new Promise<void>((done) => (resolve = done)), resolve };
  }

  test("Infinity never ends a call", async () => expect(await waitDays(Infinity, 400)).toBe(1));
  test("60 days do not end it after 59", async () => expect(await waitDays(60 * day, 59)).toBe(1));
  test("60 days end it after 61", async () => expect(await waitDays(60 * day, 61)).toBe("limit"));
});

test.each([false, true])("every limit can be Infinity, with sandbox: %s", async (sandbox) => {
  const names = ["turns", "seconds", "cellSeconds", "outputChars", "tokens", "usd", "depth"];
  const limits = Object.fromEntries(names.map((name) => [name, Infinity]));
  const job = 'this.jobs.start("j", async () => (await new Promise((r) => setTimeout(r, 20)), { a: "x\\ny", b: 1 }))';
  const model = scripted([`console.log("a".repeat(20000)); ${job}; 7`, { text: "Waiting." }, 'finish("done")'], {
    priced: false,
  });
  expect(await new Bank({ model, sandbox, limits, heartbeatSeconds: Infinity }).work()).toBe("done");
  expect(model.requests[1]!.last).toContain("a".repeat(20000));
  expect(model.requests[2]!.text).toContain("{b: 1}, and a:\nx\ny");
});
