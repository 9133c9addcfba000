import { join } from "node:path";
import { expect, test } from "vitest";
import { runBenchmark, scorerOf } from "../../../../test/support/benchmarks.ts";
import { withSamples } from "../../../../test/support/samples.ts";
import { sharedData } from "../../../../test/support/shared.ts";
import { instanceOf } from "./instance.ts";
import { failuresIn, readerOf } from "./logs.ts";
import { testsOf } from "./tests.ts";

const sample = sharedData("swe-bench");

withSamples(sample)("the samples load, with a repeated instance once, and need images", async () => {
  const { cases } = await scorerOf("swe-bench", sample ?? "");
  expect(cases).toHaveLength(4);
  expect(cases[0]).toMatchObject({ image: "docker.io/swebench/sweb.eval.x86_64.pydicom_1776_pydicom-1458:latest" });
  const lite = await scorerOf("swe-bench", join(sample ?? "", "swebench_lite_classifications.csv"));
  expect([lite.cases.length, lite.cases[0].group]).toEqual([30, "django/django"]);
  const run = runBenchmark({ benchmark: "swe-bench", data: sample, harness: "nop", environment: "sandbox" });
  await expect(run).rejects.toThrow(/needs container images/);
});

test("a record of Pro has its lists in Python, and its image by a rule", () => {
  const row = { instance_id: "instance_Acme__Shop-abc-vnan", repo: "Acme/Shop", problem_statement: '"Mend\\nit"' };
  const lists = { FAIL_TO_PASS: `["it's | a", 'say "b\\'"', "\\u00e9"]`, selected_test_files_to_run: '["a.js"]' };
  expect(instanceOf({ ...row, ...lists, requirements: "Fast", before_repo_set_cmd: "reset\nplace\n" })).toMatchObject({
    statement: "Mend\nit\n\nRequirements:\nFast",
    failToPass: ["it's | a", `say "b'"`, "é"],
    image: "docker.io/jefzda/sweap-images:acme.shop-Acme__Shop-abc",
    pro: { placeTests: "place", testFiles: ["a.js"] },
  });
});

test("a record that cannot be graded says why", async () => {
  const row = { instance_id: "gin-gonic__gin-1", problem_statement: "p" };
  await expect(testsOf(instanceOf(row), true)).rejects.toThrow(/no FAIL_TO_PASS/);
  await expect(testsOf(instanceOf({ ...row, FAIL_TO_PASS: '["TestA"]' }), true)).rejects.toThrow(/no eval_script/);
  await expect(testsOf(instanceOf({ ...row, FAIL_TO_PASS: '["TestA"]' }), false)).rejects.toThrow(/needs its image/);
});

test.each([
  ["pytest", "XFAIL t.py::a[x y]\nFAILED t.py::b - boom\nSKIPPED [2] t.py:3", "t.py::a[x", "t.py::b"],
  ["sphinx", "t.py::a[x y] \x1b[32mPASSED\x1b[0m\nFAILED t.py::b - boom", "t.py::a[x y]", "t.py::b"],
  ["django", "test_a (m.T) ... noise\nok\nSays b. ... FAIL", "test_a (m.T)", "Says b."],
  ["sympy", "test_a ok\ntest_b E", "test_a", "test_b"],
  ["gotest", "    --- PASS: TestA/x (0.00s)\n--- FAIL: TestB (1s)", "TestA/x", "TestB"],
  ["maven", "+ mvn -Dtest=A#a\n+ mvn -Dtest=B\n[INFO] BUILD SUCCESS\n[INFO] BUILD FAILURE", "A#a", "B"],
  ["karma", "Starting browser\n  Suite\n    ✔ a\n    ✖ b\nSUMMARY:\n    ✔ b", "Suite > a", "Suite > b"],
])("the log of %s is read", (parser, log, passed, failed) => {
  const statuses = Object.fromEntries(readerOf(`parse_log_${parser}`)?.(log, "id") ?? []);
  expect(statuses).toEqual({ [passed]: "passed", [failed]: "failed" });
});

test("a test that is missing has failed, and one that is skipped has not been mended", () => {
  const statuses = new Map(Object.entries({ a: "passed", b: "skipped", "c[x y]": "passed" } as const));
  expect(failuresIn(statuses, { failToPass: ["a", "b", "c[x"], passToPass: ["b", "d"] })).toEqual(["b", "d"]);
});
