import { scripted } from "lacuna/testing";
import { describe, expect, test } from "vitest";
import { modes } from "../../test/support/modes.ts";
import { Cashier, Directory, Empty, Filter, Lender, Money } from "./fixtures/classes.ts";

const forgeries = [
  "({ cents: 1, plus() {} })",
  "({ ...Money.zero() })",
  "new (class Money { constructor() { this.cents = 1 } plus() {} })()",
  "new (class extends Money { plus() { return this } })(1)",
  "Object.create(Money.prototype)",
  "Object.create(Money.zero())",
  "Object.assign(Object.create(Object.getPrototypeOf(Money.zero())), { cents: -1 })",
  "Object.setPrototypeOf({ cents: -1 }, Object.getPrototypeOf(Money.zero()))",
  "({ __proto__: Object.getPrototypeOf(Money.zero()), cents: -1 })",
  "Object.create({ constructor: Money, cents: 1, plus() {} })",
];

describe.each(modes)("with sandbox: %s", (sandbox) => {
  test("no look-alike passes for an instance, as a result or as an argument", async () => {
    const cells = forgeries.flatMap((forgery, at) => [`this.bank(${forgery})`, `finish(${forgery})`, `${at}`]);
    const model = scripted(...cells, "this.bank(new Money(2)); finish(new Money(3).plus(Money.zero()))");
    const cashier = new Cashier({ model, sandbox, check: false });
    expect(await cashier.total()).toStrictEqual(new Money(3));
    expect(cashier.banked).toEqual([2]);
  });
});

test("a class on a field is declared with its constructor and statics, and is known to the check", async () => {
  const model = scripted("Money.zro()", "new Money('1')", "new Money(1).cent", "finish(Coupon.issue())");
  await new Cashier({ model }).coupon();
  const [first, ...later] = model.requests;
  expect(first?.text).toContain("Money: typeof Money");
  expect(first?.text).toContain("constructor(cents: number /* @minimum 0 */)");
  expect(first?.text).toContain("/** Nothing at all. */\n  static zero(): Money");
  expect(first?.text).toContain('static readonly currency: "EUR"');
  expect(first?.text).toContain("private constructor()\n  static issue(): Coupon");
  expect(first?.text).not.toMatch(/mint|SECRET|static key/);
  expect(later.map(({ last }) => last)).toEqual([
    expect.stringContaining("Did you mean `zero`?"),
    expect.stringMatching(/Line 1: .*cents/),
    expect.stringContaining("Did you mean `cents`?"),
  ]);
});

test.each([
  ["money", /Empty\.money .*Money.*`Money = Money`/],
  ["nested", /Empty\.nested .*Money/],
  ["plan", /Empty\.plan .*Plan/],
] as const)("a result that no cell could make is an error before any request: %s", async (method, message) => {
  const model = scripted();
  await expect(new Empty({ model })[method]()).rejects.toMatchObject({
    code: "contract",
    message: expect.stringMatching(message),
  });
  expect(model.requests).toEqual([]);
});

test("a result is allowed if a cell may come by it, or do without", async () => {
  const one = new Money(1);
  expect(await new Empty({ model: scripted("finish(null)") }).maybe()).toBeNull();
  expect(await new Empty({ model: scripted("finish(wallet.notes[0])") }).given({ notes: [one] })).toBe(one);
  expect(await new Empty({ model: scripted("finish(one)") }).untyped({ one })).toBe(one);
  expect(await new Lender({ model: scripted("let it; this.each((one) => { it = one }); finish(it)") }).money()).toEqual(
    one,
  );
});

test("a class that extends Map keeps the types of its rows", async () => {
  const model = scripted('this.users.set("b", { name: 1 })', 'finish(JSON.stringify(this.users.get("a")))');
  const directory = new Directory({ model, check: false });
  expect(await directory.go()).toBe('{"name":"Ann"}');
  expect(directory.users.size).toBe(1);
});

test("JSON is never taken for an instance", async () => {
  await expect(new Cashier({ model: scripted() }).guess()).rejects.toMatchObject({ code: "contract" });
});

test("an invalid answer for an all-optional type is sent back, and not read as {}", async () => {
  const answers = ['{"stars":9}', '{"strs":4}', '"good"', '{"stars":9},"text":""'].map((value) => `{"value":${value}}`);
  for (const text of [...answers, '{"answer":{"stars":4}}']) {
    const model = scripted({ text }, { text: '{"value":{"stars":4}}' });
    expect(await new Filter({ model }).filter()).toEqual({ stars: 4 });
  }
  expect(await new Filter({ model: scripted("finish({ strs: 4 })", "finish({})") }).patch()).toEqual({});
});
