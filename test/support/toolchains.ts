import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { onTestFinished, vi } from "vitest";
import { withLock } from "../../src/values/lock.ts";

/** Where .ci/setup/toolchains.sh has installed test/toolchains/package.json. */
export const toolchains = process.env.LACUNA_TEST_TOOLCHAINS ?? "";

export const bin = (name: string) => join(toolchains, "node_modules/.bin", name);

// What npm and Vitest set would tie a project to this one, or tell Next.js that it is under test.
const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST|NODE_ENV$|LACUNA_CACHE$)/.test(name));
export const quietEnv = { ...Object.fromEntries(inherited), NEXT_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1" };

export async function run(cwd: string, command: string[], env = {}) {
  const [program, ...args] = command;
  try {
    return await promisify(execFile)(program, args, { cwd, env: { ...quietEnv, ...env } });
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Packs the package and installs it, once for each build however many test files ask. */
async function install() {
  const folder = mkdtempSync(join(tmpdir(), "lacuna-pack-"));
  try {
    const root = fileURLToPath(new URL("../..", import.meta.url));
    const packed = await run(root, ["npm", "pack", "--ignore-scripts", "--json", "--pack-destination", folder]);
    const tarball = join(folder, JSON.parse(packed.stdout)[0].filename);
    const dir = join(
      toolchains,
      "projects",
      createHash("sha256").update(readFileSync(tarball)).digest("hex").slice(0, 12),
    );
    mkdirSync(dir, { recursive: true });
    await withLock(dir, async () => {
      if (existsSync(join(dir, "installed"))) return;
      writeFileSync(join(dir, "package.json"), "{}");
      // Most projects have their own, older TypeScript, so the package's lies beneath it.
      const flags = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"];
      await run(dir, ["npm", "install", ...flags, tarball, "typescript@5"]);
      writeFileSync(join(dir, "installed"), "");
    });
    return dir;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

let installed: Promise<string> | undefined;

/**
 * An empty project that finds the packed package and the toolchains above it, as a workspace's member does. Next.js
 * needs `turbopack.root` to be `toolchains`. It is removed when the test ends.
 */
export async function packedProject() {
  installed ??= install();
  const dir = mkdtempSync(join(await installed, "app-"));
  onTestFinished(() => vi.waitFor(() => rmSync(dir, { recursive: true, force: true }), { timeout: 20_000 }));
  writeFileSync(join(dir, "package.json"), "{}");
  return { dir, lacuna: join(await installed, "node_modules/.bin/lacuna") };
}
