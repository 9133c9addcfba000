import { appendFileSync, chmodSync, linkSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { confinementStatus } from "../../environment/confinement.ts";
import { sandbox } from "../../environment/sandbox.ts";
import { disposed, folderWith, workspace } from "../fixtures/workspace.ts";
import { unifiedDiff } from "./diff.ts";
import { type Edit, Files } from "./files.ts";
import { TextFile } from "./text-file.ts";

function open(...given: Parameters<typeof workspace>) {
  const { dir, environment } = workspace(...given);
  const edits: Edit[] = [];
  const files = new Files({ environment, onEdit: (edit) => edits.push(edit) });
  return { dir, environment, edits, files, bytes: (path: string) => readFileSync(join(dir, path)) };
}

it("reads the current folder with no arguments", async () => {
  expect(await disposed(new Files()).read("package.json", 1, 1)).toMatch(/^1\t\{\n\[\d+ lines in all; the next is 2]$/);
});

it("reads in pages that fit a cell's output, and names what it cannot read", async () => {
  const { files } = open({ long: "some words\n".repeat(5000), empty: "", binary: "GIF89a\0" });
  const first = await files.read("long");
  expect(first.length).toBeLessThan(10_000);
  const next = Number(/next is (\d+)/.exec(first)?.[1]);
  expect(first).toContain(`\n${next - 1}\tsome words\n[5000 lines`);
  expect(await files.read("long", 5000, 9000)).toBe("5000\tsome words\n");
  expect(await files.read("empty")).toBe("[empty is empty]");
  await expect(files.read("long", 5001)).rejects.toThrow("only 5000 lines");
  await expect(files.read("long", { from: 1 } as never)).rejects.toThrow("as numbers");
  await expect(files.read("binary")).rejects.toThrow("not text");
  expect((await files.image("binary")).mediaType).toBe("image/gif");
  await expect(files.read("gone")).rejects.toThrow("no such file");
});

it("replaces only a unique match, literally, and tells the observer", async () => {
  const { files, edits } = open({ a: "one\n\tif (two) {\none\naaa\n" });
  await expect(files.replace("a", "one", "1")).rejects.toThrow("2 times, at lines 1, 3");
  await expect(files.replace("a", "aa", "b")).rejects.toThrow("2 times");
  await expect(files.replace("a", "  if (two){", "")).rejects.toThrow("closest is at line 2:\n\tif (two) {");
  expect(await files.replace("./a", "two", "$&")).toContain("-\tif (two) {\n+\tif ($&) {");
  await files.replace("a", "one", "1", { all: true });
  await files.write("new/b", "b\n");
  expect(edits.map(({ path, after }) => [path, after]).slice(1)).toEqual([
    ["a", "1\n\tif ($&) {\n1\naaa\n"],
    ["new/b", "b\n"],
  ]);
  expect(edits[2]).toMatchObject({ before: undefined, diff: "--- /dev/null\n+++ new/b\n@@ -0,0 +1,1 @@\n+b\n" });
});

it("refuses a file that changed since it was read, until it is read again", async () => {
  const { dir, files } = open({ a: "one\ntwo\n" });
  await files.read("a");
  appendFileSync(join(dir, "a"), "theirs\n");
  await expect(files.replace(join(dir, "a"), "one", "1")).rejects.toMatchObject({ code: "conflict" });
  await files.edit({ path: "a", line: 2, text: "two" }, "2");
  await expect(files.write("a", "mine")).rejects.toThrow("changed since you read it");
  await files.read("a");
  await Promise.all([files.replace("a", "one", "1"), files.replace("a", "theirs", "3")]);
  expect(await files.text("a")).toBe("1\n2\n3\n");
});

it.each<[string, (text: string) => Buffer]>([
  ["CRLF and a BOM", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`)],
  ["UTF-16 LE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le")],
  ["UTF-16 BE", (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16()],
])("keeps %s and the mode", async (_, encode) => {
  const { dir, files, bytes } = open({ a: encode("one\ntwo\ncafé\n") });
  chmodSync(join(dir, "a"), 0o750);
  await files.replace("a", "one\ntwo", "1\n2");
  const [hit] = await files.search(/^1$/);
  await files.edit(hit as never, "0\n1");
  expect(bytes("a")).toEqual(encode("0\n1\n2\ncafé\n"));
  await files.write("a", "é\nb\n");
  expect([bytes("a"), statSync(join(dir, "a")).mode & 0o777]).toEqual([encode("é\nb\n"), 0o750]);
});

it.each([
  ["GBK", Buffer.from("2320d6d0cec40a78203d20310a", "hex")],
  ["Latin-1", Buffer.from("# café\nx = 1\n", "latin1")],
])("neither shows nor rewrites a file in %s", async (_, content) => {
  const { files, bytes } = open({ "a.py": content });
  const refusal = /^a\.py is not .*Save it as UTF-8/;
  expect(await files.read("a.py")).toMatch(/^\[a\.py is not UTF-8 text: it is in another encoding.*]$/);
  await expect(files.text("a.py")).rejects.toThrow(refusal);
  await expect(files.replace("a.py", "1", "2")).rejects.toThrow(refusal);
  await expect(files.write("a.py", "x = 2\n")).rejects.toThrow(refusal);
  expect(bytes("a.py")).toEqual(content);
});

it("keeps every byte outside a splice, with mixed line ends", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "\n", "\r\n", "é") });
  fc.assert(
    fc.property(text, text, (before, after) => {
      const file = new TextFile("a", Buffer.from(`${before}X${after}`));
      const from = file.text.indexOf("X");
      expect(String(file.spliced([{ from, to: from + 1, text: "YZ" }]).bytes)).toBe(`${before}YZ${after}`);
    }),
    { seed: 1 },
  );
});

it("gives diffs that apply, also for a whole rewrite", async () => {
  const lines = (word: string) => Array.from({ length: 1500 }, (_, index) => word + index).join("\n");
  const text = fc.string({ unit: fc.constantFrom("a", "b\n", "\n") });
  await fc.assert(
    fc.asyncProperty(text, text, async (before, after) => {
      expect(applyPatch(before, await unifiedDiff("a", before, after))).toBe(after);
    }),
    { seed: 1, examples: [[lines("old"), `${lines("new")}\n`]] },
  );
});

it("edits all the hits of one search in any order, as lines move", async () => {
  const { files, environment } = open();
  const plan = fc.array(fc.record({ order: fc.nat(), lines: fc.nat(3) }), { minLength: 2, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(plan, async (steps) => {
      await environment.writeFile("a", "x\n".repeat(steps.length));
      const hits = await files.search("x", "a");
      const texts = steps.map(({ lines }, index) => (lines ? `${index}\n${"x\n".repeat(lines - 1)}` : ""));
      const order = [...steps.keys()].sort((a, b) => (steps[a]?.order ?? 0) - (steps[b]?.order ?? 0));
      for (const index of order) await files.edit(hits[index] as never, texts[index]?.trimEnd() ?? "");
      expect(await files.text("a")).toBe(texts.join(""));
    }),
    { seed: 1, numRuns: 6 },
  );
});

it("refuses a hit whose line has changed, or that was edited already", async () => {
  const { files, environment } = open({ a: "one\n", b: "x\nx\n" });
  const [one] = await files.search("one");
  await environment.writeFile("a", "one more\n");
  await expect(files.edit(one as never, "1")).rejects.toMatchObject({ code: "conflict" });
  const [first] = await files.search("x");
  await files.edit(first as never, "");
  await expect(files.edit(first as never, "")).rejects.toMatchObject({ code: "conflict" });
});

// What the smallest container images have: no ripgrep and no git.
const programs = ["sh", "cat", "stat", "grep", "xargs", "find", "tar", "tr"];
const tree = {
  ".gitignore": "dist\n",
  "dist/out.js": "total(1)\n",
  "node_modules/x/index.js": "total(1)\n",
  "src/[id]/a:1:b.ts": "const n = total(12);\r\n",
  "src/-v.py": "Total = 'a/b' # é\n",
  "src/data.bin": "total(\0",
};

describe("with only the basic programs", () => {
  it("lists and searches", async () => {
    const { files } = open(tree, programs);
    expect(await files.list()).toEqual([".gitignore", "src/-v.py", "src/[id]/a:1:b.ts", "src/data.bin"]);
    expect(await files.list("*.{py,ts}")).toEqual(["src/-v.py", "src/[id]/a:1:b.ts"]);
    expect(await files.list("src/*.{py,ts}")).toEqual(["src/-v.py"]);
    expect(await files.list("node_modules/x")).toEqual(["node_modules/x/index.js"]);
    const hit = { path: "src/[id]/a:1:b.ts", line: 1, text: "const n = total(12);" };
    expect(await files.search("total(", "src")).toEqual([hit]);
    expect(await files.search(/(?:total)\(\d+\);$/, "src/[id]")).toEqual([hit]);
    expect(await files.search(/^total = 'a\/b' # é/i)).toHaveLength(1);
    expect(await files.search("total", "dist")).toHaveLength(1);
    expect(await files.search("absent")).toEqual([]);
    expect(await files.references("total", "src")).toEqual([hit]);
    await expect(files.search("a", "nowhere")).rejects.toThrow("no file or folder nowhere");
    await expect(files.search(/[[:nonsense:]/)).rejects.toThrow("Could not search");
  });

  it("finds the same lines in every encoding", async () => {
    const text = "\uFEFFone\r\ncafé\r\n";
    const encoded = {
      "-be": Buffer.from(text, "utf16le").swap16(),
      "l e": Buffer.from(text, "utf16le"),
      latin: Buffer.from(`${text.slice(1)}\xff\xfe\n`, "latin1"),
      utf8: text,
    };
    const { files } = open(encoded, programs);
    const hits = (line, text, paths = Object.keys(encoded)) => paths.map((path) => ({ path, line, text }));
    expect(await files.search(/^one$/)).toEqual(hits(1, "one"));
    expect(await open({ a: "oops\n" }, programs).files.search(/^(o)\1/)).toEqual(hits(1, "oops", ["a"]));
    expect(await files.search("café")).toEqual(hits(2, "café", ["-be", "l e", "utf8"]));
    expect(await files.search("caf", "latin")).toEqual(hits(2, "[not shown: this file is not UTF-8 text]", ["latin"]));
  });

  it("follows ignore files above and below the folder that is listed", async () => {
    const names = ["a.log", "x/b.log", "x/keep.log", "x/y/gen/c", "x/gen/d", "x/..e", "x/own"];
    const rules = { ".gitignore": "\uFEFF*.log\r\n", "x/.gitignore": "!keep.log\n/gen/", ".git/info/exclude": "own" };
    const { files } = open({ ...rules, ...Object.fromEntries(names.map((name) => [name, ""])) }, programs);
    const listed = ["x/..e", "x/.gitignore", "x/keep.log", "x/y/gen/c"];
    expect([await files.list(), await files.list("x")]).toEqual([[".gitignore", ...listed], listed]);
  });

  it("gives each hit its own file and line, whatever the files' names, sizes and endings", async () => {
    const contents = {
      a: "x\nmark",
      empty: "",
      big: `${"é😀\n".repeat(50_000)}mark\n`,
      [`${"deep/".repeat(60)}é\n\\n`]: "mark",
      "late.bin": `mark\n${"x".repeat(200_000)}\0`,
    };
    const { dir, files } = open(contents, programs);
    linkSync(join(dir, "a"), join(dir, "b"));
    symlinkSync("a", join(dir, "c"));
    const places = async (where?) => (await files.search(/^mark$/, where)).map(({ path, line }) => [path, line]);
    expect(await places()).toEqual([
      ["a", 2],
      ["b", 2],
      ["big", 50_001],
      [Object.keys(contents)[3], 1],
    ]);
    expect(await places("c")).toEqual([["c", 2]]);
    expect(await open({}, programs).files.search(/^mark$/, join(dir, "b"))).toMatchObject([{ path: join(dir, "b") }]);
  });

  it("searches more files than fit on one command line", async () => {
    const names = Array.from({ length: 800 }, (_, index) => `${"n".repeat(200)}${index}`);
    const { files } = open(Object.fromEntries(names.map((name) => [name, name])), programs);
    expect(await files.search("n")).toEqual(names.sort().map((path) => ({ path, line: 1, text: path })));
  });

  it("says what the environment lacks, where it would otherwise find nothing", async () => {
    const { files } = open(
      tree,
      programs.filter((name) => name !== "tar"),
    );
    await expect(files.search("total")).rejects.toThrow("needs find, grep and tar");
  });
});

it("refuses a search with too many hits", async () => {
  await expect(open({ a: "x\n".repeat(10_001) }).files.search("x")).rejects.toMatchObject({ code: "limit" });
  await expect(open({ a: "x\n".repeat(2e6) }).files.search("x")).rejects.toMatchObject({ code: "limit" });
});

it.skipIf(!(await confinementStatus()).ok)("works in a sandbox, and sees nothing outside it", async () => {
  const [dir, outside] = [folderWith({ "a.py": "def f():\n    pass\n" }), folderWith({ secret: "s" })];
  const files = new Files({ environment: disposed(sandbox({ workspace: dir, workdir: "/app" })) });
  const [hit] = await files.definitions("f", "/app");
  await files.edit(hit as never, "f = 1");
  expect(readFileSync(join(dir, "a.py"), "utf8")).toBe("f = 1\n");
  await expect(files.read(join(outside, "secret"))).rejects.toThrow("no such file");
});
