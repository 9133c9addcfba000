import { setTimeout as sleep } from "node:timers/promises";
import { Agent, type AgentOptions, currentCall } from "lacuna";
import { type Reply, scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { Gates } from "./fixtures/bank.ts";

class Outbox {
  readonly #mailer: Mailer;

  constructor(mailer: Mailer) {
    this.#mailer = mailer;
  }

  async post(to: string): Promise<void> {
    this.#mailer.sent.push(await this.#mailer.lookup(to));
  }
}

class Mailer extends Agent {
  sent: string[] = [];
  readonly outbox = new Outbox(this);
  readonly gates = new Gates();
  /** @hidden */
  signals: AbortSignal[] = [];

  /** Ends only once the test has opened the gate. */
  async lookup(id: string): Promise<string> {
    await this.gates.wait("go");
    return id;
  }

  async mail(to: string): Promise<void> {
    this.sent.push(to);
  }

  /** Mails only when it is awaited. */
  draft(to: string): PromiseLike<void> {
    // biome-ignore lint/suspicious/noThenProperty: this is the case.
    return { then: (done, failed) => this.mail(to).then(done, failed) };
  }

  async bounce(): Promise<void> {
    await this.gates.wait("go");
    throw new Error("No such address");
  }

  async hang(): Promise<void> {
    const { signal } = currentCall()!;
    this.signals.push(signal);
    await sleep(1e6, 0, { signal });
  }

  async *addresses(): AsyncGenerator<string> {
    for (const id of ["a", "b"]) yield this.lookup(id);
  }

  work(ids: string[], verify?: () => unknown): Promise<string> {
    return this.act({ ids }, { verify });
  }
}

describe.each(modes)("with sandbox: %s", (sandbox) => {
  function setUp(replies: Reply[], options: AgentOptions = {}) {
    const model = scripted(replies);
    return { model, mailer: new Mailer({ model, sandbox, check: false, ...options }) };
  }

  /** After `first` the model opens the gate, sleeps while a job runs, and then finishes. */
  async function play(first: string[], options: AgentOptions = {}) {
    const model = scripted(({ last }) => {
      if (first.length > 0) return first.shift()!;
      mailer.gates.open("go");
      return last.includes(">running</job>") && !/status="/.test(last) ? { text: "Waiting." } : 'finish("later")';
    });
    const mailer: Mailer = new Mailer({ model, sandbox, check: false, ...options });
    return { model, mailer, result: await mailer.work(["a", "b"]) };
  }

  test.each([
    ["ids.forEach(async (id) => { const to = await this.lookup(id); await this.mail(to) })", "await this.lookup(id)"],
    ["ids.map((id) => this.outbox.post(id))", "this.outbox.post(id)"],
    ["ids.forEach(this.outbox.post.bind(this.outbox))", "post(…)"],
    ["for (const id of ids) this.lookup(id).then((to) => this.mail(to))", "this.lookup(id).then("],
    ["const all = Promise.all(ids.map((id) => this?.outbox?.post(id)))", "Promise.all("],
    ["ids.forEach(async (id) => { await null; await null; this.sent.push(id) })", "await null"],
    ["ids.forEach((id) => Promise.resolve(id).then((to) => this.sent.push(to)))", "Promise.resolve(id).then("],
    ["ids.forEach((id) => queueMicrotask(() => this.sent.push(id)))", "queueMicrotask"],
    ["ids.forEach((id) => setTimeout(() => this.outbox.post(id), 20))", "a timer"],
    ["ids.forEach(async (id) => { await new Promise((r) => setTimeout(r, 20)); this.mail(id) })", "new Promise"],
    ["[0].forEach(async () => { for await (const to of this.addresses()) this.mail(to) })", "this.addresses()"],
    ['this.jobs.start("mail", async () => { for (const id of ids) await this.outbox.post(id) })', "(mail)"],
  ])("finish is refused, and the work goes on, after %s", async (code, named) => {
    const { model, mailer, result } = await play([`${code}; try { finish("all") } finally { this.sent.push("no") }`]);
    expect([result, mailer.sent]).toEqual(["later", ["a", "b"]]);
    expect(model.requests[1]!.last).toMatch(/^<output>Not finished|^Not finished/);
    expect(model.requests[1]!.last).toContain(named);
  });

  test.each([
    [["ids.forEach(async (id) => this.mail(await this.lookup(id))); 0", 'finish("all")']],
    [
      [
        'async function main() { await null; ids.map((id) => this.outbox.post(id)); finish("all") } await main.call(this)',
      ],
    ],
    [['ids.map((id) => this.outbox.post(id)); finish(Promise.resolve("all"))']],
  ])("finish is refused in %j", async (cells) => {
    const { mailer, result } = await play([...cells]);
    expect([result, mailer.sent]).toEqual(["later", ["a", "b"]]);
  });

  test("finish is refused for a call of a module's", async () => {
    const code = 'import { setTimeout as nap } from "node:timers/promises"; nap(300); finish("all")';
    const { model, result } = await play([code], { imports: ["node:timers/promises"] });
    expect([result, model.requests[1]!.last]).toEqual(["later", expect.stringContaining("not awaited: nap(300)")]);
  });

  test.each([
    'this.bounce(); finish("all")',
    'ids.forEach(async () => { await this.bounce() }); finish("all")',
    'ids.forEach(this.bounce.bind(this)); finish("all")',
    'ids.forEach(async () => { throw new Error("No such address") }); finish("all")',
    'this.gates.open("go"); this.bounce(); await new Promise((r) => setTimeout(r, 100)); finish("all")',
  ])("the model hears of the failure in %s", async (code) => {
    const { model, result } = await play([code]);
    expect([result, model.requests.at(-1)!.text]).toEqual([
      "later",
      expect.stringMatching(/not awaited: (Error: )?No such address/),
    ]);
  });

  test.each([
    'await Promise.all(ids.map(async (id) => { await this.mail(id) })); finish("all")',
    'const sending = this.mail("a"); await sending.then(() => {}); finish("all")',
    'this.mail("a"); finish("all")',
    'await Promise.all(ids.map((id) => this.draft(id))); finish("all")',
    'this.jobs.start("x", () => 1); await this.jobs.get("x"); finish("all")',
    'this.gates.open("go"); await Promise.allSettled([this.bounce()]); finish("all")',
    'async function main() { await null; finish("all") } await main()',
    'const main = async () => { await this.mail("a"); finish("all") }; main().catch(() => this.mail("no"))',
    'const late = new Promise((_, no) => setTimeout(() => no("late"), 1e6)); await Promise.race([this.mail("a"), late]); finish("all")',
    'const nap = (ms) => new Promise((r) => setTimeout(r, ms)); await Promise.race([nap(1), nap(1e6)]); finish("all")',
    'const timer = setInterval(() => {}, 5); clearInterval(timer); finish("all")',
    'const job = this.jobs.start("x", async () => { await this.lookup("a") }); await this.mail("a"); job.cancel(); finish("all")',
    'this.gates.open("go"); finish(this.lookup("all"))',
  ])("nothing holds up %s", async (code) => {
    const { mailer } = setUp([code]);
    expect(await mailer.work(["a", "b"])).toBe("all");
    expect(mailer.sent).not.toContain("no");
  });

  test.each(['this.draft("a")', "ids.forEach((id) => this.draft(id))"])(
    "the model hears that %s never began",
    async (code) => {
      const { model, result } = await play([`${code}; finish("all")`]);
      expect([result, model.requests[1]!.last]).toEqual(["later", expect.stringMatching(/draft\(.*may not have run/)]);
    },
  );

  test("a second finish cancels the work before the value is checked, but new work is named first", async () => {
    const start = 'this.hang().catch(() => this.sent.push("ran"))';
    const { model, mailer } = setUp([`${start}; finish("a")`, `${start}; finish("b")`, 'finish("c")']);
    let aborted: boolean[] = [];
    expect(await mailer.work([], () => void (aborted = mailer.signals.map((signal) => signal.aborted)))).toBe("c");
    expect([aborted, mailer.sent]).toEqual([[true, true], []]);
    expect(model.requests[2]!.last).toMatch(/running: 1 \(not awaited: this.hang.*, 2 \(not awaited/);
  });
});
