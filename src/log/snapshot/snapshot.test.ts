import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Member, MembersOf } from "../../values/declared.ts";
import { Image } from "../../values/media.ts";
import { Snapshots } from "./index.ts";

class Order {
  readonly id: number;
  paid = false;
  constructor(id: number) {
    this.id = id;
  }
}

class Vault {
  #code = "hush";
  token = "hush";
  readonly label = "from the constructor";
  opened = 0;
  onOpen = () => {};
  code() {
    return this.#code;
  }
}

class Shop {
  readonly catalog = [{ sku: "a" }, { sku: "b" }];
  readonly byId = new Map<number, object>();
  items: any[] = [];
  current: any;
}

const declared = new Map<unknown, string[]>([
  [Order.prototype, ["readonly id", "paid"]],
  [Vault.prototype, ["readonly label", "opened", "onOpen"]],
  [Shop.prototype, ["readonly catalog", "readonly byId", "items", "current"]],
]);
const member = (text: string): Member => ({
  name: text.split(" ").at(-1)!,
  kind: "field",
  readonly: text.includes(" "),
  async: false,
  confirm: false,
});
const membersOf: MembersOf = (instance) => declared.get(Object.getPrototypeOf(instance))?.map(member);

/** One life of a program: it folds its changes into a log of JSON text, which the next life restores. */
function life(saved: Record<string, any> = {}) {
  const snapshots = new Snapshots(membersOf);
  return {
    saved,
    take(values: any, anchors?: any) {
      const changes = snapshots.take(values, anchors);
      Object.assign(saved, JSON.parse(JSON.stringify(changes?.set ?? {})));
      for (const name of changes?.removed ?? []) delete saved[name];
      return changes;
    },
    restore: (current: any = {}, anchors?: any): { values: any; lost: any } =>
      snapshots.restore(saved, current, anchors),
  };
}

/** Constructs, changes, saves, and restores into a second construction. */
function restart<T extends object>(construct: () => T, change: (values: T) => unknown) {
  const [first, values, fresh] = [life(), construct(), construct()];
  first.take(values);
  change(values);
  const changes = first.take(values);
  return { ...life(first.saved).restore(fresh), fresh, changes, saved: first.saved };
}

function everyKind() {
  const shared = { n: 1 };
  const loop: any = { shared };
  loop.self = loop;
  return {
    plain: { text: "\0\ud800", list: [1, null, true], $: "date" },
    odd: [undefined, Number.NaN, -0, -Infinity, 10n ** 30n, new Array(2), Object.create(null)],
    builtins: [new Date(5), new Date(Number.NaN), /a+/gi, new URL("https://example.com/?q=1")],
    collections: new Map<unknown, unknown>([[shared, new Set([shared, 2])]]),
    bytes: [Buffer.from("hi"), new Float64Array([1.5, 2]).subarray(1), new BigInt64Array([-1n]), new ArrayBuffer(2)],
    error: Object.assign(new RangeError("far", { cause: new Error("why") }), { code: 7 }),
    image: new Image(Buffer.from("GIF89a"), "a.gif"),
    order: [new Order(1)],
    loop,
  };
}

test("every supported kind comes back, also from the first format", () => {
  const first = life();
  expect(first.take(everyKind())?.unsaved).toBeUndefined();
  const fixture = JSON.parse(readFileSync(new URL("fixtures/format-1.json", import.meta.url), "utf8"));
  for (const saved of [first.saved, fixture]) {
    const { values, lost } = life(saved).restore({}, { Order });
    expect(lost).toEqual({});
    expect(values).toStrictEqual(everyKind());
    expect(values.collections.has(values.loop.self.shared)).toBe(true);
  }
});

test("any value survives, and is then not written again", () => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withTypedArray: true,
    withSparseArray: true,
    withNullPrototype: true,
    maxDepth: 3,
    key: fc.oneof(fc.string(), fc.constantFrom("$", "__proto__", "constructor")),
  });
  fc.assert(
    fc.property(anything, anything, (made, value) => {
      const first = life();
      const values = { value: structuredClone(made) };
      first.take(values);
      values.value = value;
      first.take(values);
      const second = life(first.saved);
      const restored = second.restore({ value: structuredClone(made) });
      expect(restored.lost).toEqual({});
      expect(graphOf(restored.values)).toEqual(graphOf({ value }));
      expect(second.take(restored.values)).toBeUndefined();
    }),
    { seed: 1, numRuns: 100 },
  );
});

/** A value's shape with its objects numbered, so that equal results mean equal aliases. */
function graphOf(value: any, seen = new Map<object, number>()): unknown {
  if (typeof value !== "object" || !value) return value;
  if (seen.has(value)) return ["same", seen.get(value)];
  seen.set(value, seen.size);
  if (value instanceof Date) return ["date", value.getTime()];
  const entries = value instanceof Map || value instanceof Set ? [...value.entries()] : Object.entries(value);
  const parts = entries.map((pair) => pair.map((part) => graphOf(part, seen)));
  return [Object.getPrototypeOf(value)?.constructor.name, Array.isArray(value) && value.length, parts];
}

test("aliases, cycles and the constructor's objects survive any series of changes and restarts", () => {
  const construct = (): any => ({
    a: [
      { made: 1, to: [] },
      { made: 2, to: [] },
    ],
    b: { made: 3, to: [] },
    c: null,
  });
  const reachable = (values: any) => {
    const found = new Set<any>([values]);
    for (const object of found)
      for (const child of Object.values(object)) if (child && typeof child === "object") found.add(child);
    return [...found];
  };
  const step = fc.tuple(fc.constantFrom("link", "link", "new", "cut", "reverse", "restart"), fc.nat(), fc.nat());
  fc.assert(
    fc.property(fc.array(step, { maxLength: 25, size: "max" }), (steps) => {
      let [values, now] = [construct(), life()];
      now.take(values);
      for (const [action, x, y] of [...steps, ["restart", 0, 0] as const]) {
        const objects = reachable(values);
        const [from, to] = [objects[x % objects.length], objects[1 + (y % (objects.length - 1))] ?? null];
        const key = Array.isArray(from) ? y % (from.length + 1) : from === values ? "abc"[y % 3]! : "to";
        if (action === "reverse" && Array.isArray(from)) from.reverse();
        else if (action !== "restart") from[key] = action === "link" ? to : action === "new" ? [{ to: y }] : null;
        now.take(values);
        expect(now.take(values)).toBeUndefined();
        if (action !== "restart") continue;
        const fresh = construct();
        const made = [undefined, ...fresh.a, fresh.b];
        now = life(now.saved);
        const restored = now.restore(fresh);
        expect(graphOf(restored.values)).toEqual(graphOf(values));
        values = restored.values;
        for (const object of reachable(values)) if (object.made) expect(object).toBe(made[object.made]);
        expect(now.take(values)).toBeUndefined();
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("only changed names are written, even beside an alias", () => {
  const values: any = { current: undefined, items: [{ n: 0 }, { n: 1 }, { n: 2 }], count: 0 };
  const first = life();
  first.take(values);
  values.current = values.items[2];
  expect(Object.keys(first.take(values)!.set!)).toEqual(["current"]);
  values.current.n = 9;
  expect(Object.keys(first.take(values)!.set!)).toEqual(["items"]);
  delete values.count;
  expect(first.take(values)).toEqual({ removed: ["count"] });
});

test("an instance is updated in place, and its hidden and readonly members are never written", () => {
  const { values, fresh, saved } = restart(
    () => ({ vault: new Vault() }),
    ({ vault }) => vault.opened++,
  );
  expect(values.vault).toBe(fresh.vault);
  expect([values.vault.opened, values.vault.code()]).toEqual([1, "hush"]);
  expect(JSON.stringify(saved)).not.toMatch(/hush|constructor/);
});

test("a field that has since become hidden is not restored", () => {
  const saved = { vault: { $: "instance", class: "Vault", whole: false, entries: [["token", "old"]] } };
  expect(life(saved).restore({ vault: new Vault() }).values.vault.token).toBe("hush");
});

test("later instances are revived or reported, and never become plain objects", () => {
  const known = restart(
    () => ({ orders: [new Order(1)] }),
    ({ orders }) => orders.unshift(new Order(2)),
  );
  expect(known.values.orders).toStrictEqual([new Order(2), new Order(1)]);
  const unknown = restart(
    () => ({ orders: ["untouched"] as any[] }),
    ({ orders }) => orders.unshift(1, new Order(2)),
  );
  expect(unknown.lost).toEqual({ orders: "its class Order was not found" });
  expect(unknown.values.orders).toEqual(["untouched"]);
  const hidden = restart(
    () => ({ vaults: [new Vault()] }),
    ({ vaults }) => vaults.push(new Vault()),
  );
  expect(hidden.changes?.unsaved?.vaults).toMatch(/Vault, which has hidden state/);
  expect(hidden.lost.vaults).toMatch(/hidden state/);
});

test("what cannot be saved is reported once, and none of its code runs", () => {
  let ran = 0;
  const trap = () => void ran++ as any;
  let deep: unknown[] = [];
  for (let level = 0; level < 20_000; level++) deep = [deep];
  const values = {
    fn: trap,
    promise: Promise.resolve(),
    unknown: [new (class Socket {})()],
    subclass: new (class Counts extends Map {})(),
    getter: Object.defineProperty({}, "x", { get: trap, enumerable: true }),
    toJson: { toJSON: trap },
    proxy: new Proxy({}, { get: trap, ownKeys: trap, getPrototypeOf: trap }),
    symbol: Symbol(),
    deep,
  };
  const first = life();
  expect(Object.keys(first.take(values)!.unsaved!).sort()).toEqual(Object.keys(values).sort());
  expect([first.take(values), first.saved, ran]).toEqual([undefined, {}, 0]);
});

test("__proto__ is a key like any other", () => {
  const text = '{"__proto__":{"__proto__":{"polluted":true}}}';
  const set = JSON.parse(JSON.stringify(new Snapshots(membersOf).take(JSON.parse(text))?.set));
  expect(JSON.stringify(life(set).restore().values)).toBe(text);
  expect(({} as any).polluted).toBeUndefined();
});

test("values from a cell's own realm are saved", () => {
  const first = life();
  first.take({ value: runInNewContext("({ list: [new Map([[1, new Date(2)]]), new Set([/a/])] })") });
  expect(life(first.saved).restore().values.value).toStrictEqual({
    list: [new Map([[1, new Date(2)]]), new Set([/a/])],
  });
});

test("a value that outgrew the limit is not restored from its earlier copy", () => {
  for (const big of ["x".repeat(2 ** 20), "\0".repeat(200_000), new Uint8Array(2 ** 20)]) {
    const { values, lost } = restart(
      () => ({ data: "early" as unknown }),
      (values) => Object.assign(values, { data: big }),
    );
    expect([values.data, lost]).toEqual(["early", { data: "it is larger than 1 MB" }]);
  }
});

test("a huge list is not walked at every take, and is saved again once it shrinks", () => {
  let visits = 0;
  const snapshots = new Snapshots(() => void visits++);
  const values = { db: { rows: Array.from({ length: 20_000 }, (_, id) => ({ id, text: "x".repeat(200) })) } };
  expect(snapshots.take(values)).toEqual({ unsaved: { db: "it is larger than 1 MB" } });
  visits = 0;
  values.db.rows.push({ id: 0, text: "" });
  expect([snapshots.take(values), visits]).toEqual([undefined, 0]);
  values.db.rows = [];
  expect(JSON.stringify(snapshots.take(values)?.set)).toContain("rows");
});

test("a variable is the same element of an anchor, or lost, and never its neighbour", () => {
  const make = () => [{ id: 1 }, { id: 2 }];
  const [first, rows, next] = [life(), make(), make()];
  first.take({ all: rows, row: rows[1] }, { rows });
  const { values } = life(first.saved).restore({}, { rows: next });
  expect([values.all === next, values.row === next[1]]).toEqual([true, true]);
  expect(life(first.saved).restore({}, { rows: make().reverse() }).lost).toEqual({
    row: "it referred to rows.1, which is gone or has changed",
  });
});

test("a damaged or newer saved form loses that name alone", () => {
  const saved = {
    fine: 1,
    newer: { $: "hologram" },
    damaged: { $: "map" },
    alias: { $: "same", name: "newer", index: 0 },
  };
  const { values, lost } = life(saved).restore();
  expect([values, Object.keys(lost)]).toEqual([{ fine: 1 }, ["newer", "damaged", "alias"]]);
});
