// Confined code can read none of this package's files, so each part is bundled into one script. The build replaces this
// module with one that holds the scripts as text, which also carries them into a user's own bundle.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { BuildOptions } from "esbuild";

const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url));

async function bundle(entry: string, options: BuildOptions): Promise<string> {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [pathOf(entry)],
    absWorkingDir: pathOf("."),
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    minifyWhitespace: true,
    ...options,
  });
  return outputFiles?.[0]?.text ?? "";
}

/** The guest as a confined Node process runs it. */
export function processGuest(): Promise<string> {
  return bundle("child/process.ts", { external: ["import-meta-resolve"] });
}

/** The guest as QuickJS runs it, with stand-ins for the few parts of Node that it uses. */
export function quickjsGuest(): Promise<string> {
  const standIn = (name: string): string => pathOf(`quickjs/node/${name}.ts`);
  const modules = ["async_hooks", "timers", "util"].map((name) => [`node:${name}`, standIn(name)]);
  const others = ["vm", "v8", "perf_hooks", "fs", "fs/promises", "path", "url"].map((name) => [
    `node:${name}`,
    standIn("rest"),
  ]);
  return bundle("quickjs/guest.ts", {
    format: "iife",
    platform: "browser",
    alias: Object.fromEntries([...modules, ...others]),
    inject: [standIn("process")],
    // The stand-in for AsyncLocalStorage follows `then`, and cannot see the guest's own `await`.
    supported: { "async-await": false },
  });
}

/** The worker thread that holds QuickJS. */
export function quickjsWorker(): Promise<string> {
  return bundle("quickjs/worker.ts", {});
}

/** QuickJS itself, as WebAssembly in base64. */
export function quickjsEngine(): Promise<string> {
  return readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm"), "base64");
}
