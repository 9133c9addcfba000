import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Image } from "lacuna";
import { Coder } from "lacuna/coder";
import { type Reply, scripted } from "lacuna/testing";
import { local, Workspace } from "lacuna/tools";
import { expect, onTestFinished, test } from "vitest";
import { check, finish, png } from "../../test/support/code.ts";
import { tempDir } from "../../test/support/temp.ts";
import { instructionsOf } from "./instructions.ts";

function tree(files: Record<string, string | Buffer>) {
  const root = tempDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

function start(folder: string, replies: Reply[]) {
  const workspace = new Workspace(folder, { store: tempDir(), environment: ({ workspace }) => local({ workspace }) });
  const model = scripted(replies);
  const coder = new Coder({ model, workspace, store: join(tempDir(), "s.db"), session: "s" });
  onTestFinished(() => coder[Symbol.asyncDispose]());
  return { coder, requests: model.requests };
}

async function instructions(workspace: string) {
  await using environment = local({ workspace });
  return [...(await instructionsOf(environment, workspace))];
}

const plan = (goal: string) => `finish([{ goal: "${goal}", post: ["${check}"] }])`;
const write = 'await this.files.write("a.txt", "right");';

test("each folder from the repository's root down gives its AGENTS.md, or else its CLAUDE.md", async () => {
  const root = tree({
    "AGENTS.md": "Above the repository.",
    "repo/.git": "gitdir: elsewhere",
    "repo/AGENTS.md": "Root.",
    "repo/CLAUDE.md": "Shadowed.",
    "repo/a/.claude/CLAUDE.md": "Middle.",
    "repo/a/b/AGENTS.md": "\n",
    "repo/a/b/CLAUDE.md": "Own.",
    "loose/x": "",
  });
  expect(await instructions(join(root, "repo/a/b"))).toEqual([
    ["../../AGENTS.md", "Root."],
    ["../.claude/CLAUDE.md", "Middle."],
    ["CLAUDE.md", "Own."],
  ]);
  expect(await instructions(join(root, "loose"))).toEqual([]);
});

test("instructions in another encoding, or behind a link out of the repository, are reported and not shown", async () => {
  const root = tree({ key: "secret", "repo/.git": "", "repo/rules": "Linked.", "repo/a/b/AGENTS.md": Buffer.of(0xe9) });
  symlinkSync("../key", join(root, "repo/AGENTS.md"));
  symlinkSync("../rules", join(root, "repo/a/CLAUDE.md"));
  expect((await instructions(join(root, "repo/a/b"))).map(([, text]) => text)).toEqual([
    expect.stringContaining("outside the repository"),
    "Linked.",
    expect.stringContaining("not UTF-8"),
  ]);
});

test("the model is told when a file of instructions is gone", async () => {
  const folder = tree({ "CLAUDE.md": "Use tabs." });
  const { coder, requests } = start(folder, [finish("One"), finish("Two")]);
  await coder.work("First");
  rmSync(join(folder, "CLAUDE.md"));
  await coder.work("Second");
  expect(requests.map(({ last }) => /CLAUDE.md">\s*(.*)/.exec(last)?.[1])).toEqual([
    expect.stringContaining("Use tabs."),
    expect.stringContaining("(gone)"),
  ]);
});

test.each([
  'await this.files.write("ignored", "x")',
  'await this.shell.run("touch ignored")',
  'await this.shell.start("touch ignored")',
  'await this.jobs.start("x", () => this.shell.run("touch ignored"))',
  'this.context.set("x", () => this.shell.run("touch ignored")); await this.context.get("x")',
  'this.context.set("x", () => this.shell.run("touch ignored"))',
  'await Promise.all(["touch ignored"].map(this.shell.run.bind(this.shell)).slice(0, 1))',
  'await new Shell().run("touch FOLDER/ignored; echo ran$((1 + 1))")',
])("before a plan is accepted, this changes nothing: %s", async (code) => {
  const folder = tree({ "a.txt": "wrong", ".gitignore": "ignored" });
  const { coder, requests } = start(folder, [code.replace("FOLDER", folder), plan("Mend")]);
  await expect(coder.work("Mend it", { review: async () => false })).rejects.toThrow("The plan was refused");
  expect(existsSync(join(folder, "ignored"))).toBe(false);
  expect(requests[1]!.last).not.toContain("ran2");
});

test("a plan is made again on feedback and can be replaced, and the user's edits meanwhile stay", async () => {
  const folder = tree({ "a.txt": "wrong" });
  const look = 'console.log(await this.files.read("a.txt"))';
  const { coder, requests } = start(folder, [
    look,
    plan("One"),
    plan("Two"),
    `${write} finish()`,
    finish("Done", check),
  ]);
  const seen: string[] = [];
  await coder.work("Mend it", {
    async review([step]) {
      writeFileSync(join(folder, "mine"), "kept");
      return seen.push(step!.goal) === 1 ? "Be brief" : [{ ...step!, goal: "The user's own step" }];
    },
  });
  expect([seen, readFileSync(join(folder, "mine"), "utf8")]).toEqual([["One", "Two"], "kept"]);
  expect(requests.slice(1, 4).map(({ last }) => last)).toEqual(
    ["wrong", "Be brief", "own step"].map((text) => expect.stringContaining(text)),
  );
});

test("a side question is answered in a context of its own, by a subagent that cannot edit", async () => {
  const folder = tree({ "a.txt": "bulky" });
  const { coder, requests } = start(folder, [
    'console.log(await this.explore("What is in it?"))',
    `console.log(await this.files.read("a.txt")); ${write}`,
    'finish("One word.")',
    finish("Told"),
  ]);
  expect(await coder.work("A private remark")).toMatchObject({ changes: [] });
  expect(requests[2]!.last).toMatch(/bulky.*may only read/s);
  expect(requests[2]!.text).not.toContain("private remark");
  expect(requests[3]!.last).toContain("One word.");
  expect(requests[3]!.text).not.toContain("bulky");
});

test("images go with a task, and compacting leaves a summary in place of the turns", async () => {
  const { coder, requests } = start(tree({ "CLAUDE.md": "Use tabs." }), [
    'console.log("bul" + "ky")',
    finish("Seen"),
    { value: "We looked at a dot." },
    finish("Again"),
  ]);
  await expect(coder.compact()).rejects.toMatchObject({ code: "invalid" });
  await coder.work("Look", { images: [new Image(png)] });
  expect(await coder.events.find({ type: "task" })).toMatchObject([{ media: [expect.any(String)] }]);
  await coder.compact("the dot's colour");
  await coder.work("Go on");
  expect(requests[2]!.text).toMatch(/bulky.*the dot's colour/s);
  expect(requests[3]!.text).toMatch(/Use tabs.*We looked at a dot.*Go on/s);
  expect(requests[3]!.text).not.toContain("bulky");
});

test("work that failed inside a subagent can be compacted, and then goes on", async () => {
  const controller = new AbortController();
  const stop = () => {
    controller.abort();
    return "1";
  };
  const replies = ['await this.explore("Where?")', "1", stop, { value: "We were looking." }, finish("Found")];
  const { coder, requests } = start(tree({}), replies);
  await expect(coder.work("Find it", { key: "one", signal: controller.signal })).rejects.toMatchObject({
    code: "aborted",
  });
  await coder.compact();
  expect(await coder.work("Find it", { key: "one" })).toMatchObject({ summary: "Found" });
  expect(requests.at(-1)!.text).toMatch(/We were looking.*Do what the user/s);
});
