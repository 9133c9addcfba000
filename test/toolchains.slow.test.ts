import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scriptOf } from "../src/values/realm.ts";
import { serve } from "./support/eval.ts";
import { tempDir } from "./support/temp.ts";
import { bin, packedProject, quietEnv, run, toolchains } from "./support/toolchains.ts";

const fixtures = fileURLToPath(new URL("fixtures/toolchains", import.meta.url));

const exercised = {
  predicted: [{ kind: "bug", priority: 2 }, [3], 2024, true],
  told: ["support agent", "night shift", "Count the words", "at most 5, got 9"],
  cells: [2.5, 2.5],
  restored: [7, 0, '"refunded 5"'],
  quotesTheLine: true,
  shell: "a\nb\n30000\n",
  input: "é",
  fromProvider: 7,
  error: "limit",
};

async function project(parts: string[], files: Record<string, string | object> = {}) {
  const { dir, lacuna } = await packedProject();
  for (const part of parts) cpSync(join(fixtures, part), dir, { recursive: true });
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
  const { env } = await serve(Array(5).fill({ code: "finish(7)" }));
  return { dir, lacuna, env };
}

const edit = (path: string, from: string, to: string) =>
  writeFileSync(path, readFileSync(path, "utf8").replace(from, to));

const printed = async (...args: Parameters<typeof run>) => JSON.parse((await run(...args)).stdout);

/** Starts a server on the port in `PORT`, and gives a way to get its pages. */
async function started(cwd: string, args: string[], env = {}) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const variables = { ...quietEnv, ...env, PORT: String(port), HOSTNAME: "127.0.0.1" };
  const server = spawn(process.execPath, args, { cwd, env: variables, detached: true, stdio: "ignore" });
  onTestFinished(() => void process.kill(-server.pid, "SIGKILL"));
  const get = async (path: string) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  return (path: string) => vi.waitFor(() => get(path), { timeout: 120_000, interval: 200 });
}

describe.skipIf(!toolchains)("Next.js", () => {
  // The root is set only because these tests keep Next.js in a folder above.
  const app = (more = {}) => {
    const config = { serverExternalPackages: ["lacuna"], turbopack: { root: toolchains }, ...more };
    return project(["shared", "next"], {
      "next.config.mjs": `export default ${JSON.stringify(config)}`,
      "tsconfig.json": {
        compilerOptions: { target: "es2022", strict: true, module: "esnext", moduleResolution: "bundler" },
      },
    });
  };

  test.each(["--turbopack", "--webpack"])("next dev %s: each edit takes effect", async (bundler) => {
    const { dir, env } = await app();
    const get = await started(dir, [bin("next"), "dev", bundler, "-H", "127.0.0.1"], env);
    expect(await get("/prompt")).toContain("You are on the night shift.");
    const edits = [
      ["night.ts", "the night shift", "the late shift"],
      // It moves the call in a file whose code is the same.
      ["support.ts", "Triage the message.", "\n\n\n\n\n\n\n\nSort the post."],
      ["types.ts", '"refund"', '"praise"'],
      ["support.ts", "predict({ message })", 'predict({ message, shop: "Kettles" })', "Kettles"],
      ["support.ts", "Sort the post.", "Read the post."],
      ["support.ts", "You are a support agent.", "You are a clerk."],
    ];
    for (const [file, from, to, shown = to.trim().replaceAll('"', "")] of edits) {
      edit(join(dir, file), from, to);
      // Next.js takes a moment to notice new code, and until then the old must go on working.
      const sent = await vi.waitUntil(
        async () => {
          const page = await get("/prompt");
          return (page.includes(shown) || !page.startsWith("[")) && page;
        },
        { timeout: 120_000, interval: 200 },
      );
      expect(sent).toMatch(/^\[/);
    }
  });

  test("standalone output runs with no sources and no compiler", async () => {
    const { dir, lacuna, env } = await app({ output: "standalone" });
    await run(dir, [lacuna, "build"]);
    const { stdout, stderr } = await run(dir, [bin("next"), "build"]);
    expect(stdout + stderr).not.toMatch(/warning/i);
    const elsewhere = tempDir();
    cpSync(join(dir, ".next/standalone"), elsewhere, { recursive: true, verbatimSymlinks: true });
    rmSync(dir, { recursive: true });
    const shipped = readdirSync(elsewhere, { recursive: true, encoding: "utf8" });
    expect(shipped.filter((path) => /(support|night)\.ts$|@typescript/.test(path))).toEqual([]);
    const get = await started(elsewhere, [join(relative(toolchains, dir), "server.js")], env);
    expect(JSON.parse(await get("/all"))).toEqual(exercised);
  });
});

describe.skipIf(!toolchains)("Bun", () => {
  const main = 'import { exercise } from "./exercise";\nconsole.log(JSON.stringify(await exercise()));';

  test("runs the source", async () => {
    const { dir, env } = await project(["shared"], { "main.ts": main });
    expect(await printed(dir, [bin("bun"), "main.ts"], env)).toEqual(exercised);
  });

  test("runs its own bundle alone", async () => {
    const { dir, lacuna, env } = await project(["shared"], { "main.ts": main });
    const elsewhere = tempDir();
    // A bundle exports nothing, so a saved class must be on a field.
    edit(join(dir, "support.ts"), "seen =", "private Sale = Sale; seen =");
    await run(dir, [lacuna, "build", "--out", elsewhere]);
    await run(dir, [bin("bun"), "build", "main.ts", "--target=bun", "--minify", "--outdir", elsewhere]);
    rmSync(dir, { recursive: true });
    expect(await printed(elsewhere, [bin("bun"), "--no-install", "main.js"], env)).toEqual(exercised);
  });
});

describe.skipIf(!toolchains)("CommonJS", () => {
  const compilerOptions = { module: "commonjs", target: "es2021", strict: true, skipLibCheck: true, outDir: "dist" };

  test("NestJS, compiled by TypeScript 5 with module: commonjs, and type-checked with node16 too", async () => {
    const nest = { ...compilerOptions, experimentalDecorators: true, emitDecoratorMetadata: true };
    const { dir, env } = await project(["shared", "nest"], {
      "tsconfig.json": { compilerOptions: { ...nest, types: ["node"] } },
    });
    await run(dir, [bin("tsc"), "--module", "node16", "--noEmit"]);
    await run(dir, [bin("tsc")]);
    expect(await printed(dir, [process.execPath, "dist/main.js"], env)).toEqual({
      total: 42,
      isOneCopy: true,
      ...exercised,
    });
  });

  test("Jest with no configuration", async () => {
    const { dir } = await project(["jest"]);
    expect(await printed(dir, [bin("jest"), "--json", "--no-cache"])).toMatchObject({
      success: true,
      numPassedTests: 2,
    });
  });

  test("Jest with ts-jest", async () => {
    const { dir, env } = await project(["shared"], {
      "package.json": { jest: { preset: "ts-jest" } },
      "tsconfig.json": { compilerOptions: { ...compilerOptions, types: ["node", "jest"], isolatedModules: true } },
      "all.test.ts": `import { exercise } from "./exercise";
        test("all", async () => expect(await exercise()).toStrictEqual(${JSON.stringify(exercised)}), 200_000);`,
    });
    expect(await printed(dir, [bin("jest"), "--json", "--no-cache"], env)).toMatchObject({
      success: true,
      numPassedTests: 1,
    });
  });
});

test("each module that an entry point can load keeps to what the loader for Jest understands", () => {
  const dist = fileURLToPath(new URL("../dist/", import.meta.url));
  const files = readdirSync(dist, { recursive: true, encoding: "utf8" });
  for (const file of files.filter((name) => name.endsWith(".js") && !/^(cli|viewer)\b/.test(name))) {
    const source = readFileSync(dist + file, "utf8");
    expect(/^export (let|var)\b/m.test(source), file).toBe(false);
    expect(() => new Script(scriptOf(source)), file).not.toThrow();
  }
});

test.skipIf(!toolchains)("Cloudflare Workers: a worker starts, and making an agent is unsupported", async () => {
  const { dir } = await project(["shared"], {
    "worker.ts": `import { LacunaError } from "lacuna";
      import { Night } from "./night";
      export default { test() { try { new Night(); } catch (error) { console.log(error instanceof LacunaError, error.code, error.message); } } };`,
    "config.capnp": `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (services = [(name = "main", worker = (
        modules = [(name = "worker", esModule = embed "worker.js")], compatibilityDate = "2026-01-01"))]);`,
  });
  // These are the conditions that Wrangler gives esbuild.
  const conditions = ["workerd", "worker", "browser"];
  await build({
    absWorkingDir: dir,
    entryPoints: ["worker.ts"],
    outfile: "worker.js",
    bundle: true,
    format: "esm",
    conditions,
  });
  const { stdout, stderr } = await run(dir, [bin("workerd"), "test", "config.capnp"]);
  expect(stdout + stderr).toMatch(/true unsupported Lacuna cannot run on Cloudflare Workers.* Node or Bun/);
});
