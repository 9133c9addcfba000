import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type AgentOptions } from "lacuna";
import { type Reply, scripted } from "lacuna/testing";
import { describe, expect, test, vi } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { Bank } from "./fixtures/bank.ts";

const wait = { text: "Waiting." };
const job = (name: string) => `${name} = this.jobs.start("${name}", () => this.gates.wait("${name}"));`;
const never = () => new Promise<Reply>(() => {});

const setUpIn =
  (sandbox: AgentOptions["sandbox"]) =>
  (replies: Reply[], options: AgentOptions = {}) => {
    const model = scripted(replies);
    const bank = new Bank({ model, sandbox, check: false, ...options });
    const logged = (type: any, count = 1) =>
      vi.waitFor(async () => expect((await bank.events.find({ type })).length).toBeGreaterThanOrEqual(count), {
        timeout: 30_000,
        interval: 5,
      });
    return { model, bank, logged };
  };

class Watcher extends Agent {
  ping(): void {
    this.jobs.start("ping", async () => "pong");
  }

  watch(): Promise<string> {
    this.jobs.start("status", async () => "up");
    return this.act();
  }
}

class Office extends Agent {
  watcher = new Watcher();

  work(): Promise<string> {
    return this.act();
  }
}

describe.each(modes)("jobs, with sandbox: %s", (sandbox) => {
  const setUp = setUpIn(sandbox);

  test("a subagent's job goes to the act of the method that started it, else to the call above", async () => {
    const model = scripted("await this.watcher.watch(); this.watcher.ping()", 'finish("")', 'finish("")');
    await new Office({ model, sandbox }).work();
    const told = model.requests.map(({ last }) => [last.includes('name="status"'), last.includes('name="ping"')]);
    expect(told.slice(1)).toEqual([
      [true, false],
      [false, true],
    ]);
  });

  test("a sleeping model is not asked again until results land, and gets them in one turn, by reference", async () => {
    const { model, bank, logged } = setUp([job("a") + job("b"), wait, "a.value.push(2); finish(String(await b))"]);
    const call = bank.work();
    await logged("reply", 2);
    await sleep(50);
    expect(model.requests).toHaveLength(2);
    const list = [1];
    bank.gates.open("a", list);
    await sleep(10);
    bank.gates.open("b", "bee");
    expect(await call).toBe("bee");
    expect(list).toEqual([1, 2]);
    expect(model.requests[1]!.last).toContain('<job id=1 name="a">running</job>');
    expect(model.requests[2]!.last).toMatch(/name="a" status="done">\[1\].*name="b" status="done">bee/s);
  });

  test("a job's failure reaches the model, and is no unhandled rejection", async () => {
    const failing = 'this.jobs.start("x", async () => { await this.gates.wait("go"); throw new Error("boom </job>") })';
    const open = () => void bank.gates.open("go");
    const { model, bank } = setUp([failing, () => open() ?? wait, 'finish("")']);
    await bank.work();
    expect(model.requests[2]!.last).toContain('status="failed">boom <\\/job>');
  });

  test("a result that is mostly one text shows it unquoted", async () => {
    const { model, bank } = setUp([
      'await this.jobs.start("x", () => ({ code: 1, output: "a\\nb" })); 0',
      'finish("")',
    ]);
    await bank.work();
    expect(model.requests[1]!.last).toContain("{code: 1}, and output:\na\nb");
  });

  test("finish is refused once while jobs run, and then cancels them", async () => {
    let signal: AbortSignal | undefined;
    const { model, bank } = setUp(['finish("a")', 'finish("b")']);
    const handle = bank.jobs.start("watch", (given) => {
      signal = given;
      return sleep(1e6, 0, { signal });
    });
    expect(await bank.work()).toBe("b");
    expect(model.requests[1]!.last).toContain("these jobs are running: 1 (watch)");
    expect([handle.status, signal?.aborted]).toEqual(["cancelled", true]);
  });

  test("a job cannot finish the call", async () => {
    const { model, bank } = setUp(['await this.jobs.start("x", () => finish("job"))', 'finish("cell")']);
    expect(await bank.work()).toBe("cell");
    expect(model.requests[1]!.last).toContain("A job cannot finish");
  });

  test("jobs can be listed and cancelled from a cell", async () => {
    const { bank } = setUp([`${job("a")} this.jobs.cancel("a"); finish(this.jobs.list().map((j) => j.status).join())`]);
    expect(await bank.work()).toBe("cancelled");
  });

  test("an endless stream reports in bounded batches, and is closed with the call", async () => {
    let closed = false;
    async function* lines() {
      try {
        for (let n = 0; ; n++) yield `line ${n} ${"x".repeat(200)}`;
      } finally {
        closed = true;
      }
    }
    const { model, bank } = setUp([wait, 'this.jobs.cancel("tail"); finish("")']);
    bank.jobs.start("tail", lines);
    await bank.work();
    expect(model.requests[1]!.last).toMatch(/earlier items left out.*line \d+/s);
    expect(model.requests[1]!.last.length).toBeLessThan(5000);
    expect(closed).toBe(true);
  });

  test("at a heartbeat a waiting cell becomes a job, and waiting is not computing", async () => {
    const open = async () => {
      await bank.gates.wait("reached");
      await sleep(300);
      bank.gates.open("slow", 7);
      return wait;
    };
    const { model, bank } = setUp(
      [
        'console.log("before"); this.gates.open("reached"); n = await this.gates.wait("slow"); n + 1',
        open,
        "finish(String(n))",
      ],
      {
        heartbeatSeconds: 0.05,
        limits: { cellSeconds: 0.25 },
      },
    );
    expect(await bank.work()).toBe("7");
    expect(model.requests[1]!.last).toContain("Still running, as job 1");
    // A process may still be starting at the heartbeat, and then its log comes with its result.
    expect(model.requests[2]!.text).toMatch(/before\nStill running.*status="done">8|status="done">\nbefore\n8/s);
  });

  test("heartbeats wake a sleeping model, less and less often", async () => {
    const timers = vi.spyOn(globalThis, "setTimeout");
    const controller = new AbortController();
    const { model, bank } = setUp([wait, wait, wait, () => controller.abort() ?? wait], { heartbeatSeconds: 0.011 });
    bank.jobs.start("a", (signal) => sleep(1e6, 0, { signal }));
    await expect(bank.work(0, { signal: controller.signal })).rejects.toMatchObject({ code: "aborted" });
    expect(model.requests[3]!.last).toContain("Still running: 1 (a)");
    expect(timers.mock.calls.map(([, ms]) => ms)).toEqual(expect.arrayContaining([11, 22, 44]));
    timers.mockRestore();
  });

  test("an aborted call cancels its jobs", async () => {
    const controller = new AbortController();
    const { bank } = setUp([job("a"), () => controller.abort() ?? wait]);
    await expect(bank.work(0, { signal: controller.signal })).rejects.toMatchObject({ code: "aborted" });
    expect(await bank.events.find({ type: "job.end" })).toMatchObject([{ status: "cancelled" }]);
  });
});

describe.each(modes)("steering, with sandbox: %s", (sandbox) => {
  const setUp = setUpIn(sandbox);

  test("a message aborts the live request, leaves jobs running, and counts once", async () => {
    const { model, bank, logged } = setUp([job("a"), never, "const s = a.status; a.cancel(); finish(s)"]);
    const call = bank.work();
    await vi.waitFor(() => expect(model.requests).toHaveLength(2), { timeout: 30_000 });
    await Promise.all([bank.send("use euros", { id: "m" }), bank.send("use euros", { id: "m" })]);
    expect(await call).toBe("running");
    await logged("message");
    expect(model.requests[2]!.text.match(/use euros/g)).toHaveLength(1);
    expect(model.requests[2]!.text.startsWith(model.requests[1]!.text)).toBe(true);
  });

  test("a message turns a waiting cell into a job", async () => {
    const open = () => void bank.gates.open("slow", "late");
    const { model, bank, logged } = setUp(['x = await this.gates.wait("slow")', () => open() ?? wait, "finish(x)"]);
    const call = bank.work();
    await logged("cell.start");
    await bank.send("how is it going?");
    expect(await call).toBe("late");
    expect(model.requests[1]!.last).toMatch(/Still running, as job 1.*how is it going/s);
  });

  test("a result is held back when a message arrived while it was checked", async () => {
    const { model, bank } = setUp(['finish("old")', 'finish("new")']);
    expect(await bank.work(0, { verify: (result) => (result === "old" ? bank.send("change it") : undefined) })).toBe(
      "new",
    );
    expect(model.requests[1]!.last).toContain("change it");
  });

  test("with no call running, the next call gets the message, once", async () => {
    const { model, bank } = setUp([{ value: 1 }, { value: 2 }]);
    await bank.send("be brief");
    await bank.guess();
    await bank.guess();
    expect(model.requests.map(({ text }) => text.includes("be brief"))).toEqual([true, false]);
  });

  test("with several calls running, the newest act gets it, unless a thread is named", async () => {
    const model = scripted(({ last }) => (/for \w+/.test(last) ? `finish("${/for \w+/.exec(last)}")` : never()));
    const bank = new Bank({ model, sandbox, check: false });
    const calls = [bank.work(1, { thread: "one" })];
    await vi.waitFor(() => expect(model.requests).toHaveLength(1), { timeout: 30_000 });
    calls.push(bank.work(2));
    await vi.waitFor(() => expect(model.requests).toHaveLength(2), { timeout: 30_000 });
    await bank.send("for first", { thread: "one" });
    await bank.send("for newest");
    expect(await Promise.all(calls)).toEqual(["for first", "for newest"]);
  });

  test("an empty or huge message is refused", async () => {
    const { bank } = setUp([]);
    await expect(bank.send(" ")).rejects.toMatchObject({ code: "invalid" });
    await expect(bank.send("x".repeat(300_000))).rejects.toMatchObject({ code: "limit" });
  });
});

test.each(modes)("a job can be any PromiseLike, from a cell too, with sandbox: %s", async (sandbox) => {
  const cell =
    'const own = this.jobs.start("own", { then: (done) => done(2) }); finish(String(await own + await this.jobs.start("again", own) + await this.jobs.get("given")))';
  const bank = new Bank({ model: scripted(cell), sandbox });
  // biome-ignore lint/suspicious/noThenProperty: this is the case.
  const given = bank.jobs.start("given", { then: (done: (value: number) => void) => done(1) } as PromiseLike<number>);
  expect(await bank.work()).toBe("5");
  expect(await given).toBe(1);
});
