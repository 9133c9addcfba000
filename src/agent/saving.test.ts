import { join } from "node:path";
import {
  Agent,
  type AgentOptions,
  type Attachment,
  attach,
  forkSession,
  type Host,
  LacunaError,
  openStore,
  restore,
} from "lacuna";
import { type Reply, scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { tempDir } from "../../test/support/temp.ts";
import { Bank } from "./fixtures/bank.ts";
import { Shop } from "./fixtures/shop.ts";

const done = 'finish("")';
const outage = () => new LacunaError("provider", "The provider is down.");

/** Each `start` is the same program run again. */
function program(sandbox?: boolean) {
  const store = join(tempDir(), "sessions.db");
  const start = (replies: Reply[], options: AgentOptions = {}) => {
    const model = scripted(replies);
    return { model, bank: new Bank({ model, store, session: "Bank", sandbox, check: false, ...options }) };
  };
  return { store, start };
}

describe.each(modes)("continuing, with sandbox: %s", (sandbox) => {
  test("an unfinished call goes on with its history, fields, blocks and variables, and says what is lost", async () => {
    const { start } = program(sandbox);
    const cell = `this.balance = 7; this.notes.push("x"); alias = this.notes; when = new Date(5); f = () => 1;
      this.context.set("plan", "step 2"); this.jobs.start("slow", () => this.gates.wait("never")); "first output"`;
    await expect(start([cell, outage]).bank.work("task")).rejects.toMatchObject({ code: "provider" });

    const { model, bank } = start(['alias.push("y"); finish(`${this.balance} ${when.getTime()} ${input}`)']);
    expect(await bank.work("task")).toBe("7 5 task");
    expect([bank.notes, await bank.context.get("plan")]).toEqual([["x", "y"], "step 2"]);
    expect(model.requests[0]!.text).toContain("first output");
    expect(model.requests[0]!.last).toMatch(/name="slow" status="cancelled".*Not restored: f \(/s);
  });

  test("variables of every kind come back, with their aliases, and so do the results of jobs", async () => {
    const { start } = program(sandbox);
    const cell = `const row = { n: 1n, at: new Date(5), tags: new Set(["a"]), none: undefined }; row.self = row;
      const byId = new Map([[1, row]]), bytes = new Uint8Array([1, 2]), vault = this.vault, held = [this.notes, row];
      const sum = this.jobs.start("sum", async () => ({ total: this.double(2) })); await sum; let count = 1`;
    const first = start([cell, "count++; row.tags.add('b')", outage]).bank.work("task");
    await expect(first).rejects.toMatchObject({ code: "provider" });

    const { model, bank } = start([
      `finish([byId.get(1) === row, row.self === row, held[1] === row, held[0] === this.notes, vault === this.vault,
        typeof row.n, row.at.getTime(), [...row.tags], "none" in row, bytes[1], (await sum).total, sum.status, count].join())`,
    ]);
    expect(await bank.work("task")).toBe("true,true,true,true,true,bigint,5,a,b,true,2,4,done,2");
    expect(model.requests[0]!.last).not.toContain("Not restored");
  });

  test("a block that one replica deletes is gone on the other", async () => {
    const { start } = program(sandbox);
    const first = start(['this.context.set("plan", "old"); finish("")', done]).bank;
    await first.work();
    await start(['this.context.delete("plan"); finish("")']).bank.work();
    await first.work();
    expect(first.context.names()).toEqual([]);
  });

  test("other values are another call, and a finished call without a key runs again", async () => {
    const { start } = program(sandbox);
    await start(["marker = 1", outage])
      .bank.work("a")
      .catch(() => {});
    for (const _ of [1, 2]) {
      const { model, bank } = start([done]);
      await bank.work("b");
      expect(model.requests[0]!.text).not.toContain("marker");
    }
  });

  test("a retry after a busy session or an outage goes on with the unfinished call", async () => {
    const { store, start } = program(sandbox);
    await expect(start(["marker = 1", outage]).bank.work()).rejects.toMatchObject({ code: "provider" });
    const overloaded = new LacunaError("provider", "Overloaded.", { retryable: true });
    const failures = [overloaded];
    const { bank } = start(["finish(String(marker))"], {
      middleware: { request: (_, next) => (failures.length > 0 ? Promise.reject(failures.pop()) : next()) },
    });
    const claim = await (await openStore(store)).claim("Bank");
    await expect(bank.work()).rejects.toMatchObject({ code: "busy" });
    await claim.release();
    await expect(bank.work()).rejects.toMatchObject({ code: "provider" });
    expect(await bank.work()).toBe("1");
  });

  test("a predict that was cut off while its answer was checked is asked again", async () => {
    const { start } = program(sandbox);
    const controller = new AbortController();
    const verify = () => new Promise(() => controller.abort());
    const first = start([{ value: 1 }]).bank.guess("x", { signal: controller.signal, verify });
    await expect(first).rejects.toMatchObject({ code: "aborted" });
    const { model, bank } = start([{ value: 2 }]);
    expect(await bank.guess("x")).toBe(2);
    expect(model.requests[0]!.messages.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  });

  test("a thread and the budget outlive the process", async () => {
    const { start } = program(sandbox);
    const reply = { code: 'finish("remember me")', usage: { inputTokens: 60, outputTokens: 0 } };
    await start([reply], { budget: { tokens: 100 } }).bank.work(1, { thread: "t" });
    const { model, bank } = start([reply], { budget: { tokens: 100 } });
    await bank.work(2, { thread: "t" });
    expect(model.requests[0]!.text).toContain("remember me");
    await expect(start([reply], { budget: { tokens: 100 } }).bank.work(3)).rejects.toMatchObject({ code: "budget" });
  });

  test("only changed fields are written", async () => {
    const { bank } = program(sandbox).start(["1", "this.balance = 5", "2", done]);
    await bank.work();
    const saves = (await bank.events.find({ type: "save" })).filter((event: any) => event.agent === "");
    expect(saves.flatMap((event: any) => event.set?.balance ?? [])).toEqual([5]);
  });

  test("hidden fields that do not change are never stored, and a subagent's fields are", async () => {
    const store = join(tempDir(), "s.db");
    await new Shop({
      sandbox,
      store,
      session: "s",
      model: scripted('this.reviewer.seen.push("kept"); finish(1)'),
    }).compute();
    expect(JSON.stringify(await (await openStore(store)).read("Shop"))).not.toContain("secret");
    const shop = new Shop({ sandbox, store, session: "s", model: scripted("finish(2)") });
    await shop.compute(1);
    expect(shop.reviewer.seen).toEqual(["kept"]);
  });

  test("two instances take turns on a session, and overlapping ones are told that it is busy", async () => {
    const { start } = program(sandbox);
    const add = `this.balance++; ${done}`;
    const [a, b] = [start([`this.gates.open("in"); await this.gates.wait("go"); ${add}`, add]).bank, start([add]).bank];
    const first = a.work(1);
    await a.gates.wait("in");
    await expect(b.work(9)).rejects.toMatchObject({ code: "busy", retryable: true });
    a.gates.open("go");
    await first;
    await b.work(2);
    await a.work(3);
    expect(a.balance).toBe(103);
  });

  test("a fork goes on from its event and leaves the original alone; a deleted session starts afresh", async () => {
    const { store, start } = program(sandbox);
    const { bank } = start(["this.balance = 1", `this.balance = 2; ${done}`]);
    await bank.work();
    const [first] = await bank.events.find({ type: "cell.end" });
    await forkSession(store, "Bank", first!.seq, "what-if");
    const read = (session: string) => start(["finish(String(this.balance))"], { session }).bank.work();
    expect([await read("what-if"), await read("Bank")]).toEqual(["1", "2"]);
    await (await openStore(store)).delete("Bank");
    expect(await read("Bank")).toBe("100");
  });
});

describe("keys", () => {
  test("an orchestration resumes step by step, and a field that its own code changes ends up right", async () => {
    const { start } = program();
    const steps = async (bank: Bank) => {
      await restore(bank);
      for (const step of ["a", "b", "c"]) {
        bank.notes.push(`before ${step}`);
        const result = await bank.work(step, { key: step });
        bank.balance += Number(result);
      }
    };
    const cell = 'this.notes.push(`in ${input}`); finish("1")';
    await expect(steps(start([cell, cell, outage]).bank)).rejects.toMatchObject({ code: "provider" });
    const { model, bank } = start([cell]);
    await steps(bank);
    expect(model.requests).toHaveLength(1);
    expect(bank.notes).toEqual(["a", "b", "c"].flatMap((step) => [`before ${step}`, `in ${step}`]));
    expect(bank.balance).toBe(103);
  });

  test.each([[true], [false]])(
    "one key runs once, conflicts on other values, and retries a failure (stored: %s)",
    async (stored) => {
      const { model, bank } = program().start([{ value: 1 }, ...Array(4).fill({ text: "no" }), { value: 2 }]);
      const agent = stored ? bank : new Bank({ model });
      expect(await Promise.all([agent.guess("x", { key: "k" }), agent.guess("x", { key: "k" })])).toEqual([1, 1]);
      await expect(agent.guess("y", { key: "k" })).rejects.toMatchObject({ code: "conflict" });
      await expect(agent.guess("x", { key: "j" })).rejects.toMatchObject({ code: "invalid" });
      expect(await agent.guess("x", { key: "j" })).toBe(2);
    },
  );

  test("a stored result puts back the subagents' fields too, as that call left them", async () => {
    const store = join(tempDir(), "s.db");
    const cell = "this.reviewer.seen.push(input); finish(1)";
    for (const replies of [[cell, cell], []]) {
      const shop = new Shop({ store, session: "s", model: scripted(replies), check: false });
      await shop.compute("a", { key: "a" });
      expect(shop.reviewer.seen).toEqual(["a"]);
      await shop.compute("b", { key: "b" });
      expect(shop.reviewer.seen).toEqual(["a", "b"]);
    }
  });

  test("re-entering an ancestor's key throws rather than waits for ever", async () => {
    const model = scripted('await this.work("x", { key: "k" })', done);
    await new Bank({ model, check: false }).work("x", { key: "k" });
    expect(model.requests[1]!.last).toContain('Key "k" is held by Bank.work');
  });

  test("a stored result is validated again, and a live one is the new instance's own object", async () => {
    const store = join(tempDir(), "s.db");
    await new Shop({ store, session: "s", model: scripted("finish(this.orders[1])") }).pick("x", { key: "k" });
    const shop = new Shop({ store, session: "s", model: scripted([]) });
    expect(await shop.pick("x", { key: "k" })).toBe(shop.orders[1]);
    await expect(shop.pick("x", { key: "k", verify: () => "too old" })).rejects.toThrow(/no longer valid.*too old/s);
  });
});

describe("attached objects", () => {
  class Counter {
    #count = 0;
    #host: Host | undefined;
    readonly log: string[] = [];

    add(): number {
      return ++this.#count;
    }

    peek(path: string): string | undefined {
      return this.#host?.lookup(path);
    }

    [attach](host: Host): Attachment {
      this.#host = host;
      Object.assign(this, { extra: (n: number) => n + 1 });
      const extra = { name: "extra", kind: "method", readonly: true, async: false, confirm: false } as const;
      return {
        context: () => `count is ${this.#count}`,
        declare: () => ({
          type: "{ add(): number; extra(n: number): number }",
          members: [extra],
          doc: () => "extra docs",
        }),
        onEvent: ({ type }) => void (type === "call.end" && this.log.push(type)),
        save: () => this.#count,
        restore: (count) => void (this.#count = count as number),
        dispose: () => void this.log.push("disposed"),
      };
    }
  }

  class Clerk extends Agent {
    counter = new Counter();
    desk = { pens: [3] };
    private pin = 1234;

    count(): Promise<number> {
      return this.act();
    }
  }

  test("one shows state, declares members, observes, saves itself and is disposed", async () => {
    const store = join(tempDir(), "s.db");
    const model = scripted(
      'this.counter.extra("x")',
      "this.counter.add(); doc(this.counter)",
      "finish(this.counter.extra(1))",
    );
    const clerk = new Clerk({ store, session: "s", model });
    expect(await clerk.count()).toBe(2);
    expect(model.requests[1]!.last).toContain("Nothing ran");
    expect(model.requests[2]!.last).toMatch(/extra docs.*count is 1/s);
    expect(["desk.pens[0]", "pin", "desk.constructor"].map((path) => clerk.counter.peek(path))).toEqual([
      "3",
      undefined,
      undefined,
    ]);
    await clerk[Symbol.asyncDispose]();
    expect(clerk.counter.log).toEqual(["call.end", "disposed"]);
    expect(await new Clerk({ store, session: "s", model: scripted("finish(this.counter.add())") }).count()).toBe(2);
  });
});
