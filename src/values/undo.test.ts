import { EventEmitter } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Account, Basket, Service, samples, view } from "./fixtures/samples.ts";
import { FieldMarks, namingLeftovers } from "./undo.ts";

function markFields(root: object) {
  const roleOf = (value: object) => (value instanceof Service ? "service" : "data");
  const marks = new FieldMarks(root, { membersOf: view.membersOf, base: {}, roleOf });
  return () => marks.undo();
}

const holding = (...tags: unknown[]) => Object.assign(new Account(), { tags });

test("data goes back into the same objects, in its order", () => {
  const make = () => [{ a: 1, b: [2] }, new Map([[1, { n: 1 }]]), new Set([1]), new Date(5), Uint8Array.of(1)] as const;
  const [record, map, set, date, bytes] = make();
  const account = holding(record, map, set, date, bytes);
  const undo = markFields(account);
  Reflect.deleteProperty(record, "a");
  record.b.fill(9 as never);
  Object.assign(map.get(1) ?? {}, { n: 2 });
  map.clear();
  set.add(2);
  date.setTime(0);
  bytes.fill(0);
  account.tags = [];
  undo();
  expect(account.tags).toEqual(make());
  expect(account.tags[0]).toBe(record);
  expect(Object.keys(record)).toEqual(["a", "b"]);
});

test("a subclass of a collection gets back both its items and its fields", () => {
  const basket = new Basket();
  const undo = markFields(holding(basket));
  basket.set("tea", 2).total = 2;
  undo();
  expect([basket.size, basket.total]).toEqual([0, 0]);
});

test("hidden and readonly fields are undone; a service and a live object are left, and named if they changed", () => {
  const [service, socket] = [new Service(), Object.assign(new EventEmitter(), { queue: [1] })];
  const idle = new EventEmitter();
  const account = holding(service, socket, idle);
  const undo = markFields(account);
  service.calls = account.secret.pin = account.limits.daily = 9;
  socket.queue.pop();
  idle.on("data", () => {});
  expect(undo()).toEqual(["this.tags[0]", "this.tags[1]"]);
  expect([service.calls, socket.queue, account.secret.pin, account.limits.daily]).toEqual([9, [], 1234, 5]);
});

test("only the #fields that changed are named, and what was frozen meanwhile", () => {
  class Till {
    #count = 0;
    #rows = [{ n: 1 }];
    #same = [Number.NaN, 10n, -0, Symbol("s"), undefined];
    #odd = Number.NaN;
    #name = "a\ud800";
    ring() {
      this.#count++;
      this.#rows[0].n++;
      return [this.#same, this.#odd, this.#name];
    }
  }
  const root = { tills: [new Till(), new Till()], list: [1] };
  const undo = markFields(root);
  expect(undo()).toEqual([]);
  root.tills[1].ring();
  root.list.push(2);
  Object.freeze(root.list);
  expect(undo().sort()).toEqual(["this.list", "this.tills[1].#count", "this.tills[1].#rows"]);
});

test("values of every kind that did not change are not named", () => {
  expect(markFields(samples())()).toEqual([]);
});

test("any edits to any data are undone", () => {
  const data = fc.anything({ withMap: true, withSet: true, withDate: true, withTypedArray: true, maxDepth: 4 });
  const objectsIn = (value: any): any[] => {
    if (typeof value !== "object" || value === null) return [];
    const held = value instanceof Map || value instanceof Set ? [...value.values()] : Object.values(value);
    return [value, ...held.flatMap(objectsIn)];
  };
  const edits = fc.array(fc.tuple(fc.nat(), fc.boolean(), fc.jsonValue()), { minLength: 1 });
  const property = fc.property(fc.clone(data, 2), edits, ([value, copy], steps) => {
    const root = { account: Object.assign(new Account(), { secret: value }) };
    const objects = objectsIn(root);
    const undo = markFields(root);
    for (const [pick, adds, item] of steps) {
      const target = objects[pick % objects.length];
      if (target instanceof Date) target.setTime(pick);
      else if (ArrayBuffer.isView(target)) (target as Uint8Array).fill(pick);
      else if (target instanceof Map) adds ? target.set(pick, item) : target.clear();
      else if (target instanceof Set) adds ? target.add(item) : target.clear();
      else if (Array.isArray(target)) adds ? target.unshift(item) : target.pop();
      else if (adds) target[`key${pick % 3}`] = item;
      else delete target[Object.keys(target)[0]];
    }
    expect(undo()).toEqual([]);
    expect(root).toEqual({ account: Object.assign(new Account(), { secret: copy }) });
    expect(objectsIn(root).every((object, at) => object === objects[at])).toBe(true);
  });
  fc.assert(property, { seed: 17, numRuns: 200 });
});

test("leftovers are added once to the caller's own error, and anything else that was thrown is wrapped", () => {
  const error = new RangeError("far");
  expect(namingLeftovers(namingLeftovers(error, ["a"]), ["a", "b"])).toBe(error);
  expect([error.message, error.notUndone]).toEqual(["far\nNot undone: a, b.", ["a", "b"]]);
  expect(error.stack).toContain("RangeError: far\nNot undone: a, b.\n");
  expect(namingLeftovers("no", [])).toBe("no");
  expect(namingLeftovers("no", ["a"])).toMatchObject({ message: "no\nNot undone: a.", cause: "no" });
});
