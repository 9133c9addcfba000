import { execFile } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "./support/eval.ts";
import { tempDir } from "./support/temp.ts";

// Vitest itself is the runtime of the tests in src/contract.
const root = fileURLToPath(new URL("..", import.meta.url));
const fixtures = join(root, "test/fixtures/runtimes");
const tsx = join(root, "node_modules/tsx/dist/cli.mjs");
const tsc = [join(root, "node_modules/typescript/bin/tsc"), "--noCheck"];
const lacuna = join(root, "dist/cli/main.js");
// Node 20 cannot strip types, so there the test runs on the newer Node that LACUNA_TEST_NEW_NODE names.
const strippingNode = (process.features as any).typescript ? process.execPath : process.env.LACUNA_TEST_NEW_NODE;

/** A user's project, with the built package installed. */
function project(parts = ["src", "tsconfig.json"]) {
  const dir = tempDir();
  for (const part of parts) cpSync(join(fixtures, part), join(dir, part), { recursive: true });
  writeFileSync(join(dir, "package.json"), '{ "type": "module" }');
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/lacuna"), "junction");
  symlinkSync(join(root, "node_modules/@types"), join(dir, "node_modules/@types"), "junction");
  return dir;
}

async function node(cwd: string, args: string[], env = {}, program = process.execPath) {
  const { stdout } = await promisify(execFile)(program, args, {
    cwd,
    env: { ...process.env, LACUNA_CACHE: "", ...env },
  });
  return stdout;
}

const run = async (cwd: string, args: string[], env = {}) => JSON.parse(await node(cwd, args, env));

function edit(path: string, from: string, to: string) {
  writeFileSync(path, readFileSync(path, "utf8").replace(from, to));
}

function expectWorks({ sent, ...outcome }: { sent: string }) {
  expect(outcome).toEqual({ results: [{ kind: "bug", priority: 2 }, [3], 2024, true, "bigint"] });
  for (const text of ["You are a support agent.", "night shift", "Count the words.", "at most 5, got 9", "total: 7"]) {
    expect(sent).toContain(text);
  }
  expect(sent).not.toContain("SECRET");
}

function bundle(dir: string, outfile: string, options = {}) {
  return build({
    entryPoints: [join(dir, "src/main.ts")],
    outfile,
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
    logLevel: "error",
    external: ["node-llama-cpp"],
    // Lacuna is linked here, so it does not see the project's node_modules as an installed copy would.
    nodePaths: [join(dir, "node_modules")],
    ...options,
  });
}

test("tsx: a cached start needs no compiler, and an edit to an imported type is not missed", async () => {
  const dir = project();
  expectWorks(await run(dir, [tsx, "src/main.ts"]));
  const entries = () => {
    const cache = join(dir, "node_modules/.cache/lacuna/contracts");
    return readdirSync(cache).map((name) => readFileSync(join(cache, name), "utf8"));
  };
  const before = entries();
  // Saved again unchanged: were it read anew, its entry would get the new time.
  edit(join(dir, "src/types.ts"), "", "");
  expectWorks(await run(dir, [tsx, "src/main.ts"]));
  expect(entries()).toEqual(before);
  edit(join(dir, "src/types.ts"), "@maximum 5", "@maximum 9");
  expect((await run(dir, [tsx, "src/main.ts"])).results[0]).toEqual({ kind: "bug", priority: 9 });
});

test.skipIf(!strippingNode)("Node's type stripping, on files with a BOM and CRLF", async () => {
  const dir = project();
  for (const name of readdirSync(join(dir, "src"))) {
    const path = join(dir, "src", name);
    writeFileSync(path, `\uFEFF${readFileSync(path, "utf8").replaceAll("\n", "\r\n")}`);
  }
  expectWorks(JSON.parse(await node(dir, ["src/main.ts"], {}, strippingNode)));
});

test("tsc output, with and without source maps, then without sources", async () => {
  const dir = project();
  await node(dir, [...tsc, "--sourceMap"]);
  expectWorks(await run(dir, ["dist/main.js"]));
  await node(dir, tsc);
  expectWorks(await run(dir, ["dist/main.js"]));
  rmSync(join(dir, "src"), { recursive: true });
  expect(await run(dir, ["dist/main.js"])).toEqual({
    code: "contract",
    message: expect.stringContaining("lacuna build"),
  });
});

test("CommonJS with JSDoc, no tsconfig, and nowhere to write a cache", async () => {
  const dir = project(["js"]);
  const { sent, ...outcome } = await run(dir, ["js/main.cjs"], { LACUNA_CACHE: join(dir, "package.json/cache") });
  expect(outcome).toEqual({ results: [{ kind: "bug", priority: 2 }] });
  for (const text of ["What went wrong.", "at most 5, got 9", "Triage the message."]) expect(sent).toContain(text);
  expect(sent).not.toContain("SECRET");
});

test("a minified bundle runs alone after lacuna build, and says when its contracts are missing or stale", async () => {
  const [dir, elsewhere] = [project(), tempDir()];
  const app = join(elsewhere, "app.mjs");
  await bundle(dir, app);
  expect(await run(elsewhere, [app])).toEqual({ code: "contract", message: expect.stringContaining("lacuna build") });
  const report = await run(dir, [lacuna, "build", "--json"]);
  expect(report.agents).toContainEqual({ name: "Support", file: "src/support.ts", methods: ["triage", "find"] });
  await bundle(dir, app);
  edit(join(dir, "src/types.ts"), "@maximum 5", "@maximum 9");
  cpSync(app, join(dir, "app.mjs"));
  expect(await run(dir, ["app.mjs"])).toEqual({
    code: "contract",
    message: expect.stringMatching(/stale: src\/types\.ts/),
  });
  rmSync(join(dir, "src"), { recursive: true });
  expectWorks(await run(elsewhere, [app]));
});

test("a bundle reaches a provider and a collector, though their libraries are CommonJS", async () => {
  const [dir, elsewhere, provider] = [project(["tsconfig.json"]), tempDir(), await serve([{ code: "finish(7)" }])];
  const paths: unknown[] = [];
  const collector = createServer((request, response) => {
    paths.push(request.url);
    request.resume().on("end", () => response.end());
  }).listen(0, "127.0.0.1");
  await once(collector, "listening");
  onTestFinished(() => void collector.close().closeAllConnections());
  mkdirSync(join(dir, "src"));
  const agent = "class A extends Agent {\n/** Count. */\ngo(): Promise<number> { return this.act(); } }";
  writeFileSync(
    join(dir, "src/main.ts"),
    `import { Agent } from "lacuna";\n${agent}\nconsole.log(await new A().go());`,
  );
  await node(dir, [lacuna, "build"]);
  await bundle(dir, join(elsewhere, "app.mjs"));
  const endpoint = `http://127.0.0.1:${collector.address().port}`;
  expect(await run(elsewhere, ["app.mjs"], { ...provider.env, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint })).toBe(7);
  expect(paths).toContain("/v1/traces");
});

test("a packaged agent with no sources can be subclassed, and bundled", async () => {
  const [library, dir] = [project(), project()];
  const installed = join(dir, "node_modules/support");
  rmSync(join(library, "src/main.ts"));
  edit(join(library, "src/support.ts"), "@/types.ts", "./types.ts");
  await node(library, [...tsc, "--declaration"]);
  await node(library, [lacuna, "build"]);
  cpSync(join(library, "dist"), join(installed, "dist"), { recursive: true });
  writeFileSync(join(installed, "package.json"), '{ "type": "module", "exports": "./dist/support.js" }');
  for (const name of ["support.ts", "types.ts"]) rmSync(join(dir, "src", name));
  edit(join(dir, "src/main.ts"), "./support.ts", "support");
  expectWorks(await run(dir, [tsx, "src/main.ts"]));
  await node(dir, [lacuna, "build"]);
  await bundle(dir, join(dir, "app.mjs"), { external: ["lacuna"] });
  for (const part of ["src", "node_modules/support"]) rmSync(join(dir, part), { recursive: true });
  expectWorks(await run(dir, ["app.mjs"]));
});

test("lacuna build writes nothing when a call cannot be checked", async () => {
  const dir = project();
  edit(join(dir, "src/support.ts"), "): Promise<Ticket> {", ") {");
  const stderr = expect.stringMatching(/src\/support\.ts:\d+: Support\.triage does not say/);
  await expect(node(dir, [lacuna, "build"])).rejects.toMatchObject({ code: 1, stderr });
  expect(existsSync(join(dir, "lacuna.contracts.json"))).toBe(false);
});
