import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { local, prove } from "lacuna/tools";
import { expect, onTestFinished, test, vi } from "vitest";
import { dump, open, put, read } from "./fixtures/folders.ts";

const lines = (first: string, last = "end") => `${first}\n1\n2\n3\n${last}\n`;

/** A folder with work done in it since a checkpoint. */
async function worked() {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const old = { a: lines("old"), b: lines("old"), c: "old", gone: "old", other: "old", spare: "old", shape: "file" };
  const { folder, store, workspace } = open(old);
  const since = await workspace.checkpoint();
  for (const name of ["gone", "shape"]) fs.rmSync(join(folder, name));
  put(folder, { a: lines("new"), b: lines("new"), c: "new", "fresh/file": "new", "shape/file": "new" });
  const kill = (...at: string[]) => {
    const args = [
      "--import",
      "tsx",
      join(import.meta.dirname, "fixtures/killed-check.ts"),
      folder,
      store,
      since,
      ...at,
    ];
    expect(spawnSync(process.execPath, args).signal).toBe("SIGKILL");
  };
  const kept = (path: string) => read(/is in (\S+)\.$/.exec(`${warn.mock.calls[0][0]}`)![1], path);
  return { folder, workspace, since, warn, kill, kept };
}

const edits = { a: lines("old", "mine"), b: lines("mine"), other: "mine", "fresh/mine": "mine" };
const expectEditsKept = (folder: string) => {
  const paths = ["a", "c", "other", "fresh/mine", "fresh/file", "shape/file", "gone", "spare"];
  const wanted = [lines("new", "mine"), "new", "mine", "mine", "new", "new", undefined, undefined];
  expect(paths.map((path) => read(folder, path))).toEqual(wanted);
};

test.each([
  ["as the original goes in", ["3"]],
  ["during the check", []],
  ["as the work comes back", ["8"]],
])("after a kill %s, the next use puts the work back", async (_, at) => {
  const { folder, workspace, kill, warn } = await worked();
  const before = dump(folder);
  kill(...at);
  expect(dump(folder)).not.toEqual(before);
  await workspace.checkpoint();
  expect(dump(folder)).toEqual(before);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/put back\.$/)]]);
});

test("edits after the kill stay, and the work comes back around them", async () => {
  const { folder, workspace, kill, kept } = await worked();
  kill();
  put(folder, edits);
  fs.rmSync(join(folder, "spare"));
  await workspace.checkpoint();
  expectEditsKept(folder);
  expect([read(folder, "b"), kept("b")]).toEqual([lines("mine"), lines("new")]);
});

test("edits during the check are merged, or else written out and named", async () => {
  const { folder, workspace, since, kept } = await worked();
  await using environment = local({ workspace: folder });
  const onProgress = ({ on, status }) => {
    if (on !== "original" || status !== "running") return;
    put(folder, edits);
    fs.rmSync(join(folder, "spare"));
  };
  expect(await prove({ environment, workspace, since, check: "grep -q new c", onProgress })).not.toHaveProperty(
    "doubt",
  );
  expectEditsKept(folder);
  expect([read(folder, "b"), kept("b")]).toEqual([lines("new"), lines("mine")]);
});
