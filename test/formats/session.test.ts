import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { forkSession, Image, openStore, pendingApprovals, resume } from "lacuna";
import { type Reply, scripted } from "lacuna/testing";
import { local } from "lacuna/tools";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { noPostgres, postgresUrl, sql } from "../support/postgres.ts";
import { tempDir } from "../support/temp.ts";
import { effects, Mechanic, Order, Shop } from "./fixtures/v1/shop.ts";
import { copyOf, expectNewerRefused, fixture, refusal } from "./support.ts";

const onSqlite = async () => join(copyOf("sessions.db"), "sessions.db");

async function onPostgres() {
  const url = await postgresUrl();
  await sql(url, readFileSync(fixture("sessions.sql"), "utf8"));
  return url;
}

function open(store: string, replies: Reply[] = [], session = "Shop") {
  const model = scripted(replies);
  const shop = new Shop({ store, session, model, approve: () => "later" });
  onTestFinished(() => shop[Symbol.asyncDispose]());
  return { shop, model };
}

beforeEach(() => void effects.splice(0));

function opensWhole(makeStore: () => Promise<string>) {
  test("the thread goes on with its history, picture and waiting message", async () => {
    const { shop, model } = open(await makeStore(), ["finish(this.latest?.label())"]);
    expect(await shop.chat("Any news?")).toBe("A-1 is paid");
    const [{ text, media }] = model.requests;
    expect(text).toMatch(/My kettle came dented.*Sorry about the dent.*30 cents back.*will decide.*Any news\?/s);
    expect(text).toContain("The van leaves at noon.");
    expect(media).toMatchObject([{ mediaType: "image/png" }]);
  });

  test("the fields come back, with those of a subagent and an attached object, and the context block", async () => {
    const { shop } = open(await makeStore(), ['finish(await this.context.get("policy"))']);
    expect(await shop.chat("What is the policy?")).toBe("Refunds need a manager.");
    expect(shop.orders).toStrictEqual([Object.assign(new Order("A-1"), { paid: true })]);
    expect(shop.latest).toBe(shop.orders[0]);
    expect(shop.stock).toEqual(new Map([["kettle", 2]]));
    expect(shop.tags).toEqual(new Set(["café", "서울"]));
    expect(shop.opened).toEqual(new Date("2026-01-02T03:04:05Z"));
    const { self, photo, ...extras } = shop.extras;
    expect(self).toBe(shop.extras);
    expect(photo).toBeInstanceOf(Image);
    expect(photo).toMatchObject({ name: "kettle.png", mediaType: "image/png" });
    expect(extras).toStrictEqual({
      big: 2n ** 70n,
      odd: [Number.NaN, -0, undefined, Infinity],
      pattern: /a+/gi,
      url: new URL("https://example.com/a"),
      bytes: new Uint8Array([1, 2]),
      error: new RangeError("too far"),
      text: "nul \0 half \ud800",
    });
    expect(shop.basket.add("milk")).toEqual(["tea", "milk"]);
    expect(shop.clerk.filed).toEqual(["complaint"]);
  });

  test("keyed calls give their results with no request, and refuse other values", async () => {
    const { shop, model } = open(await makeStore());
    const estimate = await shop.estimate("A-1", new Date("2026-01-03T00:00:00Z"));
    expect(estimate).toEqual({ arrives: new Date("2026-01-05T00:00:00Z"), parcels: 2 });
    expect(await shop.count(new Set(["tea", "kettle"]))).toEqual(new Map(Object.entries({ tea: 3, kettle: 6 })));
    await expect(shop.count(new Set(["milk"]))).rejects.toMatchObject({ code: "conflict" });
    expect(model.requests).toEqual([]);
  });

  test("the killed call goes on with its variables and jobs, and its cell does not run again", async () => {
    const { shop, model } = open(await makeStore(), ['finish([left, this.jobs.get("weigh")?.value])']);
    expect(await shop.dispatch(["A-1", "A-2"])).toEqual([new Set(["A-1", "A-2"]), { grams: 750 }]);
    expect(effects).toEqual([]);
    expect(model.requests[0].text).toContain('this.ship(\\"A-1\\")');
    expect(model.requests[0].last).toMatch(/interrupted.*track/is);
    expect(await shop.events.find({ type: "call.resume" })).toHaveLength(1);
  });

  test("the pending approval runs once, and its thread is told", async () => {
    const store = await makeStore();
    const { shop } = open(store);
    const waiting = await pendingApprovals(shop);
    expect(waiting).toMatchObject([{ session: "Shop", method: "refund", args: "30", data: undefined }]);
    expect(await pendingApprovals(store)).toEqual(waiting);
    const { id } = waiting[0]!;
    const decision = await shop.decide(id, true);
    expect(await pendingApprovals(store)).toEqual([]);
    await expect(resume(shop, id)).rejects.toMatchObject({ code: "unsupported" });
    expect(decision).toMatchObject({ status: "done", text: expect.stringContaining("70") });
    const later = open(store, ["finish(this.balance)"]);
    expect(await later.shop.decide(id, true)).toEqual(decision);
    expect(await later.shop.chat("Well?")).toBe(70);
    expect(later.model.requests[0].last).toMatch(/done.*70/s);
    expect(effects).toEqual([`refund 30 ${id}`]);
  });

  test("Shell, Files and Todos go on where they were", async () => {
    const workspace = tempDir();
    writeFileSync(join(workspace, "a.txt"), "changed since it was read");
    await using environment = local({ workspace });
    await using mechanic = new Mechanic(environment, {
      store: await makeStore(),
      session: "Mechanic",
      model: scripted("finish(1)"),
    });
    await mechanic.work("Go on");
    expect((await mechanic.shell.run("echo $PWD $MODE")).output).toBe("/ fast\n");
    await expect(mechanic.files.write("a.txt", "mine")).rejects.toThrow(/changed/);
    expect(mechanic.todos.add("Next")).toEqual([3]);
  });

  test("sessions are listed, counted, forked and deleted", async () => {
    const where = await makeStore();
    const store = await openStore(where);
    const odd = "odd \0 \ud83d \\ é";
    const counts = Object.fromEntries((await store.list()).map(({ session, events }) => [session, events]));
    expect(counts).toEqual({ Shop: 120, Mechanic: 17, [odd]: 1 });
    expect(await store.read(odd)).toMatchObject([{ type: "call.start" }]);
    expect(await open(where).shop.events.usage()).toMatchObject({ requests: 9 });
    const [pending] = (await store.read("Shop")).filter(({ type }) => type === "approval.pending");
    await forkSession(where, "Shop", pending.seq, "fork");
    await store.delete("Shop");
    const { shop } = open(where, ['finish(this.stock.get("kettle"))'], "fork");
    expect(await shop.dispatch([])).toBe(3);
  });
}

describe("a session of format 1 on SQLite", () => {
  opensWhole(onSqlite);

  test("a newer one is refused", async () => {
    const path = await onSqlite();
    await expectNewerRefused(path, () => open(path).shop.chat("Hello"));
  });

  test.each(["cwd", "seen", "lastId"])("a tool's newer state, with %s, is refused and kept", async (member) => {
    const store = await openStore(await onSqlite());
    const events = JSON.stringify(await store.read("Mechanic"));
    const claim = await store.claim("newer");
    await claim.append(JSON.parse(events.replaceAll(`"version":1,"${member}"`, `"version":99,"${member}"`)));
    await claim.release();
    await using environment = local({ workspace: tempDir() });
    const mechanic = new Mechanic(environment, { store, session: "newer", model: scripted([]) });
    await expect(mechanic.work("Go on")).rejects.toThrow(refusal);
    await expect(mechanic.work("Go on")).rejects.toThrow(refusal);
    await mechanic[Symbol.asyncDispose]();
    expect((await store.read("newer", 17)).filter(({ type }) => type === "save")).toEqual([]);
  });
});

describe.skipIf(noPostgres)("a session of format 1 on PostgreSQL", () => {
  opensWhole(onPostgres);

  test("a newer one is refused", async () => {
    const url = await onPostgres();
    await sql(url, "UPDATE lacuna_format SET version = 99");
    await expect(open(url).shop.chat("Hello")).rejects.toThrow(refusal);
  });
});
