import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type ApprovalRequest, type Middleware } from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { tempDir } from "../../test/support/temp.ts";
import { Bank } from "./fixtures/bank.ts";
import { Guard } from "./fixtures/guard.ts";

const done = 'finish("")';

class Branch extends Agent {
  private bank = new Bank();

  async serve(): Promise<number> {
    await this.bank.work();
    return this.bank.balance;
  }
}

describe.each(modes)("approvals, with sandbox: %s", (sandbox) => {
  test.each([
    ["directly", "await this.pay(5)"],
    ["synchronously", "await this.wipe()"],
    ["through an async method", "await this.payTwice(5)"],
    ["through a synchronous method", "this.closeAccount()"],
    ["on a field's object", "await this.vault.open()"],
    ["when taken off its object", "await this.pay.call(this, 5)"],
    // A confined cell finds no method there.
    ...(sandbox === false ? [["through the prototype", "await Object.getPrototypeOf(this).pay.call(this, 5)"]] : []),
    ["in a job", 'await this.jobs.start("x", () => this.pay(5))'],
    ["in a timer", "await new Promise((resolve) => setTimeout(() => resolve(this.pay(5))))"],
  ])("without a callback nothing runs %s, and the model is told", async (_, code) => {
    const model = scripted(code, done);
    const bank = new Bank({ sandbox, model, check: false });
    await bank.work();
    expect([bank.balance, bank.vault.opened]).toEqual([100, 0]);
    expect(model.requests[1]!.last).toContain("was not approved");
  });

  test("a class from another file is guarded on a private field, and stays out of the prompt", async () => {
    const model = scripted("await this.enter()", done);
    await new Guard({ sandbox, model }).work();
    expect(model.requests[1]!.last).toContain("was not approved");
    expect(model.requests[0]!.text).not.toContain("Vault");
  });

  test("each invocation is asked about, and the method can read its id", async () => {
    const asked: ApprovalRequest[] = [];
    const bank = new Bank({
      sandbox,
      model: scripted(`await this.payTwice(5); ${done}`),
      approve: async (r) => asked.push(r) > 0,
    });
    await bank.work();
    expect(asked).toMatchObject([
      { method: "pay", args: [5] },
      { method: "pay", args: [5] },
    ]);
    expect(bank.paid.map(({ id }) => id)).toEqual(asked.map(({ id }) => id));
  });

  test("the developer's own code needs no approval, also after a call", async () => {
    const bank = new Bank({ sandbox, model: scripted(done) });
    await bank.work();
    expect([await bank.pay(1), bank.wipe()]).toEqual([99, 0]);
  });

  test("a synchronous method beneath another cannot slip past an asynchronous callback", async () => {
    const balances: number[] = [];
    const approve = async () => (await sleep(5), balances.push(bank.balance) > 0);
    const model = scripted("this.closeAccount()", "finish(this.closeAccount())");
    const bank: Bank = new Bank({ sandbox, model, approve });
    expect(await bank.work()).toBe("closed");
    expect([balances, bank.balance]).toEqual([[100], 0]);
    expect(model.requests[1]!.last).toContain("now approved once");
  });

  test("arguments that change while approval is awaited void it", async () => {
    class Teller extends Bank {
      /** @confirm */
      async payAll(amounts: number[]): Promise<void> {
        for (const amount of amounts) this.balance -= amount;
      }

      serve(): Promise<string> {
        return this.act();
      }
    }
    const model = scripted('const a = [1], p = this.payAll(a); a[0] = 99; this.gates.open("yes", true); await p', done);
    const teller: Teller = new Teller({ sandbox, model, approve: () => teller.gates.wait("yes").then(Boolean) });
    await teller.serve();
    expect(teller.balance).toBe(100);
    expect(model.requests[1]!.last).toContain("arguments changed");
  });

  test("waiting for approval does not use up the call's seconds", async () => {
    const bank = new Bank({
      sandbox,
      model: scripted(done, `await this.pay(1); ${done}`),
      approve: () => sleep(1100, true),
    });
    await bank.work();
    await bank.work(0, { limits: { seconds: 1 } });
    expect(bank.balance).toBe(99);
  });

  test.each([["in memory"], ["from another instance"]])(
    "a late approval runs once %s, and tells the thread",
    async (how) => {
      let id = "";
      const model = scripted("await this.pay(30)", done, done);
      const store = how === "in memory" ? undefined : join(tempDir(), "s.db");
      const first = new Bank({
        sandbox,
        model,
        store,
        session: "s",
        approve: (request) => ((id = request.id), "later"),
      });
      await first.work(0, { thread: "t" });
      expect(model.requests[1]!.last).toContain("approval is pending");
      expect(first.paid).toEqual([]);

      const later = store ? new Bank({ sandbox, model, store, session: "s" }) : first;
      const decisions = await Promise.all([later.decide(id, true), later.decide(id, true), later.decide(id, false)]);
      expect(decisions).toEqual(Array(3).fill({ status: "done", text: "70" }));
      expect(later.paid).toEqual([{ amount: 30, id }]);
      await first.work(1, { thread: "t" });
      expect(model.requests[2]!.last).toContain('<approval of="pay(30)" status="done">70');
      expect(first.balance).toBe(70);
    },
  );

  test("a late approval reaches a subagent on a hidden field, and a disposed agent leaves it pending", async () => {
    let id = "";
    const store = join(tempDir(), "s.db");
    const model = scripted("this.balance = 50; await this.pay(30)", done, done);
    const first = new Branch({
      sandbox,
      model,
      store,
      session: "s",
      approve: (request) => ((id = request.id), "later"),
    });
    await first.serve();
    await first[Symbol.asyncDispose]();
    await expect(first.decide(id, true)).rejects.toMatchObject({ code: "aborted" });
    expect(await new Branch({ sandbox, store, session: "s" }).decide(id, true)).toEqual({ status: "done", text: "20" });
    expect(await new Branch({ sandbox, model, store, session: "s" }).serve()).toBe(20);
  });

  test("a late denial runs nothing, and an unknown id is an error", async () => {
    let id = "";
    const bank = new Bank({
      sandbox,
      model: scripted("await this.vault.open()", done),
      approve: (r) => ((id = r.id), "later"),
    });
    await bank.work();
    expect(await bank.decide(id, false)).toMatchObject({ status: "denied" });
    expect(await bank.decide(id, true)).toMatchObject({ status: "denied" });
    expect(bank.vault.opened).toBe(0);
    await expect(bank.decide("nope", true)).rejects.toThrow(/no approval "nope"/);
  });
});

describe.each(modes)("middleware, with sandbox: %s", (sandbox) => {
  test("wraps calls, requests, cells and methods, the first outermost, and invocations are logged", async () => {
    const seen: string[] = [];
    const layer = (name: string): Middleware => ({
      call: ({ method }, next) => (seen.push(`${name} call ${method}`), next()),
      request: (_, next) => (seen.push(`${name} request`), next()),
      cell: (_, next) => (seen.push(`${name} cell`), next()),
      method: ({ method, args }, next) => (seen.push(`${name} ${method}(${args})`), next()),
    });
    const bank = new Bank({
      sandbox,
      model: scripted("finish(String(this.double(2) + 1))"),
      middleware: [layer("a"), layer("b")],
    });
    expect(await bank.work()).toBe("5");
    expect(seen).toEqual(["call work", "request", "cell", "double(2)"].flatMap((step) => [`a ${step}`, `b ${step}`]));
    expect(await bank.events.find({ type: "invoke.start" })).toMatchObject([{ method: "double", args: "2" }]);
    expect(await bank.events.find({ type: "invoke.end" })).toMatchObject([{ result: "4" }]);
  });

  test("an asynchronous refusal stops a synchronous method", async () => {
    const method = async () => {
      await sleep(1);
      throw new Error("not today");
    };
    const model = scripted(
      "this.closeAccount(); await new Promise((r) => setTimeout(r, 10))",
      "await this.closeAccount()",
      done,
    );
    const bank = new Bank({ sandbox, model, approve: () => true, middleware: { method } });
    await bank.work();
    expect(bank.balance).toBe(100);
    expect(model.requests[1]!.last).toContain("closeAccount returns a promise here");
    expect(model.requests[2]!.last).toContain("not today");
  });

  test("it can change a request, a cell and its output, or refuse the cell", async () => {
    const model = scripted("rm", "1 + 1", done);
    const middleware: Middleware = {
      request: (request, next) => next({ ...request, system: "Changed." }),
      async cell({ code }, next) {
        if (code === "rm") throw new Error("no rm");
        const report = await next(code.replace("1 + 1", "1 + 2"));
        return { ...report, output: `[${report.output}]` };
      },
    };
    await new Bank({ sandbox, model, middleware }).work();
    expect(model.requests.map(({ system, last }) => [system, last]).slice(1)).toEqual([
      ["Changed.", "no rm"],
      ["Changed.", "[3]"],
    ]);
  });

  test("one that tries a call again makes a second call, and its error has the usage of both", async () => {
    const call: Middleware["call"] = async (_, next) => [await next(), await next()];
    const bank = new Bank({ sandbox, model: scripted({ value: 1 }, { value: 2 }), middleware: { call } });
    await expect(bank.guess()).rejects.toMatchObject({ code: "invalid", usage: { requests: 2 } });
    expect(new Set((await bank.events.find({ type: "call.start" })).map(({ callId }) => callId)).size).toBe(2);
  });

  test("one that hangs does not hold up disposal", async () => {
    let entered = () => {};
    const inside = new Promise<void>((resolve) => {
      entered = resolve;
    });
    const bank = new Bank({ sandbox, model: scripted([]), middleware: { call: () => new Promise(() => entered()) } });
    const ended = expect(bank.guess()).rejects.toMatchObject({ code: "aborted" });
    await inside;
    await bank[Symbol.asyncDispose]();
    await ended;
  });

  test("a reply that it drops is charged", async () => {
    const request: Middleware["request"] = (_, next) => next().then(() => next());
    const model = scripted({ value: 1, usage: { usd: 1 } }, { value: 2, usage: { usd: 2 } });
    const bank = new Bank({ sandbox, model, middleware: { request } });
    expect(await bank.guess()).toBe(2);
    expect(await bank.events.usage()).toMatchObject({ requests: 2, usd: 3 });
  });

  test("a result that it supplies is checked like the model's", async () => {
    const cached = (value: unknown) =>
      new Bank({ sandbox, model: scripted([]), middleware: { call: async () => value } }).guess();
    expect(await cached(4)).toBe(4);
    await expect(cached("4")).rejects.toThrow(/middleware gave guess a result that is not valid/);
  });
});
