import { expect, test } from "vitest";
import { z } from "zod";
import { contract } from "./fixtures/agent.ts";
import { Annotated, Malformed, Misplaced, Person, Range, Unparsed, Ways } from "./fixtures/constraints.ts";
import { instantiated } from "./generics.ts";
import { signaturesOf } from "./print.ts";
import { type Property, resolved, type Shape, shapeOf } from "./shape.ts";
import { Validator } from "./validator.ts";

const { shapes, agent } = await contract(new Ways().go());
const validator = new Validator({ ...shapes.context, isLenient: true });

function memberAt(path: string): Property {
  let [type, member]: [Shape, Property?] = [shapes.agent];
  for (const name of path.split(".")) {
    const object = resolved(type.kind === "ref" ? instantiated(type) : type);
    member = object.kind === "object" ? object.properties.find((property) => property.name === name) : undefined;
    if (!member) throw new Error(`There is no ${path}.`);
    type = member.type;
  }
  return member as Property;
}

const call = (path: string, args: unknown[]) => validator.argumentProblems(signaturesOf(memberAt(path).type), args);
const write = (path: string, value: unknown) => validator.problems(shapeOf(memberAt(path)), value, path);

test.each<[string, unknown, ...unknown[]]>([
  ["documented", 0, -1, undefined],
  ["aliased", 0, -1],
  ["inferred", 0, -1],
  ["cast", [0], [-1]],
  ["constructed", new Map([["a", 0]]), new Map([["b", 0]]), new Map([["a", -1]])],
  ["limitedItems", [0, 0], [0, 0, 0], [-1]],
  ["limitedValues", new Map([["a", 0]]), new Map([["a", -1]])],
  ["nested.volume", 10, 11],
  ["till.lane", 1, 0],
  ["till.float", 9, 10],
  ["till.items", [0], [-1]],
  ["store.items", [0], [-1]],
  ["level", "x", 4, "xx"],
  ["ranges", [], [{ from: 1, to: 2 }]],
])("a write to %s is held to its constraints", (path, valid, ...invalid) => {
  expect(write(path, valid)).toEqual([]);
  for (const value of invalid) expect(write(path, value), JSON.stringify(value)).not.toEqual([]);
});

test.each<[string, unknown[][], unknown[][]]>([
  ["onParameter", [[1], [1, "a"], [1, undefined, "ignored"]], [[0], [1, "aa"], [], [1, null]]],
  [
    "inParamTags",
    [[1.5, -0.5, 9]],
    [
      [0, 0, 0],
      [1, 2, 0],
      [1, 1, 0.5],
    ],
  ],
  ["onMethod", [["", 10]], [["", 11]]],
  ["onResult", [[11]], [["1"]]],
  [
    "rest",
    [[], [0, 0]],
    [
      [0, -1],
      [0, 0, 0],
    ],
  ],
  ["defaulted", [[], [undefined, 0]], [[-1], [0, -1]]],
  ["destructured", [[{ stars: 1 }]], [[{ stars: 0 }]]],
  ["overloaded", [[1], ["a", 5]], [[0], ["a"], ["b", 0], ["a", -1], ["a", 6], [1, 1]]],
  ["arrow", [[1]], [[0]]],
  ["bounded", [[0]], [[-1], ["0"]]],
  ["till.pay", [[1]], [[0]]],
  ["till.add", [[0]], [[-1]]],
  ["store.add", [[0]], [[-1]]],
  ["taken", [["a"]], [["b"]]],
])("the arguments of %s are held to their constraints", (path, valid, invalid) => {
  for (const args of valid) expect(call(path, args)).toEqual([]);
  for (const args of invalid) expect(call(path, args), JSON.stringify(args)).not.toEqual([]);
});

const member = { name: "ab", mail: null, tags: [] };
const leaf = (value: number) => ({ value, children: [] });

test.each<[string, unknown[], unknown[]]>([
  ["stacked", [0, 100], [-1, 101]],
  ["tightened", ["ab"], ["a", "b"]],
  ["intersected", [2], [1, -2]],
  ["swallowed", [0, -1], [-2]],
  ["widened", [-2], ["1"]],
  ["some", [[0], null], [[], [-1]]],
  ["indexed", [5], [9]],
  ["indexedOptional", ["abc"], ["abcd", undefined]],
  ["tagged", [{ kind: "b", value: -1 }], [{ kind: "a", value: -1 }]],
  ["tree", [{ value: 0, children: [leaf(0)] }], [{ value: 0, children: [{ value: 0, children: [leaf(-1)] }] }]],
  ["deep", [{ next: { next: { list: [0] } } }], [{ next: { next: { cents: -1 } } }, { list: [-1] }]],
  ["serialized", [{ code: "a", at: "b" }], [{ code: "b", at: "b" }]],
  ["weights", [{ stars: 0.5, text: 1000 }], [{}]],
  ["replaced", [{ stars: 9 }], [{ stars: 1, text: "abcd" }]],
  ["twice", [{ stars: 3 }], [{ stars: 2 }, { stars: 6 }]],
  ["keyed", [{ a: 0 }, {}], [{ b: 0 }, { a: -1 }, new Map(), []]],
  ["numbered", [{ 1: "" }], [{ a: "" }]],
  ["dictionary", [{ a: 0 }], [{ a: -1 }]],
  ["returned", [0], [-1]],
  ["bag", [{ item: 0 }], [{ item: -1 }, { item: 0, describe: 1 }]],
  ["iterable", [[0], new Set([0]), [0].values()], [[-1], new Set([-1]), 1]],
  ["brandedNumber", [0], [-1]],
  ["brandedObject", [{ a: 0 }], [{ a: -1 }]],
  ["brandedBySymbol", [new Date()], [new Date(Number.NaN)]],
  ["brandedDate", [new Date()], ["2024-01-01", {}]],
  ["brandedInstance", [new Person()], [{ age: 1, greet() {} }]],
  ["brandedWithin", [{ a: 1 }], [{}]],
  ["typename", [{ a: 1, __typename: "A" }], [{ a: 1 }]],
  ["exclusive", [{ a: 1 }], [{ a: 1, b: 1 }]],
  ["extended", [Object.assign(new Person(), { extra: "" })], [new Person(), { age: 1, greet() {}, extra: "" }]],
  ["lower", ["id-ab", "id-"], ["id-Ab", "ab"]],
  ["capital", ["Ab!1", "!1"], ["ab!1", "Ab!x"]],
  ["optionals", [{}, { stars: 1, more: 1 }], [{ stars: 9 }, { strs: 1 }, [], "a", Promise.resolve({})]],
  ["anything", [1, "", [], { a: 1 }], [null, undefined]],
  ["sized", ["", [], { length: 1 }], [1, {}]],
  ["callback", [() => {}], [{}, "f"]],
  ["promised", [Promise.resolve(1)], [1]],
  ["bytes", [Buffer.alloc(1)], [[1], new Uint16Array(1)]],
  [
    "member",
    [member, { ...member, age: 0, mail: "a@x.org", tags: ["a"] }],
    [
      { name: "a" },
      { name: "AB" },
      { age: -1 },
      { age: 0.5 },
      { mail: "a" },
      { tags: ["ab"] },
      { tags: ["", "", ""] },
    ].map((patch) => ({ ...member, ...patch })),
  ],
  [
    "event",
    [
      { kind: "a", n: -1 },
      { kind: "c", n: 0 },
    ],
    [
      { kind: "a", n: 0 },
      { kind: "b", n: 0, id: "x" },
    ],
  ],
  ["memberName", ["ab"], ["a"]],
  ["range", [{ from: 2, to: 1 }], [{ from: 1 }]],
])("the type of %s accepts what is valid, and nothing else", (path, valid, invalid) => {
  for (const value of valid) expect(call(path, [value])).toEqual([]);
  for (const value of invalid) expect(call(path, [value]), JSON.stringify(value)).not.toEqual([]);
});

test("a refusal names the path and the rule, and the model has been shown the rule", () => {
  expect(call("rest", [0, -1])).toEqual(["_all[1]: expected at least 0, got -1"]);
  expect(call("overloaded", ["a", 6])).toEqual(["n: expected at most 5, got 6"]);
  expect(call("optionals", [{ strs: 1 }])).toEqual(["_: expected some of stars, text, got {strs: 1}"]);
  expect(agent.declarations).toContain(
    "onParameter(_n: number /* @minimum 1 */, _s?: string /* @maxLength 1 */): void",
  );
  expect(agent.declarations).toContain("store: Store<Cents>");
});

test("a result with a schema's own check needs that schema", async () => {
  const { result } = await contract(new Ways().pick());
  expect(() => result()).toThrow(/Ways\.pick .*refine\(.*from <= to.*\{ schema \}/);
  const type = result(z.object({ ranges: z.array(Range) }));
  expect(await type.decode({ ranges: [{ from: 1, to: 2 }] })).toMatchObject({ ok: true });
  expect(await type.decode({ ranges: [{ from: 2, to: 1 }] })).toMatchObject({ ok: false });
});

test.each([
  [Unparsed, /_range of Unparsed\.book .*refine\(.*schema\.parse\(_range\)/],
  [Misplaced, /_name of Misplaced\.rename .*@minimum does not apply to string/],
  [Malformed, /Malformed\.rows\.count .*@maximum needs a number/],
])("a constraint that could not be enforced is an error: %#", async (Class, message) => {
  await expect(new Class().go()).rejects.toMatchObject({ code: "contract", message: expect.stringMatching(message) });
});

test("a format that only annotates a field is no error", async () => {
  expect((await contract(new Annotated().go())).agent.declarations).toContain("@format int32");
});
