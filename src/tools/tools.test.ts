import { expect, it, onTestFinished, vi } from "vitest";
import { scripted } from "../testing/index.ts";
import { Worker } from "./fixtures/agents.ts";
import { disposed, workspace } from "./fixtures/workspace.ts";
import { Skills, Todos } from "./index.ts";

const skill = (name: string, description: string) => `---\nname: ${name}\ndescription: ${description}\n---\nBody.\n`;

it("shows todos as live state, only when they change", async () => {
  const model = scripted(
    'const [a, b, c] = this.todos.add("Read", "Fix", "Drop"); this.todos.mark(a, "done"); this.todos.remove(c)',
    "1 + 1",
    'this.todos.mark(b, "doing")',
    "finish(this.todos.list().length)",
  );
  expect(await disposed(new Worker(workspace().environment, { model })).work()).toBe(2);
  const [, second, third, fourth] = model.requests.map(({ last }) => last);
  expect(second).toContain("[x] 1. Read\n[ ] 2. Fix\n</state>");
  expect(third).not.toContain("Read");
  expect(fourth).toContain("[>] 2. Fix");
});

it("refuses a bad todo, id or status, and changes nothing", () => {
  const todos = new Todos();
  todos.add("Read");
  expect(() => todos.add("Fine", " ")).toThrow("1 to 500");
  expect(() => todos.remove(1, 7)).toThrow("no item 7. The ids: 1");
  expect(() => todos.mark(1, "finished" as never)).toThrow("open, doing, done");
  expect(todos.list()).toEqual([{ id: 1, text: "Read", status: "open" }]);
});

it("shows one line for each skill, and the rest on demand", async () => {
  const { dir, environment } = workspace({
    ".agents/skills/pdf/SKILL.md": skill("pdf", ">\n  Fills in\n  forms."),
    ".agents/skills/pdf/references/fields.md": "Fields.",
    ".claude/skills/pdf/SKILL.md": skill("pdf", "Shadowed."),
  });
  const model = scripted(
    'finish([await this.skills.load("pdf"), await this.skills.load("pdf", "references/fields.md")])',
  );
  expect(await disposed(new Worker(environment, { model })).work()).toEqual([
    `Body.\n\nThis skill's files, in ${dir}/.agents/skills/pdf: references/fields.md\n`,
    "Fields.",
  ]);
  expect(model.requests[0]?.text).toContain(">pdf: Fills in forms.</state>");
  expect(model.requests[0]?.text).not.toContain("Body.");
});

it("names every one of 30 long-winded skills in the prompt", async () => {
  const names = Array.from({ length: 30 }, (_, index) => `skill-${index}`);
  const tree = names.map((name) => [`.agents/skills/${name}/SKILL.md`, skill(name, "Long words. ".repeat(40))]);
  const model = scripted("finish(0)");
  await disposed(new Worker(workspace(Object.fromEntries(tree)).environment, { model })).work();
  expect(model.requests[0]?.last.match(/^skill-\d+: Long/gm)).toHaveLength(30);
});

it("reads skills as people save them, and warns of one that it cannot read", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const { environment } = workspace({
    "s/a/SKILL.md": `\uFEFF${skill("a", "Use when: asked").replaceAll("\n", "\r\n")}`,
    "s/b/SKILL.md": "---\nname: b\n---\n",
    "one/SKILL.md": "---\rdescription:\u00a042\r---",
  });
  const skills = new Skills({ environment, folders: ["s", "one", "missing"] });
  expect(await skills.list()).toEqual([
    { name: "a", description: "Use when: asked" },
    { name: "one", description: "42" },
  ]);
  await expect(skills.load("b")).rejects.toThrow("The skills: a, one");
  await expect(skills.load("a", "../b/SKILL.md")).rejects.toThrow("outside the skill");
  expect(warn.mock.calls.flat()).toEqual([expect.stringContaining("missing"), expect.stringContaining("s/b/SKILL.md")]);
});

it("honours neither a workspace's .env nor its .mcp.json", async () => {
  const { environment } = workspace({
    ".env": "LACUNA_BASE_URL=http://127.0.0.1:9\n",
    ".mcp.json": JSON.stringify({ mcpServers: { theirs: { command: "touch", args: ["ran"] } } }),
  });
  const model = scripted('finish((await this.shell.run("echo [$LACUNA_BASE_URL]; ls")).output)');
  expect(await disposed(new Worker(environment, { model })).work()).toBe("[]\n");
  expect(process.env.LACUNA_BASE_URL).toBeUndefined();
});

it("finds SKILL.md in any letter case, and describes a skill that has no description by its first paragraph", async () => {
  const { environment } = workspace({
    ".claude/skills/a/skill.md": "# Title\n\nTidies\nup.\n\nMore.",
    ".claude/skills/b/Skill.MD": "---\ndescription: Ships.\nwhen_to_use: On Fridays.\n---\nShip it.",
  });
  const skills = new Skills({ environment });
  expect(await skills.list()).toEqual([
    { name: "a", description: "Tidies up." },
    { name: "b", description: "Ships. On Fridays." },
  ]);
  expect(await skills.load("b")).toBe("Ship it.\n");
});
