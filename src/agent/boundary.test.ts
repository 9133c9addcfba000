import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, type AgentOptions, hostOf } from "lacuna";
import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { confinedModes, modes } from "../../test/support/modes.ts";
import { tempDir } from "../../test/support/temp.ts";
import { Desk, Money, type PublicUser, row } from "./fixtures/desk.ts";

const stateOf = (desk: Desk) =>
  JSON.stringify({ ...desk }, (_, held) => (held instanceof Map || held instanceof Set ? [...held] : held));

/** Runs the cells in one call, and gives what the model was told of each. */
async function run(options: AgentOptions, cells: string[], last = "finish(1)") {
  const model = scripted([...cells, last]);
  const events: unknown[] = [];
  const desk = new Desk({ model, check: false, onEvent: (event) => void events.push(event), ...options });
  const before = stateOf(desk);
  const result = await desk.work();
  const told = cells.map((_, at) => model.requests[at + 1]!.last);
  return {
    desk,
    result,
    told,
    isUnchanged: stateOf(desk) === before,
    all: JSON.stringify([model.requests.at(-1)!.text, events]),
  };
}

async function refuses(options: AgentOptions, cases: string[][]) {
  const { told, isUnchanged } = await run(
    options,
    cases.map(([code]) => code!),
  );
  for (const [at, [code, message]] of cases.entries()) expect.soft(told[at], code).toContain(message);
  expect(isUnchanged).toBe(true);
}

describe.each(modes)("with sandbox: %s", (sandbox) => {
  test("a bad argument is refused with its path and rule, before the method or an approval sees it", async () => {
    const asked: unknown[] = [];
    await refuses({ sandbox, approve: (request) => asked.push(request) > 0 }, [
      ["this.refund({ cents: 19.99 * 100, reason: 'late' })", "refund.cents: expected an integer"],
      [
        "this.refund({ cents: -5, reason: 'late' })",
        "this.refund() was not called: refund.cents: expected at least 1, got -5",
      ],
      ["this.refund({ cents: Number('12,50'), reason: 'late' })", "got NaN"],
      ["this.refund({ cents: '12', reason: 'whim' })", "refund.reason: expected"],
      ["this.refund()", "refund: expected"],
      ["await this.payOut({ cents: 0, reason: 'late' })", "at least 1"],
      ["this.deep.wallet.add(0)", "cents: expected at least 1"],
      ["[0].forEach(this.deep.wallet.add.bind(this.deep.wallet))", "at least 1"],
      ["this.total([])", "at least 1 items"],
      ["this.charge({ cents: 1 })", "an instance of Money"],
    ]);
    expect(asked).toEqual([]);
  });

  test("a class on a field is in scope, with its constructor, statics and instanceof", async () => {
    const { result } = await run(
      { sandbox, check: true },
      [],
      `const five = new Money(5);
      finish([five, five instanceof Money, this.me instanceof Money, {} instanceof Money, this.charge(Money.zero()), this.Money.currency])`,
    );
    expect(result).toStrictEqual([new Money(5), true, false, false, 0, "EUR"]);
  });

  test("a function prints as it was written, in the cell and in the host", async () => {
    const { result } = await run(
      { sandbox },
      ["function late(d: { n: number }) { for (;;) return d.n }"],
      "const named = async (a, b) => await a; finish([String(d => d.cents > 1), `${late}`.replace(/ +/g, ' '), named.toString(), named.name])",
    );
    expect(result).toEqual([
      "d => d.cents > 1",
      "function late(d ) { for (;;) return d.n }",
      "async (a, b) => await a",
      "named",
    ]);

    class Reader extends Agent {
      read(callback: (a: number, b: number) => number): string {
        return `${callback.length} ${callback}`;
      }
      /** Read. */
      work(): Promise<string> {
        return this.act();
      }
    }
    const reader = new Reader({ sandbox, model: scripted("finish(this.read((a, b) => a + b))") });
    expect(await reader.work()).toBe("2 (a, b) => a + b");
  });

  test("a write to a URL reaches the host, and the host's reaches the cell", async () => {
    const { desk, result } = await run(
      { sandbox },
      ['this.url.searchParams.set("page", "2")'],
      'this.url.pathname = "/x"; finish(this.url)',
    );
    expect(result).toBe(desk.url);
    expect(desk.url.href).toBe("https://example.test/x?page=2");
  });

  test("a result holds nothing that would end with the cell", async () => {
    const { told, result } = await run(
      { sandbox },
      ["finish({ list: [{ run: () => 1 }] })", "finish(new Map([[1, function () {}]]))"],
      "finish({ n: 1 })",
    );
    expect(told[0]).toContain("value.list[0].run: expected data, got a function");
    expect(told[1]).toContain("got a function");
    expect(result).toEqual({ n: 1 });
  });

  test("prompts show only what the types declare", async () => {
    const model = scripted({ value: "hello" });
    await new Desk({ sandbox, model }).greet(row(1));
    expect(model.requests[0]!.text).toContain('guest: PublicUser = {id: 1, name: "user1", address: {city: "Oslo"}}');
    expect(model.requests[0]!.text).not.toContain("SECRET");
  });
});

describe.each(confinedModes)("confined, with sandbox: %s", (sandbox) => {
  test("a bad write is refused with its path and rule, and changes nothing", async () => {
    await refuses({ sandbox }, [
      ["this.count = -1", "this.count: expected at least 0, got -1"],
      ["this.count = '1'", "this.count: expected number"],
      ["this.refunds[0].cents = 1.5", "this.refunds[0].cents: expected an integer"],
      ["this.refunds[0].extra = 1", "declares no such property"],
      ["delete this.refunds[0].cents", "its type requires it"],
      ["Object.assign(this.refunds[0], { reason: 'whim' })", "this.refunds[0].reason: expected"],
      ["Object.defineProperty(this.refunds[0], 'cents', { value: 0 })", "at least 1"],
      [
        "this.refunds.push({ cents: 1, reason: 'late' }, { cents: 0, reason: 'late' })",
        "this.refunds[2].cents: expected at least 1",
      ],
      ["this.refunds.splice(0, 1, null)", "this.refunds[0]: expected"],
      ["this.refunds.fill(1)", "this.refunds[0]: expected"],
      ["this.refunds[5] = { cents: 1, reason: 'late' }", "got undefined"],
      ["this.refunds.length = 3", "got undefined"],
      ["delete this.refunds[0]", "got undefined"],
      ["this.refunds = [{ cents: 1 }]", "this.refunds[0].reason"],
      ["this.tags.push('c', 'd')", "this.tags: expected at most 3 items"],
      ["this.sizes.push(3)", "this.sizes: it is read only"],
      ["this.pair.reverse()", "this.pair[0]: expected string"],
      ["this.stock.set('tea', 'many')", "this.stock.tea: expected number"],
      ["this.stock.set(1, 1)", "this.stock (a key): expected string"],
      ["this.colours.add('green')", 'got "green"'],
      ["this.scores.b = null", "this.scores.b: expected number"],
      ["this.payment.kind = 'card'", "this.payment.last4: expected string"],
      ["this.when.setTime(NaN)", "a valid Date"],
      ["this.me.id = 2", "this.me.id: it is read only"],
      ["this.me.token = 'mine'", "no visible member"],
      ["this.deep.wallet.cents = -1", "this.deep.wallet.cents: expected at least 0"],
      ["this.logins[0] = { ...this.logins[0], name: 'bo' }", "members that a cell cannot supply"],
      ["this.update({ cents: 1, admin: true })", 'the property "admin"'],
      ["this.twice = () => 0", "read only"],
      ["this.twice('1')", "n: expected number"],
      ["this.recount(() => 'x')", "The callback's result was refused"],
      ["await this.drain((function* () { yield 'a' })())", 'expected number, got "a"'],
      ["await this.drain([], Promise.resolve('b'))", 'expected number, got "b"'],
      ["new Money(1.5)", "cents: expected an integer"],
      ["Money.currency = 'USD'", "read only"],
    ]);
  });

  test("good writes land", async () => {
    const { desk, told } = await run({ sandbox }, [
      `this.count++; this.refunds[0].note = "n"; delete this.refunds[0].note; this.refunds.unshift({ cents: 9, reason: "damaged" });
       this.refunds.sort((a, b) => a.cents - b.cents); this.tags.push("c"); this.pair[1] = 2; this.stock.set("jam", 2).delete("tea");
       this.scores.b = 2; delete this.scores.a; this.payment = { kind: "card", last4: "1" }; this.me.name = "bo"; this.anything.more = [1];
       const batch = [1]; this.total(batch); batch.length = 0; batch.push(2, 3); this.total(batch) + this.total(this.sizes)`,
    ]);
    expect(told[0]).toMatch(/^8\b/);
    expect(desk).toMatchObject({
      count: 1,
      refunds: [{ cents: 5 }, { cents: 9 }],
      tags: ["a", "b", "c"],
      pair: ["a", 2],
      stock: new Map([["jam", 2]]),
      payment: { kind: "card" },
      me: { name: "bo", token: "SECRET" },
      anything: { shown: "whole", more: [1] },
    });
    expect(desk.scores).toEqual({ b: 2 });
  });

  test("an object that the cell made stays of its type once the host has it", async () => {
    const { desk, told, result } = await run(
      { sandbox },
      [
        "const a = { cents: 1, reason: 'late' }; this.refund(a); a.cents = -1",
        "const list = ['x']; this.tags = list; list.push(1); finish('done')",
        "list.push('y', 'z', 'w')",
        "a.cents = 7; a.mine = true; const p = { kind: 'cash', cents: 1 }; this.payment = p; p.kind = 'card'; p.last4 = '1'",
      ],
      "finish([a.cents, a.mine, list])",
    );
    expect(told[0]).toContain("this.refunds[1].cents: expected at least 1");
    expect(told[1]).toContain("this.tags[1]: expected string");
    expect(told[2]).toContain("at most 3 items");
    expect(result).toEqual([7, true, ["x"]]);
    expect([desk.refunds[1]?.cents, desk.tags, desk.payment.kind]).toEqual([7, ["x"], "card"]);
  });

  test("no route to an object shows more than its type declares", async () => {
    const routes = [
      ...["guest", "this.me", "this.users[59]", "this.users.at(-2)", "this.users.pop()", "this.users.splice(50, 1)[0]"],
      ...[
        "this.byName.get('ann')",
        "[...this.byName][0][1]",
        "[...this.team][0]",
        "this.entity",
        "this.owner",
        "this.page.first()",
      ],
      ...[
        "await this.find(1)",
        "(await this.stream().next()).value",
        "await this.payOut({ cents: 1, reason: 'late' })",
      ],
      "await (async () => { for await (const user of this.stream()) return user })()",
      "await new Promise((resolve) => this.each(resolve))",
      "((into) => (this.load(into), into[0]))([])",
      "this.echo(this.users[40])",
      "await this.query()",
      "await this.jobs.start('job', () => this.find(2))",
      "(this.anything = this.users[41], this.anything)",
    ];
    const shows = `(x) => { const keys = []; for (const key in x) keys.push(key);
      console.log(x, JSON.stringify(x), { ...x }, Object.entries(x), structuredClone(x), Object.getOwnPropertyDescriptors(x), x.token, x.address.door);
      return [keys, Reflect.ownKeys(x.address), "token" in x].join() }`;
    const { told, all } = await run({ sandbox, approve: () => true }, [
      `const shows = ${shows}`,
      ...routes.map((route) => `shows(${route})`),
      "console.log(JSON.stringify(this), this.logins, this.key, Money.rate, this.register({ name: 'new' }), this.anything)",
      "this.widen(this.me)",
      "this.scores = this.me",
      "this.refund(this.users[42])",
    ]);
    for (const [at, route] of routes.entries())
      expect.soft(told[at + 1], route).toContain('"id,name,address,city,false"');
    expect(told.at(-3)).toContain("has a narrower type");
    expect(all.match(/.{0,200}SECRET/g)).toBeNull();
  });

  test("a wrong result is quoted without what its type withholds", async () => {
    const model = scripted("finish(this.me)", "finish({ token: 1 })");
    await new Desk({ sandbox, model, check: false }).tally();
    expect(model.requests[1]!.last).toContain("expected");
    expect(model.requests[1]!.text).not.toContain("SECRET");
  });

  test("ask and subagents are told no more than their caller, and their own view does not reach it", async () => {
    const full = { ...row(1), token: "SECRET" };
    class Clerk extends Agent {
      user: PublicUser & { token: string } = full;
      /** Pick. */
      pick(): Promise<PublicUser> {
        return this.act();
      }
    }
    class Critic extends Agent {
      /** Judge. */
      judge(subject: unknown): Promise<string> {
        return this.predict({ subject });
      }
    }
    const model = scripted(
      "await ask('Who?', { user: this.users[55] })",
      { value: "ann" },
      "await this.critic.judge([this.users[56]])",
      { value: "fine" },
      "await this.clerk.pick()",
      "finish(1)",
    );
    class Office extends Desk {
      critic = new Critic();
      clerk = new Clerk({ model: scripted("finish(this.user)") });
    }
    await new Office({ sandbox, model }).work();
    expect([model.requests[1]!.text, model.requests[3]!.text].join()).toMatch(/user55.*user56/s);
    expect(model.requests[5]!.last).toContain('name: "user1"');
    expect(model.requests.map(({ text }) => text).join()).not.toContain("SECRET");
  });

  test("an object that a second field declares more of shows it there", async () => {
    const admin = { name: "root", level: 9 };
    class Both extends Agent {
      narrow(): { name: string } {
        return admin;
      }
      wide(): { name: string; level: number } {
        return admin;
      }
      /** Look. */
      work(): Promise<unknown> {
        return this.act();
      }
    }
    const model = scripted("finish([Object.keys(this.narrow()), this.wide().level])");
    expect(await new Both({ sandbox, model }).work()).toEqual([["name"], 9]);
  });
});

test("in QuickJS a module is the host's: it cannot be changed, and gives no way to the host's realm", async () => {
  const { told } = await run({ imports: ["node:path", "node:util"] }, [
    "import path from 'node:path'; path.sep = '!'",
    "path.join = () => ''",
    "[path.join('a', 'b'), path.join.constructor('return typeof process')()]",
  ]);
  expect(told[0]).toContain("read only");
  expect(told[1]).toContain("read only");
  expect(told[2]).not.toContain("object");
});

test("a package is given only the visible parts of an object, and what it changes in them lands", async () => {
  const helper = join(tempDir(), "helper.mjs");
  writeFileSync(helper, "export const assign = (to, from) => Object.assign(to, from);");
  const { desk, told, all, result } = await run(
    { imports: ["node:util", helper] },
    ["import { inspect } from 'node:util'; inspect([this, this.users, this.entity], { showHidden: true, depth: 5 })"],
    `finish((await import(${JSON.stringify(helper)})).assign(this.me, { name: "bo" }))`,
  );
  expect(told[0]).toContain("Oslo");
  expect(all.match(/.{0,200}SECRET/g)).toBeNull();
  expect(result).toBe(desk.me);
  expect(desk.me).toMatchObject({ name: "bo", token: "SECRET" });
});

test("a decision that comes later, and an attached object's lookup, go by the types too", async () => {
  let id = "";
  const approve: AgentOptions["approve"] = (request) => {
    id = request.id;
    return "later";
  };
  const { desk } = await run({ approve }, ["await this.payOut({ cents: 1, reason: 'late' })"]);
  expect(await desk.decide(id, true)).toEqual({
    status: "done",
    text: '{id: 5, name: "user5", address: {city: "Oslo"}}',
  });
  const { lookup } = hostOf(desk);
  expect([lookup("users[59].address"), lookup("me.token")]).toEqual(['{city: "Oslo"}', undefined]);
});
