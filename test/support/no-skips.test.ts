import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { fileOf } from "./eval.ts";
import { tempDir } from "./temp.ts";

const path = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** Runs these tests as CI would, with the project's configuration. */
function inCi(tests: string) {
  const folder = tempDir();
  const imports = `import { describe, test } from "vitest"; import { withSamples } from "${path("samples.ts")}";`;
  mkdirSync(`${folder}/test`);
  fileOf("test/a.test.ts", `${imports}\n${tests}`, folder);
  const args = [path("../../node_modules/vitest/vitest.mjs"), "run", "--dir", folder];
  return spawnSync(process.execPath, args, {
    cwd: path("../.."),
    env: { ...process.env, CI: "true" },
    encoding: "utf8",
  });
}

test("CI fails on each way to skip or retry a test, and names the tests", () => {
  const { status, stderr } = inCi(`
    test.skipIf(true)("condition", () => {});
    describe.skip("suite", () => test("inner", () => {}));
    test("midway", ({ skip }) => skip("no server"));
    test.todo("later");
    withSamples(undefined).skipIf(true)("program", () => {});
    test("flaky", { retry: 1 }, () => {});`);
  expect(status).toBe(1);
  for (const name of ["condition", "suite > inner", "midway", "later", "program"]) {
    expect(stderr).toContain(`${name}: was skipped`);
  }
  expect(stderr).toContain("flaky: may be retried");
});

test("CI lets a test be skipped for absent samples", () => {
  const { status, stdout } = inCi(`
    withSamples("found")("runs", () => {});
    withSamples("found", undefined)("one", () => { throw 1 });
    withSamples(undefined).skipIf(false).each([1, 2])("each %i", () => { throw 1 });`);
  expect([status, stdout]).toEqual([0, expect.stringMatching(/1 passed.*3 skipped/)]);
});
