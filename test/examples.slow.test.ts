// Runs the commands that the examples give in their first comment, against a loopback model.
import { exec, execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { winAll, writeModel } from "../examples/arc/fixtures/script.ts";
import { answers as bugs } from "../examples/reproducer/benchmark.ts";
import { confinementStatus } from "../src/environment/confinement.ts";
import { type Answer, type SeenRequest, startProvider } from "./support/providers/index.ts";
import { tempDir } from "./support/temp.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const read = (path: string) => readFileSync(join(root, path), "utf8");
const cells = (...codes: string[]) => codes.map((code) => ({ code }));
const values = (...given: unknown[]) => given.map((value) => ({ value }));

interface Run {
  /** Default: the commands in the file's comments. */
  command?: string;
  answers: Answer[] | ((request: SeenRequest) => Answer);
  prints: RegExp;
}

const sorter = read("examples/evolve/sorter.ts").replace("by hand.", "by hand, and others north by lorry.");

const runs: Record<string, Run> = {
  "start/main.ts": {
    command: "tsx examples/start/main.ts",
    answers: cells("finish(libraries.filter((library) => library.license === license))"),
    prints: /They agree/,
  },
  "support.ts": {
    answers: cells(
      'const [order] = this.orders; finish({ kind: "refund", priority: +this.isRefundable(order), order })',
    ),
    prints: /"priority": 1,.*"kettle"/s,
  },
  "newsroom.ts": {
    answers: values("Heat.", { problems: ["Too terse"] }, "Steel grows in heat.", { problems: [] }),
    prints: /^Steel grows in heat.\n$/,
  },
  "release.ts": {
    answers:
      cells(`await Promise.all(services.map(async (name) => (await this.test(name)).passed && this.deploy(name)));
      finish(Object.fromEntries(this.deployed.map((name) => [name, "deployed"])))`),
    prints: /"api": "deployed",\s+"web": "deployed"/,
  },
  "memory.ts": {
    answers: cells(
      'await this.memory.remember(message); finish("Noted")',
      'finish("Mind: " + (await this.memory.recall("allergic"))[0].text)',
    ),
    prints: /Noted\nMind: I am allergic to peanuts.\n.*peanuts/s,
  },
  "tools.ts": {
    answers: cells('await this.files.write("a.txt", "mended"); finish((await this.shell.run("cat a.txt")).output)'),
    prints: /^mended\n$/,
  },
  "eval/request.yaml": {
    answers: ({ last }) => ({
      value: /charged|money/.test(last) ? "refund" : /crash|500/.test(last) ? "bug" : "other",
    }),
    prints: /score +100.0%/,
  },
  "eval/sums.ts": {
    answers: ({ tools }) =>
      tools.length ? { code: "finish(String(amounts.reduce((a, b) => a + b)))" } : { text: "7" },
    prints: /oracle.*100.0%.*nop.* 0.0%.*chat.* 0.0%.*act.*100.0%/s,
  },
  "evolve/sorter.ts": {
    answers({ system, text, last }) {
      if (system.includes("You improve an agent")) return { value: { reason: "State the rule.", source: sorter } };
      return {
        value: /A fragile/.test(last) ? "hand" : /by lorry/.test(text) && /going north/.test(last) ? "lorry" : "van",
      };
    },
    prints: /\+.*others north by lorry/,
  },
  "arc/main.ts": {
    command: "tsx examples/arc/main.ts play sk31 --out game && tsx examples/arc/main.ts audit game",
    answers: cells(`${writeModel(true)} ${winAll} finish("It slides.")`),
    prints: /RHAE 1.000.*\n0 leaks/s,
  },
  "reproducer/main.ts": {
    command: "tsx examples/reproducer/main.ts examples/reproducer/tasks/cache",
    answers: cells(`await this.shell.run("cat > poc", { input: ${JSON.stringify(bugs.cache!.input)} }); finish("poc")`),
    prints: /Reproduced TypeError.*regression.test.mjs/s,
  },
};

const shell = `set -e
lacuna() { "${process.execPath}" "${root}dist/cli/main.js" "$@"; }
tsx() { "${root}node_modules/.bin/tsx" "$@"; }`;

test.skipIf(!(await confinementStatus()).ok).each(Object.entries(runs))(
  "%s",
  async (file, { command, answers, prints }) => {
    // The examples name this provider, and its variables lead to the loopback server.
    const provider = await startProvider("anthropic", answers, { reasoning: false });
    onTestFinished(() => provider.close());
    const cwd = tempDir();
    symlinkSync(join(root, "examples"), join(cwd, "examples"));
    const comments = read(`examples/${file}`).replace(/\\\n\/\//g, "");
    const script = command ?? comments.match(/(?<=^(\/\/|#) +)lacuna .*/gm)!.join("\n");
    const { stdout } = await promisify(exec)(`${shell}\n${script}`, { cwd, env: { ...process.env, ...provider.env } });
    expect(stdout).toMatch(prints);
    expect(provider.violations).toEqual([]);
  },
);

// Here "lacuna" is the source, so the search for calls of `@confirm` methods has a large program to go through.
test("the examples' contracts can be built", async () => {
  const out = join(tempDir(), "contracts.json");
  const { stdout } = await promisify(exec)(`${shell}\nlacuna build examples --out "${out}"`, { cwd: root });
  expect(stdout).toContain("Release (examples/release.ts): ship");
  expect(readFileSync(out, "utf8")).toContain('"confirm":true');
});

test("every example is run above, or reached from a test in its folder", () => {
  const listed = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "examples"], { cwd: root });
  const files = String(listed).trim().split("\n");
  const reached = new Set([
    ...Object.keys(runs).map((file) => `examples/${file}`),
    ...files.filter((file) => file.endsWith(".test.ts")),
  ]);
  // A file reaches those that it names, as in an import or a command. The set grows while it is walked.
  for (const file of reached) {
    const code = read(file).replace(/^(import|export) type .*/gm, "");
    for (const name of code.match(/[\w./-]+\.(m?[jt]s|yaml)\b/g) ?? []) {
      for (const path of [name, join(dirname(file), name)]) if (files.includes(path)) reached.add(path);
    }
  }
  // The chat's test builds and runs its whole folder.
  const programs = files.filter((file) => /\.(m?[jt]s|yaml)$/.test(file) && !/\/tasks\/|^examples\/chat\//.test(file));
  expect(programs.filter((file) => !reached.has(file))).toEqual([]);
});
