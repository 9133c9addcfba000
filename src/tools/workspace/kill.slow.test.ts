import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { dump, open, put, read } from "./fixtures/folders.ts";

function kill(...args: string[]) {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const script = join(import.meta.dirname, "fixtures/killed.ts");
  expect(spawnSync(process.execPath, ["--import", "tsx", script, ...args]).signal).toBe("SIGKILL");
  return warn;
}

test("a transaction that a kill cut off is rolled back at the next use, and its work is kept in a checkpoint", async () => {
  const { folder, store, workspace } = open({ "a.txt": "first", ".gitignore": ".env", ".env": "A=1" });
  const before = dump(folder);
  const warn = kill(folder, store);
  const held = join(store, fs.readdirSync(store)[0], "held");
  const modes = Object.values(dump(held)).map((entry) => entry.split(" ")[0]);
  expect(new Set(modes)).toEqual(new Set(["40700", "100600"]));
  const [found] = await workspace.checkpoints();
  expect(fs.readdirSync(held)).toEqual([]);
  expect(dump(folder)).toEqual(before);
  expect(warn.mock.calls[0][0]).toContain(found.id);
  await workspace.rollback(found.id);
  expect(read(folder, "new.txt")).toBe("inner");
});

test("a rollback that a kill cut off is completed at the next use", async () => {
  const all = (text) => Object.fromEntries([..."abcde"].map((name) => [name, text]));
  const { folder, store, workspace } = open(all("old"));
  const before = dump(folder);
  const id = await workspace.checkpoint();
  put(folder, all("new"));
  kill(folder, store, id);
  expect([read(folder, "a"), read(folder, "e")]).toEqual(["old", "new"]);
  await workspace.checkpoint();
  expect(dump(folder)).toEqual(before);
});

test("a folder that someone edited after the kill is left alone, but gets back the ignored files that it lost", async () => {
  const { folder, store, workspace } = open({ "a.txt": "first", ".gitignore": ".env", ".env": "A=1" });
  const warn = kill(folder, store);
  const pledges = join(store, fs.readdirSync(store)[0], "pledges");
  for (const name of fs.readdirSync(pledges)) fs.utimesSync(join(pledges, name), 1000, 1000);
  put(folder, { "a.txt": "a week of work" });
  await workspace.checkpoint();
  expect([read(folder, "a.txt"), read(folder, ".env")]).toEqual(["a week of work", "A=1"]);
  expect(warn.mock.calls[0][0]).toMatch(/left as it is/);
});
