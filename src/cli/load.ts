import { readFileSync, realpathSync, statSync } from "node:fs";
import { register } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Agent } from "../index.ts";
import { cacheFolder } from "../values/cache.ts";
import { UsageError } from "./usage.ts";

type Exports = Record<string, unknown>;

let lastImport: Promise<unknown> | undefined;

/** Imports a user's module, TypeScript or JavaScript. */
export async function importFile(path: string): Promise<Exports> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`There is no file ${path}.`);
  // Run from source, the command has a TypeScript loader already.
  if (import.meta.url.endsWith(".ts")) return import(pathToFileURL(resolve(path)).href);
  if (!lastImport) register("./same-copy.js", import.meta.url);
  // Unlike Node, jiti would look for the file's imports beside a link to it.
  const file = realpathSync(path);
  // One at a time, since jiti would run a module twice if two imports reached it at once.
  const imported = Promise.allSettled([lastImport]).then(() => compileAndImport(file));
  lastImport = imported;
  return imported;
}

async function compileAndImport(file: string): Promise<Exports> {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(file, {
    virtualModules: ownEntries(),
    tsconfigPaths: true,
    jsx: { runtime: "automatic" },
    interopDefault: false,
    fsCache: join(cacheFolder(), "compiled"),
  });
  return jiti.import(file);
}

/**
 * `lacuna`, `lacuna/tools` and the rest, each loaded when it is asked for. The agent and the command must share one copy
 * of them, and an alias would lose to the `paths` of a tsconfig.json.
 */
function ownEntries(): Record<string, Promise<Exports>> {
  const { exports } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const names = Object.keys(exports).flatMap((entry) => (entry.endsWith(".json") ? [] : `lacuna${entry.slice(1)}`));
  return Object.defineProperties({}, Object.fromEntries(names.map((name) => [name, { get: () => import(name) }])));
}

/** Gives a function that makes a fresh agent from a file's exported class or factory function. */
export async function loadAgent(file: string, exportName: string): Promise<() => Promise<Agent>> {
  const module = await importFile(file);
  const functions = Object.keys(module).filter((name) => typeof module[name] === "function");
  const made =
    module[exportName] ??
    Object.values(module).find((value) => typeof value === "function" && value.name === exportName);
  if (typeof made !== "function") {
    throw new UsageError(
      `${file} exports no class or function named ${exportName}. It exports: ${functions.join(", ") || "none"}.`,
    );
  }
  return async () => {
    const isClass = made.prototype instanceof Agent || /^class\b/.test(String(made));
    const agent: unknown = isClass ? Reflect.construct(made, []) : await made();
    if (agent instanceof Agent) return agent;
    throw new UsageError(`${exportName} in ${file} must extend Agent, or be a function that returns an agent.`);
  };
}
