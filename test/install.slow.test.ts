import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { tempDir } from "./support/temp.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const entries = Object.keys(JSON.parse(readFileSync(join(root, "package.json"), "utf8")).exports)
  .filter((entry) => !entry.endsWith(".json"))
  .map((entry) => `lacuna${entry.slice(1)}`);

const agent = `
import { Agent } from "lacuna";
import { scripted } from "lacuna/testing";

export class Adder extends Agent {
  static override options = { model: scripted('finish("no")', "finish(numbers.reduce((a, b) => a + b))"), store: "s.db", session: "Adder" };

  /** Add the numbers. */
  sum(numbers: number[]): Promise<number> {
    return this.act({ numbers });
  }
}`;

// The settings that npm passes to a script, such as its prefix, would tie the new project to this one.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("npm_")));
const run = (cwd: string, program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });

function installAndRun(source: string, ...flags: string[]) {
  const dir = tempDir();
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  writeFileSync(join(dir, "adder.ts"), agent);
  run(dir, "npm", "install", "--no-audit", "--no-fund", ...flags, source);
  expect(run(dir, "npx", "lacuna", "run", "adder.ts", "Adder.sum", "[1, 2, 3]", "--json")).toBe("6\n");
  run(dir, "node", "--input-type=module", "-e", entries.map((entry) => `import "${entry}";`).join(""));
  return dir;
}

test("the packed tarball runs an agent, needs no install script, holds at most 160 MB of files, and bundles", () => {
  const folder = tempDir();
  const [{ filename }] = JSON.parse(
    run(root, "npm", "pack", "--ignore-scripts", "--json", "--pack-destination", folder),
  );
  const dir = installAndRun(join(folder, filename), "--ignore-scripts");
  // What the files take on disk depends on the file system. The benchmark reports that.
  expect(Number.parseInt(run(dir, "du", "-sm", "--apparent-size", "node_modules"), 10)).toBeLessThanOrEqual(160);
  expect(readFileSync(join(dir, "node_modules/.package-lock.json"), "utf8")).not.toContain("hasInstallScript");

  // Only here are the optional peers absent, as they are for most users.
  const main = 'import { Adder } from "./adder.ts";\nconsole.log(await new Adder().sum([4, 5]));';
  writeFileSync(join(dir, "main.ts"), [...entries.map((entry) => `import "${entry}";`), main].join("\n"));
  run(dir, "npx", "lacuna", "build");
  const flags = ["--bundle", "--minify", "--platform=node", "--format=esm", "--outfile=app.mjs"];
  run(dir, join(root, "node_modules/.bin/esbuild"), "main.ts", ...flags);
  expect(run(dir, "node", "app.mjs")).toBe("9\n");
});

test("a git URL builds itself and runs an agent", () => {
  installAndRun(`git+${pathToFileURL(root)}`);
});
