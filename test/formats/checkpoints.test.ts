import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { Workspace } from "lacuna/tools";
import { expect, test } from "vitest";
import { tempDir } from "../support/temp.ts";
import { fixture, refusal } from "./support.ts";

function open() {
  const [folder, store] = [tempDir(), tempDir()];
  // The name by which format 1 finds a folder's repository.
  const hash = createHash("sha256").update(folder).digest("hex").slice(0, 16);
  const repository = join(store, `${basename(folder)}-${hash}`);
  fs.cpSync(fixture("checkpoints"), repository, { recursive: true });
  return { folder, repository, workspace: new Workspace(folder, { store }) };
}

test("checkpoints of format 1 are listed, compared and restored", async () => {
  const { folder, workspace } = open();
  const at = (name: string) => join(folder, name);
  fs.writeFileSync(at("ignored"), "mine");
  fs.writeFileSync(at("stray"), "made since");
  const [second, first] = await workspace.checkpoints();
  expect([second.label, first.label, first.time.getUTCFullYear()]).toEqual(["second", "first", 2026]);
  expect(await workspace.diff(first.id, second.id)).toContain("-echo one\n+echo two");

  await workspace.rollback(first.id);
  expect(fs.readdirSync(folder).sort()).toEqual([".gitignore", "empty", "ignored", "key", "link", "src"]);
  const files = ["key", "src/café.sh"].map((name) => [fs.readFileSync(at(name), "utf8"), fs.statSync(at(name)).mode]);
  expect(files).toEqual([
    ["a\r\n", 0o100600],
    ["echo one\n", 0o100755],
  ]);
  expect([fs.readlinkSync(at("link")), fs.readFileSync(at("ignored"), "utf8")]).toEqual(["key", "mine"]);
  expect(await workspace.changes(first.id, await workspace.checkpoint())).toEqual([]);
});

test("a newer checkpoint is refused", async () => {
  const { repository, workspace } = open();
  const options = ["--git-dir", repository, "-c", "user.name=Test", "-c", "user.email=test@localhost"];
  const git = (args: string[], input = "") => `${execFileSync("git", [...options, ...args], { input })}`.trim();
  const facts = git(["hash-object", "-w", "--stdin"], '{"version":99}');
  const id = git(["commit-tree", git(["mktree"], `100644 blob ${facts}\tfacts.json\n`)], "newer");
  await expect(workspace.rollback(id)).rejects.toThrow(refusal);
});
