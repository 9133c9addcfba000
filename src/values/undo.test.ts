import { expect, test } from "vitest";
import { Account, Basket, Service, view } from "./fixtures/samples.ts";
import { markFields } from "./undo.ts";

const holding = (...tags: unknown[]) => Object.assign(new Account(), { tags });

test("data goes back into the same objects, in its order", () => {
  const make = () => [{ a: 1, b: [2] }, new Map([[1, { n: 1 }]]), new Set([1]), new Date(5), Uint8Array.of(1)] as const;
  const [record, map, set, date, bytes] = make();
  const account = holding(record, map, set, date, bytes);
  const undo = markFields(account, view);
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
  const undo = markFields(holding(basket), view);
  basket.set("tea", 2).total = 2;
  undo();
  expect([basket.size, basket.total]).toEqual([0, 0]);
});

test("services and what hidden or readonly fields hold keep their changes", () => {
  const service = new Service();
  const account = holding(service);
  const undo = markFields(account, view);
  service.calls = account.secret.pin = account.limits.daily = 9;
  undo();
  expect([service.calls, account.secret.pin, account.limits.daily]).toEqual([9, 9, 9]);
});
