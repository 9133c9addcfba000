import { chmodSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { workspace } from "../fixtures/workspace.ts";
import { Shell } from "../shell/shell.ts";
import { Files } from "./files.ts";
import { parsePatch, splicesOf } from "./patch.ts";
import { TextFile } from "./text-file.ts";

const patched = (text: string, patch: string) =>
  new TextFile("a", Buffer.from(text)).spliced(splicesOf("a", text, parsePatch(patch)[0]!.hunks)).text;

function open(given: Parameters<typeof workspace>[0]) {
  const { dir, environment } = workspace(given);
  const all = () => Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "latin1")]));
  return { dir, environment, all, files: new Files({ environment }) };
}

test("any unified diff gives the text that it was made from", () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "-- c\n", "\\d\n", "e")).map((lines) => lines.join(""));
  fc.assert(
    fc.property(text, text, fc.nat(3), (old, now, context) => {
      expect(patched(old, createTwoFilesPatch("a", "a", old, now, "", "", { context }))).toBe(now);
    }),
    { numRuns: 1000 },
  );
});

test("wrong counts do not matter, an anchor chooses among equal places, and nothing else does", () => {
  const text = "def f():\n  x\ndef g():\n  x\n";
  expect(patched(text, "--- a\n+++ a\n@@ -9,9 +9,9 @@\n def g():\n-  x\n+  y")).toBe("def f():\n  x\ndef g():\n  y\n");
  expect(patched(text, "*** Update File: a\n@@ def g():\n-  x\n+  y")).toBe("def f():\n  x\ndef g():\n  y\n");
  expect(() => patched(text, "--- a\n+++ a\n@@\n-  x\n+  y")).toThrow("at lines 2, 4");
});

test.each([
  "--- a/one\n+++ b/one\n@@\n-1\n+\\d\n--- /dev/null\n+++ b/new\n@@\n+n\n--- a/gone\n+++ /dev/null\n@@\n-g\ndiff --git a/old b/moved\nrename from old\nrename to moved",
  "*** Begin Patch\n*** Update File: one\n-1\n+\\d\n*** Add File: new\n+n\n*** Delete File: gone\n*** Update File: old\n*** Move to: moved\n*** End Patch",
])("one patch changes, adds, deletes and moves files, which keep their line ends and modes", async (patch) => {
  const { dir, files, all } = open({ one: "1\r\n2\r\n", gone: "g\n", old: "o\n" });
  chmodSync(join(dir, "old"), 0o755);
  await files.patch(patch);
  expect(all()).toEqual({ one: "\\d\r\n2\r\n", new: "n\n", moved: "o\n" });
  expect(statSync(join(dir, "moved")).mode & 0o777).toBe(0o755);
});

test("a patch with one bad part changes nothing, and a file in another encoding is never garbled unsaid", async () => {
  const gbk = Buffer.from("2320d6d0cec40a780a", "hex");
  const { files, environment, all } = open({ one: "1\n", two: "2\n", gbk });
  const before = all();
  for (const [rest, reason] of [
    ["--- two\n+++ two\n@@\n-3\n+4", "not in two"],
    ["--- /dev/null\n+++ two\n@@\n+4", "two exists"],
    ["--- gbk\n+++ gbk\n@@\n-x\n+y", "another encoding"],
  ] as const) {
    await expect(files.patch(`--- one\n+++ one\n@@\n-1\n+2\n${rest}`)).rejects.toThrow(reason);
  }
  expect(all()).toEqual(before);
  expect(await files.read("gbk")).toContain("another encoding");
  await using shell = new Shell({ environment });
  expect((await shell.run("cat gbk")).output).toContain("not UTF-8");
  expect(
    (await shell.run(String.raw`printf '\033[1;38:5:9mréd\033(B\033[m \033]8;;u\033\\link\033]8;;\a'`)).output,
  ).toBe("réd link");
});

test.each<[string, (text: string) => Buffer]>([
  ["CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"))],
  ["a BOM", (text) => Buffer.from(`\uFEFF${text}`)],
  ["UTF-16 LE and CRLF", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
  ["UTF-16 BE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
  ["no final newline", (text) => Buffer.from(text.trimEnd())],
])("a patched file with %s stays as it was stored", (_, stored) => {
  const file = new TextFile("a", stored("a\né\nz\n"));
  for (const bom of ["", "\uFEFF"]) {
    const { hunks } = parsePatch(`--- a\n+++ a\n@@\n-${bom}a\n+b\n é\n-z\n+x\n+y`)[0]!;
    expect(file.spliced(splicesOf("a", file.text, hunks)).bytes).toEqual(stored("b\né\nx\ny\n"));
  }
});
