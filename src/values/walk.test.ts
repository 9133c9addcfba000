import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { Account, Basket, samples, view } from "./fixtures/samples.ts";
import { childrenOf, kindOf, lookup, reachable, walk } from "./walk.ts";

const { membersOf } = view;
const refuse = () => {
  throw new Error("The value's code ran.");
};

test("a kind holds for subclasses and across realms, and cannot be faked", () => {
  const foreign = runInNewContext("[{}, [], new Map(), new Date(), /a/, new Error(), new ArrayBuffer(1)]");
  expect(Array.from(foreign, kindOf)).toEqual(["object", "array", "map", "date", "regexp", "error", "buffer"]);
  const local = [new Basket(), new Account(), Object.create(Map.prototype), new Proxy([], {}), new File([], "a")];
  expect(local.map(kindOf)).toEqual(["map", "instance", "instance", "proxy", "blob"]);
});

test("no getter, iterator or trap runs", () => {
  const trapped = new Proxy([], new Proxy({}, { get: refuse }));
  const getter = { get: refuse, enumerable: true };
  const values = [
    trapped,
    Object.create(trapped),
    Object.defineProperty({}, 0, getter),
    Object.defineProperty([], 0, getter),
    Object.defineProperties(new Set([1]), { size: getter, values: getter, [Symbol.iterator]: getter }),
  ];
  expect(values.map((value) => childrenOf(value, membersOf, 10))).toEqual([[], [], [], [undefined], [1]]);
  expect([...reachable(values, membersOf)].length).toBe(4);
  expect(values.map((value) => lookup(value, "0", membersOf)?.value)).toEqual(values.map(() => undefined));
});

test.each([
  ["depth", "a1 b2 d3 again0 c2 again2"],
  ["breadth", "a1 b2 c2 d3 again3 again0"],
] as const)("a walk by %s enters each object once", (order, expected) => {
  const d = { name: "d", held: [] as object[] };
  const a = { name: "a", held: ["b", "c"].map((name) => ({ name, held: [d] })) };
  d.held.push(a);
  const steps: string[] = [];
  const enter = (node: object, depth: number) => {
    steps.push(`${(node as typeof d).name}${depth}`);
    return (node as typeof d).held;
  };
  walk([a], { order, enter, again: (index) => steps.push(`again${index}`) });
  expect(steps.join(" ")).toBe(expected);
});

test("lookup follows visible members only, and tells undefined from missing", () => {
  const root = { account: new Account(), table: new Map([["key", undefined]]) };
  const at = (path: string) => lookup(root, path, membersOf);
  expect(at('this.account["tags"][0]')).toEqual({ value: "new" });
  expect(at("account.tags.length")).toEqual({ value: 1 });
  expect(at("table.key")).toEqual({ value: undefined });
  for (const path of ["account.secret", "table.other", "account.constructor", "account.owner.length", ""]) {
    expect(at(path), path).toBeUndefined();
  }
});

test("reachable looks in hidden fields, and stops at its bounds", () => {
  const account = new Account();
  expect([...reachable([account], membersOf)]).toContain(account.secret);
  expect([...reachable([samples().long], membersOf)].length).toBe(1001);
  expect([...reachable([samples().deep], membersOf)].length).toBe(20_001);
});
