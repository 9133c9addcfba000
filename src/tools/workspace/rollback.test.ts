import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { Workspace } from "lacuna/tools";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { dump, open, put, read } from "./fixtures/folders.ts";
import { rollBackSequences } from "./fixtures/sequences.ts";

const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd, stdio: "pipe" });

test("seeded edit sequences roll back byte for byte", () => rollBackSequences(15));

test("an edit that keeps a file's size and modification time is seen", async () => {
  const { folder, workspace } = open({ a: "one" });
  fs.utimesSync(join(folder, "a"), 1000, 1000);
  await new Promise((resolve) => setTimeout(resolve, 100));
  const id = await workspace.checkpoint();
  put(folder, { a: "two" });
  fs.utimesSync(join(folder, "a"), 1000, 1000);
  expect(await workspace.changes(id)).toEqual([{ path: "a", kind: "modified" }]);
});

test("a rollback can itself be undone, large files included, by another instance", async () => {
  const { folder, store, workspace } = open({ big: randomBytes(5 << 20) });
  const big = fs.readFileSync(join(folder, "big"));
  const id = await workspace.checkpoint("request 1\nsecond line");
  put(folder, { big: "small" });
  const later = new Workspace(folder, { store });
  expect(await later.checkpoints()).toMatchObject([{ id, label: "request 1\nsecond line" }]);
  const redo = await later.rollback(id);
  expect(fs.readFileSync(join(folder, "big")).equals(big)).toBe(true);
  await later.rollback(redo);
  expect(read(folder, "big")).toBe("small");
  git(join(store, fs.readdirSync(store)[0]), "fsck", "--strict");
});

test("the user's repository is neither changed nor obeyed, and nested ones' files are covered", async () => {
  const { folder, workspace } = open({ ".gitignore": "dist/\n", "dist/kept": "1", "dist/out": "1", "sub/f": "a\r\n" });
  for (const repository of [folder, join(folder, "sub")]) git(repository, "init");
  git(folder, "add", "-f", "dist/kept");
  git(folder, "commit", "-m", "first");
  git(folder, "config", "core.autocrlf", "true");
  git(folder, "config", "core.fsmonitor", `touch ${folder}/ran`);
  const before = dump(folder);
  const id = await workspace.checkpoint();
  put(folder, { "dist/kept": "2", "sub/f": "b\n", "sub/g": "" });
  expect(await workspace.diff(id)).toContain("-a\r\n+b\n");
  await workspace.rollback(id);
  expect(dump(folder)).toEqual(before);
});

test("editing .gitignore neither exposes an ignored file to a rollback nor hides a new one", async () => {
  const { folder, workspace } = open({ ".gitignore": "\uFEFF.env\r\n*.log\r\n", ".env": "secret" });
  const id = await workspace.checkpoint();
  put(folder, {
    ".gitignore": "hidden\n",
    hidden: "x",
    ".env": "newer",
    "run.log": "x",
    "v/.gitignore": "*",
    "v/a": "",
  });
  await workspace.rollback(id);
  expect(fs.readdirSync(folder).sort()).toEqual([".env", ".gitignore", "run.log"]);
  expect(read(folder, ".env")).toBe("newer");
});

test("what is ignored is what git ignores", async () => {
  const names = ["x.log", "keep.log", "build/a", "top", "doc/a.md", "doc/d/a.md"];
  const files = ["", "p[1]/", "p[1]/q/"].flatMap((place) => names.map((name) => place + name));
  const { folder, workspace } = open({
    ".gitignore": "*.log\n/top\nbuild/\n",
    "p[1]/.gitignore": "# note\n!keep.log\n!build\ndoc/*.md\ntop\n",
  });
  git(folder, "init");
  const id = await workspace.checkpoint();
  put(folder, Object.fromEntries(files.map((file) => [file, ""])));
  const listed = `${git(folder, "ls-files", "-o", "--exclude-standard")}`.split("\n");
  const changed = (await workspace.changes(id)).map(({ path }) => path).filter((path) => !path.endsWith("/"));
  expect(changed.sort()).toEqual(listed.filter((path) => files.includes(path)).sort());
});

test("ignore adds to .gitignore, and takes from it", async () => {
  const files = { ".env": "1", "dist/a": "1", "data/a": "1", "node_modules/a": "1" };
  const { folder, workspace } = open(
    { ".gitignore": ".env\ndist\n", ...files },
    { ignore: ["!.env", "!dist", "data/"] },
  );
  const id = await workspace.checkpoint();
  put(folder, Object.fromEntries(Object.keys(files).map((file) => [file, "2"])));
  await workspace.rollback(id);
  expect(Object.keys(files).map((file) => read(folder, file))).toEqual(["1", "1", "2", "2"]);
});

test("a folder that became a link is restored without writing through it", async () => {
  const { folder, workspace } = open({ "src/a": "mine" });
  const outside = tempDir();
  const id = await workspace.checkpoint();
  fs.rmSync(join(folder, "src"), { recursive: true });
  fs.symlinkSync(outside, join(folder, "src"));
  await workspace.rollback(id);
  expect([read(folder, "src/a"), fs.readdirSync(outside)]).toEqual(["mine", []]);
});

test("what no checkpoint holds is never deleted: repositories, open databases and pipes", async () => {
  const { folder, workspace } = open({ place: "file", "s.db": "1" });
  const id = await workspace.checkpoint();
  fs.rmSync(join(folder, "place"));
  put(folder, { "place/.git/HEAD": "x", "clone/.git/HEAD": "y", "clone/a": "", "s.db": "2", "s.db-shm": "" });
  execFileSync("mkfifo", [join(folder, "pipe")]);
  await workspace.rollback(id);
  const kept = fs.readdirSync(folder).find((name) => name.startsWith("place.kept-"));
  const paths = ["place", `${kept}/.git/HEAD`, "clone/.git/HEAD", "clone/a", "s.db"];
  expect(paths.map((path) => read(folder, path))).toEqual(["file", "x", "y", undefined, "2"]);
});

test("a folder that was deleted whole comes back", async () => {
  const { folder, workspace } = open({ "a/b": "x" });
  const before = dump(folder);
  const id = await workspace.checkpoint();
  fs.rmSync(folder, { recursive: true });
  await workspace.rollback(id);
  expect(dump(folder)).toEqual(before);
});

test("changes and diff describe two checkpoints", async () => {
  const { folder, workspace } = open({ gone: "x\n", "é.txt": "1\n" });
  const first = await workspace.checkpoint();
  fs.rmSync(join(folder, "gone"));
  fs.mkdirSync(join(folder, "empty"));
  put(folder, { "é.txt": "2\n", "new/bin": Buffer.from([0, 1]) });
  const second = await workspace.checkpoint();
  expect((await workspace.changes(first, second)).map(({ kind, path }) => `${kind} ${path}`)).toEqual([
    "added empty/",
    "deleted gone",
    "added new/bin",
    "modified é.txt",
  ]);
  expect(await workspace.diff(first, second)).toMatch(/Binary files.*\+\+\+ b\/é.txt.*-1\n\+2/s);
  expect(await workspace.diff(second)).toBe("");
});

test("wrong input is refused with the cause", async () => {
  const { folder, workspace } = open();
  await expect(workspace.rollback("--help")).rejects.toThrow(/no checkpoint "--help"/);
  await expect(workspace.diff("a".repeat(40))).rejects.toThrow(/no checkpoint/);
  expect(() => new Workspace(join(folder, "none"))).toThrow(/does not exist/);
  expect(() => new Workspace(folder, { store: join(folder, ".store") })).toThrow(/outside/);
  expect(() => new Workspace(folder, { checks: "npm test" })).toThrow(/checks must be a list/);
  expect(() => new Workspace(folder, { protect: "test" })).toThrow(/protect must be a list/);
  expect(() => new Workspace(folder, { check: [] })).toThrow(/check is not an option. Did you mean checks/);
});
