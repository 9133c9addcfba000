import { expect, test } from "vitest";
import { expectOracleAndNop, runBenchmark } from "../../../test/support/benchmarks.ts";
import { harnessOf } from "../../../test/support/eval.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { sharedData } from "../../../test/support/shared.ts";
import { scripted } from "../../testing/index.ts";
import { mentions } from "./bfcl/words.ts";
import { backends } from "./bfcl-memory/backends.ts";

const data = sharedData("bfcl-memory");
const request = { benchmark: "bfcl-memory", data };
const firstName = { ...request, tasks: ["memory_0-customer-0"] };

withSamples(data)("the oracle passes every task and nop none", async () => {
  await expectOracleAndNop(request, 55);
});

withSamples(data).each([
  ["kv", "core_memory_add", { key: "name", value: "Michael" }],
  ["vector", "core_memory_add", { text: "Michael" }],
  ["rec_sum", "memory_append", { text: "Michael" }],
  ["kv", "core_memory_list_keys", {}],
])("with %s, the question sees only what %s saved", async (backend, name, input) => {
  const model = scripted(({ turn, text }) =>
    turn === 0 ? { calls: [{ name, input }] } : { text: /Michael/.exec(text)?.[0] ?? "I do not know." },
  );
  const { results } = await runBenchmark({ ...firstName, harness: "tools", model, benchmarkOptions: { backend } });
  expect(results).toMatchObject([{ score: name.endsWith("keys") ? 0 : 1 }]);
  expect(model.requests.at(-1)?.messages).toEqual([{ role: "user", text: "What is my first name?" }]);
});

withSamples(data)("naming the fact in an earlier conversation does not pass", async () => {
  const harness = harnessOf(async ({ user }) => ((await user?.("Hello Michael")) && { answer: "Hello Michael" }) || {});
  expect(await runBenchmark({ ...firstName, harness })).toMatchObject({ results: [{ score: 0 }] });
});

test("only whole words match", () => {
  expect(mentions("You are (35).", "35")).toBe(true);
  expect(["350", "3.51", "é35"].filter((reply) => mentions(reply, "35"))).toEqual([]);
});

test("a memory keeps to its limits, and finds keys by their words", () => {
  const { actions } = backends.kv();
  const add = (key: string, value = "x") => actions.core_memory_add?.({ key, value });
  expect(() => add("Bad Key")).toThrow(/snake_case/);
  expect(() => add("long", "x".repeat(301))).toThrow(/300/);
  for (const key of ["a", "b", "c", "home_town", "e", "f", "g"]) add(key);
  expect(() => add("h")).toThrow(/full/);
  expect(actions.core_memory_key_search?.({ query: "town", k: 1 })).toEqual({
    ranked_results: [[expect.any(Number), "home_town"]],
  });
});
