import { join } from "node:path";
import { type AgentOptions, LacunaError, openStore, pendingApprovals, resume, type Store } from "lacuna";
import { type Reply, scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { tempDir } from "../../test/support/temp.ts";
import {
  Capped,
  Desk,
  First,
  Hidden,
  Hoarder,
  Longer,
  NoDryRun,
  Office,
  Release,
  Renamed,
  Retyped,
  Shorter,
  Swapped,
  Wider,
} from "./fixtures/later.ts";

const refund = "await this.refund([{ order: 'A-1', cents: 5 }])";
const answer = (text: string) => `finish({ text: ${JSON.stringify(text)} })`;

/** Each `start` is a new instance on one session, as in another process. */
function program(shared: AgentOptions = {}) {
  const store = join(tempDir(), "s.db");
  const start = <A = Desk>(
    replies: Reply[] = [],
    type: new (options: AgentOptions) => A = Desk as never,
    more = {},
  ) => {
    const model = scripted(replies);
    const options = { store, session: "ann", model, check: false, approve: () => "later" as const };
    return { model, agent: new type({ ...options, ...shared, ...more }) };
  };
  return { store, start, ids: async () => (await pendingApprovals(store)).map(({ id }) => id) };
}

describe.each(modes)("what an approver and the model read, with sandbox: %s", (sandbox) => {
  test("the approver gets whole arguments, as text and as data, and the model a preview", async () => {
    const { store, start } = program({ sandbox });
    const lines = Array.from({ length: 300 }, (_, n) => ({ order: `A-${n}`, cents: n === 170 ? 999_999 : 1 }));
    const extra = "{ at: new Date(0), ids: new Set([1n]), by: new Map([['a', new Uint8Array([1])]]) }";
    const { agent } = start([`await this.refund(${JSON.stringify(lines)}, ${extra})`, answer("Soon")]);
    await agent.reply("Refund");
    const [pending] = await pendingApprovals(store);
    expect(pending).toMatchObject({ session: "ann", method: "refund", args: expect.stringContaining("999999") });
    expect(pending!.data).toEqual([lines, { at: "1970-01-01T00:00:00.000Z", ids: ["1"], by: [["a", "AQ=="]] }]);
    expect((await agent.events.find({ type: "approval.ask" }))[0]!.args).toBe(pending!.args);
    await agent.decide(pending!.id, true);
    expect((await agent.events.find({ type: "approval.end" }))[0]!.call.length).toBeLessThan(1100);
  });

  test("what no type declares is in neither, and a cell cannot read it from the log", async () => {
    const { store, start } = program({ sandbox });
    const read = `const all = [];
      for (let seq = 1; seq < 40; seq++) all.push(await this.events.get(seq));
      for (const type of ["save", "approval.pending"]) all.push(await this.events.find({ type }));
      finish({ text: JSON.stringify(all) })`;
    const { agent } = start(["await this.refund([...this.lines, this.lines.pop()])", read]);
    const { text } = await agent.reply("Refund");
    expect(text).toContain("approval.pending");
    expect(text + JSON.stringify(await pendingApprovals(store))).not.toContain("CANARY");
  });

  test.each([
    ["at once", () => ({ approved: false, reason: "Over the limit" })],
    ["in a promise", async () => ({ approved: false, reason: "Over the limit" })],
  ])("a denial's reason reaches the model when approve gives it %s", async (_, approve) => {
    const model = scripted(refund, answer("No"));
    const desk = new Desk({ model, sandbox, approve });
    await desk.reply("Refund");
    expect(model.requests[1]!.last).toMatch(/not approved.*Over the limit/);
    expect(desk.done).toEqual([]);
  });

  test("a method of an object in a private field runs on that object, however it has changed", async () => {
    const { start, ids } = program({ sandbox });
    const cells = ["await this.payOut(1)", "await this.payOut(2)", "await this.payOut(3, 'north')", answer("Soon")];
    await start(cells).agent.reply("Pay");
    const { agent } = start();
    for (const id of await ids()) expect(await agent.decide(id, true)).toMatchObject({ status: "done" });
    expect(agent.paid).toEqual([[1, 2], [3]]);
  });
});

test("decide fails if the method leaves a field that cannot be saved, and its outcome is kept", async () => {
  const { start, ids } = program();
  await start(["await this.keep()", answer("Soon")], Hoarder).agent.reply("Keep it");
  const [id] = (await ids()) as [string];
  await expect(start([], Hoarder).agent.decide(id, true)).rejects.toThrow("kept");
  expect(await start([], Hoarder).agent.decide(id, true)).toEqual({ status: "done", text: "" });
});

describe("listing", () => {
  test("gives what waits in a session or a store, and reads only the end of a session where nothing does", async () => {
    const { store, start } = program();
    const ann = start([refund, refund, answer("Soon"), answer("Still")]).agent;
    await ann.reply("Twice");
    await ann.reply("Well?");
    await start([refund, answer("Soon")], Desk, { session: "bob" }).agent.reply("Once");
    const cyd = start(Array(10).fill(answer("Hi")), Desk, { session: "cyd" }).agent;
    for (let n = 0; n < 10; n++) await cyd.reply(n);
    const all = await pendingApprovals(store);
    expect(all.map(({ session }) => session)).toEqual(["ann", "ann", "bob"]);
    await start().agent.decide(all[0]!.id, false);
    expect(await pendingApprovals(ann)).toEqual([all[1]]);

    const real = await openStore(store);
    let ofCyd = 0;
    const counting: Store = {
      claim: () => Promise.reject(new Error("Listing needs no claim.")),
      delete: (session) => real.delete(session),
      list: () => real.list(),
      async read(session, after, limit) {
        const events = await real.read(session, after, limit);
        if (session === "cyd") ofCyd += events.length;
        return events;
      },
    };
    expect(await pendingApprovals(counting)).toEqual(all.slice(1));
    expect(ofCyd).toBeLessThan(12);
  });

  test("finds one whose call is still running", async () => {
    const { store, start } = program();
    const count = async () => answer(`${(await pendingApprovals(store)).length}`);
    const { agent } = start([answer("Hi"), refund, count]);
    await agent.reply("Hello");
    expect(await agent.reply("Refund")).toEqual({ text: "1" });
  });
});

describe("resume", () => {
  test.each([
    ["a named thread", { thread: "chat" }, true],
    ["no thread", {}, true],
    ["a key", { key: "k" }, true],
    ["no store", {}, false],
  ])("carries on a call with %s, once, with its values and its type", async (_, options, isStored) => {
    const { start } = program(isStored ? {} : { store: undefined });
    const after = ["this.mail(message.to); finish(5)", answer("Refunded")];
    const first = start([refund, answer("Soon"), ...after]);
    await first.agent.reply({ to: "ann@example.com" }, options);
    const [{ id }] = (await pendingApprovals(first.agent)) as any;
    await expect(resume(first.agent, id)).rejects.toThrow("Await decide before resume");
    await (isStored ? start() : first).agent.decide(id, true);

    const { agent, model } = isStored ? start(after) : first;
    expect(await resume(agent, id)).toEqual({ text: "Refunded" });
    expect(agent.done).toEqual(["refund 1", "mail ann@example.com"]);
    const request = model.requests.at(-2)!;
    expect(request.text).toContain("approval is pending");
    expect(request.last).toMatch(/<approval of="refund.*status="done".*This task goes on/s);
    expect(request.last).not.toContain("ann@example.com");
    expect(await resume((isStored ? start() : first).agent, id)).toEqual({ text: "Refunded" });
  });

  test("tells of a denial and its reason, goes on after an outage, and can ask again", async () => {
    const { start, ids } = program();
    await start([refund, answer("Soon")]).agent.reply("Refund");
    const [id] = await ids();
    const { agent, model } = start([new LacunaError("provider", "Down"), refund, answer("Asked again")]);
    await expect(agent.decide(id!, false, { reason: "x" } as never)).rejects.toMatchObject({ code: "invalid" });
    expect(await agent.decide(id!, false, "No receipt")).toEqual({
      status: "denied",
      text: expect.stringContaining("No receipt"),
    });
    await expect(resume(agent, id!)).rejects.toMatchObject({ code: "provider" });
    expect(await resume(agent, id!)).toEqual({ text: "Asked again" });
    expect(model.requests[0]!.last).toContain("No receipt");

    const [again] = await ids();
    const last = start(["finish({ text: message })"]).agent;
    await last.decide(again!, true);
    expect(await resume(last, again!)).toEqual({ text: "Refund" });
  });

  test("keeps the call's limits, and asks for its verify and for a value that was not kept", async () => {
    const { start, ids } = program();
    const verify = ({ text }: { text: string }) => text !== "Bad";
    await start([refund, answer("Soon")]).agent.reply(() => 1, { verify, limits: { turns: 2, usd: Infinity } });
    const [id] = (await ids()) as [string];
    const { agent } = start([answer("Bad"), answer("Bad"), "finish({ text: message })"]);
    await agent.decide(id, true);
    await expect(resume(agent, id)).rejects.toThrow("reply had verify");
    await expect(resume(agent, id, { verify })).rejects.toThrow("{ values: { message } }");
    await expect(resume(agent, id, { key: "k" } as never)).rejects.toMatchObject({ code: "invalid" });
    const options = { verify, values: { message: "Given" } };
    await expect(resume(agent, id, options)).rejects.toMatchObject({ code: "limit" });
    expect(await resume(agent, id, options)).toEqual({ text: "Given" });
  });

  test("is busy while the call still runs, which hears the outcome itself", async () => {
    const { start } = program();
    const decideNow = async () => {
      const [{ id }] = (await pendingApprovals(agent)) as any;
      await agent.decide(id, true);
      await expect(resume(agent, id)).rejects.toMatchObject({ code: "busy" });
      return "1";
    };
    const { agent, model } = start([refund, decideNow, answer("Refunded")]);
    expect(await agent.reply("Refund")).toEqual({ text: "Refunded" });
    expect(model.requests[2]!.last).toContain('status="done"');
  });

  test("carries on the outermost call when a subagent asked", async () => {
    const { start, ids } = program();
    await start(["await this.desk.reply('Refund')", refund, answer("Soon"), "finish(0)"], Office).agent.manage("Leak");
    const [id] = (await ids()) as [string];
    const { agent, model } = start(["finish(topic.length + this.desk.done.length)"], Office);
    await agent.decide(id, true);
    expect(await resume(agent, id)).toBe(5);
    expect(model.requests[0]!.last).toMatch(/Task: manage.*<approval of="refund/s);
  });

  test("a subagent that a plain method called still inherits its model", async () => {
    const { start, ids } = program();
    await start([refund, answer("Soon")], Office).agent.forward("Refund");
    const [id] = (await ids()) as [string];
    const { agent } = start(["finish({ text: this.done[0] })"], Office);
    await agent.decide(id, true);
    expect(await resume(agent, id)).toEqual({ text: "refund 1" });
  });
});

describe("a deploy while an approval waits", () => {
  async function decidedBy(release: new (options: AgentOptions) => Release) {
    Release.ran.length = 0;
    const { start, ids } = program();
    await start(["await this.move('a', 'b', { cents: 500, dryRun: true })", "finish()"], First).agent.work();
    const [id] = (await ids()) as [string];
    const { agent, model } = start(["finish()"], release);
    const decision = await agent.decide(id, true);
    await resume(agent, id);
    expect(model.requests[0]!.last).toContain(decision.text);
    expect(await ids()).toEqual([]);
    return decision;
  }

  test.each([
    ["Swapped", Swapped, "(from, to, terms), and would now be for (to, from, terms)"],
    ["Renamed", Renamed, "(from, iban, terms)"],
    ["Shorter", Shorter, "(from, to, nothing)"],
    ["Longer", Longer, "memo"],
    ["Retyped", Retyped, "from"],
    ["Capped", Capped, "100"],
    ["NoDryRun", NoDryRun, "other properties"],
    ["Hidden", Hidden, "no longer visible"],
    ["Release", Release, "the method is gone"],
  ] as const)("%s does not run it, and says why", async (_, release, why) => {
    expect(await decidedBy(release)).toEqual({ status: "outdated", text: expect.stringContaining(why) });
    expect(Release.ran).toEqual([]);
  });

  test.each([
    ["First", First],
    ["Wider", Wider],
  ])("%s runs it", async (_, release) => {
    expect(await decidedBy(release)).toEqual({ status: "done", text: "" });
    expect(Release.ran).toEqual([["a", "b", { cents: 500, dryRun: true }]]);
  });
});
