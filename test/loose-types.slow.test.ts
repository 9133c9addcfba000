import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { tempDir } from "./support/temp.ts";

const root = fileURLToPath(new URL("..", import.meta.url));

const good = `this.result = { a: 1 }; this.last = 1; this.items.push("x"); this.options.depth = 2; this.gone = "back";
  this.state.user = "Ann"; this.state.seen.push(1); this.name = "Bo"; this.name = null; this.note(undefined, 5); this.note([], null)`;

const program = (name: string, go: string) => `
import { Agent } from "lacuna";
import { scripted } from "lacuna/testing";
class Loose extends Agent {
  result = null;
  last;
  items = [];
  options = {};
  gone = undefined;
  state = { user: null, seen: [] };
  count = 0;
  ${name} = null;
  notes = 0;
  note(what, when = null) { this.notes++; }
  ${go} { return this.act(); }
}
const agent = new Loose({ model: scripted(${JSON.stringify(good)}, "this.name = 1", "this.count = 'x'", "finish()") });
await agent.go();
const { result, last, items, options, gone, state, count, name, notes } = agent;
console.log(JSON.stringify({ result, last, items, options, gone, state, count, name, notes }));`;

test.each([
  ["main.js", program("/** @type {string} */ name", "/** @returns {Promise<void>} */ go()")],
  ["main.ts", program("name: string", "go(): Promise<void>")],
])("a field that starts empty takes what its own project would allow: %s", async (file, text) => {
  const dir = tempDir();
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/lacuna"), "junction");
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  if (file === "main.ts") writeFileSync(join(dir, "tsconfig.json"), '{ "compilerOptions": { "strict": false } }');
  writeFileSync(join(dir, file), text);
  const args = [join(root, "node_modules/tsx/dist/cli.mjs"), file];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: dir });
  expect(JSON.parse(stdout)).toEqual({
    result: { a: 1 },
    last: 1,
    items: ["x"],
    options: { depth: 2 },
    gone: "back",
    state: { user: "Ann", seen: [1] },
    count: 0,
    name: null,
    notes: 2,
  });
});
