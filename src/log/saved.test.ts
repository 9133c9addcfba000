import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { applyEdits } from "./edits/apply.ts";
import { applySaved, difference, type SavedValues } from "./saved.ts";

const text = (json) => JSON.stringify(json);
const copy = (json) => JSON.parse(text(json));
const frozen = (json) => JSON.parse(text(json), (_, value) => Object.freeze(value));
const noise = (bytes, seed = "") => createHash("shake256", { outputLength: bytes }).update(seed).digest();

/** Changes something somewhere in the value, as `next` dictates. */
function changed(json, next: () => number, extra) {
  const pick = (count) => next() % count;
  if (typeof json === "string") {
    const [a, b] = [pick(json.length + 1), pick(json.length + 1)];
    return [json + text(extra), json.slice(a) + json.slice(0, a), `${json.slice(0, a)}é😀${json.slice(b)}`][pick(3)];
  }
  if (typeof json !== "object" || !json) return extra;
  const isList = Array.isArray(json);
  const items: any[] = isList ? [...json] : Object.entries(json);
  const at = pick(items.length || 1);
  const item = isList ? extra : [["__proto__", "7", "3", "k", "constructor"][pick(5)], extra];
  const kind = items.length > 0 ? pick(11) : 0;
  if (kind === 0) items.push(item);
  else if (kind === 1) items.splice(at, 0, item);
  else if (kind === 2) items.splice(at, 1 + pick(3));
  else if (kind === 3) items.reverse();
  else if (kind === 4) items.sort((a, b) => (text(a) < text(b) ? -1 : 1));
  else if (kind === 5) items.push(...items.slice(at, at + 20));
  else items[at] = isList ? changed(items[at], next, extra) : [items[at][0], changed(items[at][1], next, extra)];
  return isList ? items : Object.fromEntries(items);
}

test("any series of saves adds up to each value in turn, and changes no event or earlier value", () => {
  const long = fc.string({ minLength: 40, maxLength: 300 });
  const row = fc.record({
    id: fc.nat(5),
    note: long,
    tags: fc.array(long, { maxLength: 3 }),
    any: fc.jsonValue({ maxDepth: 2 }),
  });
  const value = fc.oneof(
    fc.jsonValue(),
    long,
    fc.array(row, { maxLength: 30, size: "max" }),
    fc.array(fc.nat(2), { maxLength: 200, size: "max" }),
    fc.dictionary(fc.string(), row),
  );
  const change = fc.tuple(fc.array(fc.nat(), { minLength: 12, maxLength: 12 }), fc.oneof(row, fc.jsonValue()));
  const steps = fc.array(fc.tuple(fc.array(change, { maxLength: 3 }), fc.boolean()), { maxLength: 12, size: "max" });
  const property = fc.property(value, steps, (start, saves) => {
    let now = frozen(start);
    const values: SavedValues = applySaved(new Map(), { set: { a: now } }, 1);
    const seen = [[values.get("a"), text(now)] as const];
    for (const [changes, read] of saves) {
      let after = now;
      for (const [numbers, extra] of changes) {
        let i = 0;
        after = frozen(changed(after, () => numbers[i++ % 12] as number, extra));
      }
      const edits = frozen(difference(now, after));
      expect(edits.length === 0).toBe(text(now) === text(after));
      applySaved(values, { edits: { a: edits } }, seen.length + 1);
      seen.push([values.get("a"), text(after)]);
      if (read && saves.length % 2) expect(text(values.get("a")?.json)).toBe(text(after));
      now = after;
    }
    for (const [entry, expected] of seen.reverse()) expect(text(entry?.json)).toBe(expected);
  });
  fc.assert(property, { seed: 17, numRuns: 200 });
});

describe("the size of a difference follows what changed", () => {
  const row = (id) => ({ id, note: noise(60, `${id}`).toString("hex") });
  const rows = Array.from({ length: 2000 }, (_, id) => row(id));
  const byKey = Object.fromEntries(rows.map((it) => [`k${it.id}`, it]));
  const bytes = noise(100_000);
  const flags = [...noise(5000)].map((byte) => byte % 2);
  const base64 = (from, ...places) => from.map((byte, i) => (places.includes(i) ? byte ^ 1 : byte)).toString("base64");
  const prose = bytes.toString("hex");
  const map = (list) => ({ $: "map", entries: list.map((it) => [it.id, it]) });
  const cell = (list, at) => list.with(at, { ...list[at], id: -1 });
  const nested = (list) => ({ name: "x", list });

  test.each<[string, any, any, number]>([
    ["a push", rows, [...rows, row(-1)], 200],
    ["an unshift", rows, [row(-1), ...rows], 200],
    ["a removal", rows, rows.toSpliced(900, 1), 60],
    ["an insertion", rows, rows.toSpliced(900, 0, row(-1)), 220],
    ["a shift and a push", rows, [...rows.slice(1), row(-1)], 250],
    ["one cell", rows, cell(rows, 900), 40],
    ["two cells and a shift", rows, cell(cell(rows, 5), 1900).slice(1), 120],
    ["a reversal", rows, rows.toReversed(), 50],
    ["a sort", rows, rows.toSorted((a, b) => (a.note < b.note ? -1 : 1)), 5 * rows.length],
    ["a push to a list that moves", [nested(rows), 1, 2], [1, 2, 3, nested([...rows, row(-1)])], 280],
    ["a map's entry", map(rows), map(rows.toSpliced(3, 1).with(1500, { ...row(1501), note: "" })), 150],
    ["a key at the end", byKey, { ...byKey, z: 1 }, 30],
    ["a key at the start", byKey, { z: 1, ...byKey }, 80],
    ["a key removed", byKey, { ...byKey, k7: undefined }, 40],
    ["two flags", flags, flags.with(9, 1 - (flags[9] as number)).with(4000, 1 - (flags[4000] as number)), 100],
    ["a window of flags", flags, [...flags.slice(3), 1, 0, 1], 80],
    ["a reversal of flags", flags, flags.toReversed(), 80],
    ["appended text", prose, `${prose}more`, 60],
    ["a window of text", prose, `${prose.slice(77)}more`, 60],
    ["text moved behind new text", prose, `${noise(9000, "new").toString("hex")}${prose.slice(77, -77)}!`, 18_080],
    ["two bytes", base64(bytes), base64(bytes, 10, 90_000), 110],
    ["two bytes among zeros", base64(Buffer.alloc(99_999), 500), base64(Buffer.alloc(99_999), 500, 10, 90_000), 110],
  ])("%s", (_, before, after, most) => {
    const edits = difference(copy(before), copy(after));
    expect(text(applyEdits(frozen(before), copy(edits))) === text(after)).toBe(true);
    expect(text(edits).length).toBeLessThanOrEqual(most);
  });
});

test("a replay of many pushes reads the first list once", () => {
  let reads = 0;
  const item = new Proxy([0], { get: (target, key) => (key === "0" && reads++, target[key]) });
  const values = applySaved(new Map(), { set: { a: item } }, 1);
  for (let n = 1; n <= 10_000; n++)
    applySaved(values, { edits: { a: [{ at: [], runs: [[0, n], { add: [n] }] }] } }, n + 1);
  expect(reads).toBe(0);
  expect(values.get("a")?.json).toEqual(Array.from({ length: 10_001 }, (_, n) => n));
  expect(reads).toBe(1);
});

test("a name keeps its latest note, and is `first` until its value is written again", () => {
  const values = applySaved(new Map(), { set: { a: 1, b: 2 }, about: { a: "x", c: "z" } }, 1, true);
  applySaved(values, { edits: { a: difference(1, 3), d: difference(1, 3) }, about: { b: "y" } }, 2);
  expect(Object.fromEntries(values)).toEqual({
    a: { seq: 2, json: 3, about: "x" },
    b: { seq: 1, json: 2, about: "y", first: true },
    c: { seq: 0, about: "z" },
    d: { seq: 2, unsaved: "its earlier copy is missing" },
  });
});
