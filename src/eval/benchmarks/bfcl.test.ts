import { expect, test } from "vitest";
import { expectOracleAndNop, runBenchmark } from "../../../test/support/benchmarks.ts";
import { harnessOf } from "../../../test/support/eval.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { sharedData } from "../../../test/support/shared.ts";
import { scripted } from "../../testing/index.ts";
import { readLiteral } from "./bfcl/literals.ts";
import { faultOf } from "./bfcl/match.ts";

const data = sharedData("bfcl");
const request = { benchmark: "bfcl", data };

withSamples(data)("the oracle passes every task, and doing nothing passes only irrelevance", async () => {
  await expectOracleAndNop(
    request,
    120,
    Array.from({ length: 20 }, (_, at) => `irrelevance_${at}`),
  );
});

withSamples(data)("any call fails an irrelevance task", async () => {
  const harness = harnessOf(async ({ tools }, { call }) => ({ answer: await call(tools?.[0]?.name ?? "", {}) }));
  expect(await runBenchmark({ ...request, harness, groups: ["irrelevance"] })).toMatchObject({ score: 0, errors: 0 });
});

withSamples(data)("a model's parallel calls count in any order, under the name that it was shown", async () => {
  const model = scripted(({ tools }) => ({
    calls: [
      { name: tools[0]?.name ?? "", input: { artist: "maroon 5", duration: 15 } },
      { name: tools[0]?.name ?? "", input: { artist: "Taylor Swift", duration: 20 } },
    ],
  }));
  expect(await runBenchmark({ ...request, harness: "tools", model, tasks: ["parallel_0"] })).toMatchObject({
    results: [{ score: 1 }],
  });
});

const properties = {
  city: { type: "string" },
  nights: { type: "integer" },
  pets: { type: "boolean" },
  floors: { type: "array", items: { type: "integer" } },
  guest: { type: "dict" },
};
const doc = { name: "book", description: "", parameters: { type: "dict", properties, required: ["city"] } };
const allowed = {
  city: ["New York"],
  nights: [2],
  pets: ["", true],
  floors: ["", [1, 2]],
  guest: ["", { name: ["Al"] }],
};
const right = { city: "new-york", nights: 2 };
const fault = (...all: object[]) =>
  faultOf(
    all.map((args) => ({ name: "book", args: { ...args } })),
    [{ doc, allowed }],
    "Python",
  );

test("optional arguments may be given or left out", () => {
  expect(fault(right)).toBeUndefined();
  expect(fault({ ...right, pets: true, floors: [1, 2], guest: { name: "AL" } })).toBeUndefined();
});

test.each([
  [{ city: "York" }, /city/],
  [{ nights: "2" }, /nights/],
  [{ pets: 1 }, /pets/],
  [{ floors: [2, 1] }, /floors/],
  [{ guest: { name: "Al", age: 3 } }, /guest/],
  [{ constructor: 1 }, /should not get/],
])("%j fails", (change, why) => expect(fault({ ...right, ...change })).toMatch(why));

test("a missing argument or a repeated call fails", () => {
  expect(fault({ city: "New York" })).toMatch(/lacks nights/);
  expect(fault(right, right)).toMatch(/found 2/);
});

test("Java and JavaScript arguments are read from source", () => {
  const list = { type: "ArrayList", items: { type: "long" } };
  expect(readLiteral("new ArrayList<Long>() {{ add(1L); add(2); }}", list, "Java")).toEqual([1, "2"]);
  expect(readLiteral('new HashMap<>() {{ put("a", 1); }}', { type: "HashMap" }, "Java")).toEqual({ a: 1 });
  expect(readLiteral("{a: 'b', c: [1]}", { type: "dict" }, "JavaScript")).toEqual({ a: "b", c: [1] });
  expect(readLiteral("someList", { type: "array" }, "JavaScript")).toBe("someList");
});
