import { statSync } from "node:fs";
import { register } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Agent } from "../index.ts";
import { UsageError } from "./usage.ts";

// Run from source, the command has a TypeScript loader already.
let hooked = import.meta.url.endsWith(".ts");

/** Imports a user's module, TypeScript or JavaScript. */
export async function importFile(path: string): Promise<Record<string, unknown>> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new UsageError(`There is no file ${path}.`);
  if (!hooked) {
    hooked = true;
    process.setSourceMapsEnabled(true);
    register("./hooks.js", import.meta.url);
  }
  return import(pathToFileURL(resolve(path)).href);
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
