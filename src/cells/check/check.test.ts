import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { publicPrograms, refusalsOf, scoreTranscripts } from "../../../bench/check/measure.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { openChecker } from "./index.ts";

// A file is no folder, so nothing is cached and the declarations are really read.
vi.stubEnv("LACUNA_CACHE", import.meta.filename);

const ambient = `
interface Order { readonly id: string; total: number; tags: readonly string[]; note?: string }
interface Animal { kind: string }
interface Dog extends Animal { breed: string }
type Json = string | number | null | Json[] | { [key: string]: Json };
type Id = string & { __brand: "id" };
enum Level { Low = "low", High = "high" }
interface Map { regions: string[] }
declare class Failure extends Error { status: number }
declare class Grid<T> { cell: T; wider(): Grid<T[]> }
declare class Shop {
  readonly limit: number;
  get size(): number;
  count: number;
  pet: Animal;
  map: Map;
  server: { close(): void };
  failure: Failure;
  grid: Grid<Order>;
  pending?: Promise<Order>;
  settings: Readonly<{ mode: "a" | "b" }>;
  loose: any;
  get(id: string): Promise<Order>;
  list(): Promise<Order[]>;
  late(order: Order): Promise<boolean>;
  move(to: "up" | "down", options?: { steps?: number; fast?: boolean }): void;
  find(id: number): Order;
  find(name: string, exact: boolean): Order[];
  save(order: Order): void;
  store(value: Json): void;
  walk(dog: Dog): void;
  byId(id: Id, level?: Level): Order;
  at(point: [number, number]): void;
  each(items: Iterable<string>): void;
  sized(thing: { length: number }): void;
  wait(work: Promise<unknown>): void;
  echo<T>(value: T): T;
}
type __This = Shop;
type __Result = Order;
interface __Values { order: Order; text: string }`;

/** The refusal of the last cell, after the others have run. */
async function verdict(...cells: string[]) {
  const fields = { server: "{ search(input: { query: string }): Promise<string[]> }" };
  const checker = openChecker({ ambient, imports: ["node:fs"], fields });
  let refusal: string | undefined;
  for (const code of cells) {
    refusal = await checker.check(code, ["order", "text", "restored"]);
    checker.ran(code);
  }
  checker.close();
  return refusal;
}

describe("a cell that would certainly go wrong is refused", () => {
  test.each([
    ["ordr.id", "`ordr` is not defined. Did you mean `order`?"],
    ["if (text) save(order)", "Did you mean `this.save`?"],
    ["fs.readFileSync('a')", 'Import it first, from "node:fs"'],
    ["process.exit()", "`process` is not defined"],
    ["sum += 1", "`sum` is not defined"],
    ["order.price", "It has: id, total, tags, note."],
    ["order.totl ?? 0", "Did you mean `total`?"],
    ["const { totl } = order", "Did you mean `total`?"],
    ["order['totl']", "Did you mean `total`?"],
    ["order.tags.lenght", "Did you mean `length`?"],
    ["this.cuont++", "Did you mean `count`?"],
    ["this.map.region", "Did you mean `regions`?"],
    ["this.grid.wider().cell[0].totl", "Did you mean `total`?"],
    ["const f = (o: Order) => o.totl", "Did you mean `total`?"],
    ["this.size()", "not a method"],
    ["this.get(1)", "`id` must be string, not 1"],
    ["this.get(null)", "`id` must be string, not null"],
    ["this.get()", "`id` is missing"],
    ["this.list(1)", "takes 0 arguments, not 1"],
    ["this.move('left')", '`to` must be "down" | "up", not "left"'],
    ["this.move('up', { step: 1, fast: true })", "did you mean `steps`?"],
    ["this.move('up', 3)", "`options` must be"],
    ["this.save({ id: 'a', tags: [] })", "`order.total` is missing"],
    ["this.save(order.id)", "`order` must be Order, not string"],
    ["this.save(this.pet)", "`order` must be Order, not Animal"],
    ["this.at([1, 'a'])", "`point[1]` must be number"],
    ["this.find(true)", "`this.find(id: number)` or `this.find(name: string, exact: boolean)`"],
    ["this.server.search({ query: 1 })", "`input.query` must be string"],
    ["this.limit = 1", "`this.limit` is readonly"],
    ["this.size++", "`this.size` is readonly"],
    ["delete order.id", "`order.id` is readonly"],
    ["order.tags[0] = 'a'", "readonly"],
    ["this.settings.mode = 'b'", "readonly"],
    ["this.get('a').total", "`this.get('a')` is a Promise<Order>, used as its value"],
    ["this.save(this.get('a'))", "add `await`"],
    ["if (!this.late(order)) say('ok')", "Add `await`"],
    ["for (const o of this.list()) {}", "Add `await`"],
    ["let o = await this.get('a'); while (o.note) o = this.get(o.note)", "Add `await`"],
    ["const [first] = this.list()", "Add `await`"],
    ["`${this.get('a')}`", "Add `await`"],
    ["'Answer: ' + ask('why')", "Add `await`"],
    ["this.count = this.late(order)", "Add `await`"],
    ["[order].filter((o) => this.late(o))", "returns a promise"],
    ["['a'].map(async (id) => await this.get(id))[0].total", "Add `await`"],
  ])("%s", async (code, reason) => {
    expect(await verdict(code)).toContain(reason);
  });

  test("with the cell's own line", async () => {
    expect(await verdict("// 🙂\r\nconst n = 1;\r\n  say(order.totl);")).toBe(
      "Line 3: `order` (Order) has no member `totl`. Did you mean `total`?\n  say(order.totl);",
    );
  });

  test("for a variable of an earlier cell", async () => {
    expect(await verdict("const o = await this.get('a')", "1", "o.totl")).toContain("`total`");
    expect(await verdict("const p = this.list()", "p.length")).toContain("`await`");
  });
});

describe("a cell that may work is run", () => {
  test.each([
    ["const o = {}; o.n = 1; o.n + o.m"],
    ["restored.anything; this.loose.a.b(1); this.echo(order).x"],
    ["typeof nope; if (typeof other !== 'undefined') other(); try { third } catch {}"],
    ["if (text === '') throw 'Value = ' + x"],
    ["function unused() { return missing + this.other }"],
    ["order.discount ?? 0; order.extra?.a; order.total ?? order.totals; if (order.rush) order.rush.by"],
    ["this.pet.breed; this.walk(this.pet); this.failure.message + this.failure.status"],
    ["this.server.close(); (await this.server.search({ query: text })).length"],
    ["let to = 'x'; to = 'up'; this.move(to); this.move(text); this.move(text ? 'up' : 'x', null)"],
    ["const o = { id: 'a' }; o.total = 1; this.save(o); this.save({ ...order, more: 1 })"],
    ["this.store({ a: [1, { b: null }] }); this.store(order); this.store([text]); this.byId(text, 'low')"],
    ["this.each(new Set(['a'])); this.each('ab'); this.sized([]); this.sized(text); this.wait(this.list())"],
    ["this.find(1).total; this.find('a', true).length; order.tags.slice().sort(); order.tags.sort()"],
    ["if (this.pending) await this.pending; this.pending = this.get('a'); this.pending === this.pending"],
    ["this.list(); this.list().then((l) => l.length).catch(() => {}); finish(this.get('a'))"],
    ["let p = this.get('a'); p = await p; p.total"],
    ["let p = this.get('a'); p = await this.get('b'); this.save(order)"],
    ["let v = order; for (const i of [0, 1]) { if (i) v.name; v = { name: 'a' } }"],
    ["const read = () => order.mark; order.mark = 1; read()"],
    ["const key = 'mark'; order[key] = 1; order.mark"],
    ["interface Order { mine: 1 }; const o = JSON.parse(text) as Order; o.mine"],
    ["const o: any = order; o.a; (order as unknown as { b: 1 }).b; (order as any).id = 'x'"],
    ["{ const order = { a: 1 }; order.a } [1].map((text) => text.toFixed())"],
    ["import fs, { statSync } from 'node:fs'; fs.x; statSync; require('node:fs'); doc(Order)"],
    ["enum E { A }; E.A; globalThis.g = 1; g; if (text) { var v = 1; function h() {} } v; h()"],
    ["eval('var made = 1'); made"],
    ["const broken = ("],
    ["const o = order", "const o = { a: 1 }", "o.a"],
    ["const o = order", "o = new Date()", "o.getTime(); o.total"],
    ["const o = order", "throw new Error(); const o = 'text'", "o.total"],
    ["function set() { o = { a: 1 } }", "const o = order", "set(); o.a"],
    ["const order = text.length", "order.toFixed()"],
    ["const all = await this.list(); all.push({ a: 1 })", "all[0].a"],
    ["const all = await this.list(); all.push('end')", "all.at(-1).toUpperCase()"],
    ["const all = await this.list(); all[0] = text", "this.get(all[0])"],
    ["const o = { ...order }; o.id = 'b'", "o.id = 'c'"],
  ])("%s", async (...cells) => {
    expect(await verdict(...cells)).toBeUndefined();
  });

  test("when the declarations cannot be read", async () => {
    expect(
      await openChecker({ ambient: "type __This = {", imports: [], fields: {} }).check("nope", []),
    ).toBeUndefined();
  });

  test("after a cell that ran unchecked", async () => {
    const checker = openChecker({ ambient, imports: [], fields: {} });
    checker.ran("order = { a: 1 }");
    expect(await checker.check("order.a", ["order"])).toBeUndefined();
  });

  test("whatever a variable was before it is declared again", async () => {
    const uses = { order: "v.total", text: "v.trim()", "this.list()": "await v", "({ a: 1 })": "v.a", "[1]": "v[0]" };
    const step = fc.tuple(fc.constantFrom("const ", "let ", "var ", ""), fc.constantFrom(...Object.entries(uses)));
    const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), async (steps) => {
      const cells = steps.flatMap(([keyword, [value, use]]) => [`${keyword}v = ${value}`, use]);
      expect(await verdict(...cells)).toBeUndefined();
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });
});

test("a new process checks cells from the disk cache, and reads again if it is damaged", async () => {
  const cache = tempDir();
  vi.stubEnv("LACUNA_CACHE", cache);
  const restart = async () => {
    vi.resetModules();
    const fresh = await import("./index.ts");
    return fresh.openChecker({ ambient, imports: [], fields: {} }).check("this.cuont", []);
  };
  expect(await restart()).toContain("`count`");
  writeFileSync(join(cache, "checks", readdirSync(join(cache, "checks"))[0]!), "damaged");
  expect(await restart()).toContain("`count`");
  vi.doMock("./read.ts", () => ({ readWorld: () => Promise.reject(new Error("no compiler")) }));
  expect(await restart()).toContain("`count`");
  vi.stubEnv("LACUNA_CACHE", import.meta.filename);
  expect(await restart()).toBeUndefined();
  vi.doUnmock("./read.ts");
  vi.resetModules();
});

test("a refused cell leaves no variable behind", async () => {
  const checker = openChecker({ ambient, imports: [], fields: {} });
  expect(await checker.check("const a = this.nope", [])).toBeDefined();
  expect(await checker.check("a", [])).toContain("`a` is not defined");
});

test("loose transcripts run, and their seeded faults are caught", async () => {
  const { refused, seeded } = await scoreTranscripts();
  expect(refused).toEqual([]);
  expect(seeded.filter(({ caught }) => caught).length / seeded.length).toBeGreaterThanOrEqual(0.95);
});

const programs = publicPrograms();
withSamples(programs.length)("no correct program of HumanEval-X or MBXP is refused", async () => {
  expect(await refusalsOf(programs)).toEqual([]);
});
