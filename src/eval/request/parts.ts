import { realpathSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { LacunaError, messageOf } from "../../values/errors.ts";
import type { Benchmark } from "../benchmark.ts";
import { checksum } from "../data/checksum.ts";
import { isRecord } from "../data/records.ts";
import { environmentKinds } from "../environments.ts";
import type { Harness } from "../harness.ts";
import { builtIn, builtInNames } from "../registry.ts";
import type { EnvironmentKind, ImportFile } from "../types.ts";
import { refusal } from "./check.ts";
import { importsOf, isModule } from "./imports.ts";
import type { HarnessChoice, RunRequest } from "./request.ts";

export interface Named<T> {
  name: string;
  part: T;
  /** The module that it came from. */
  file?: string | undefined;
}

/** Loads what this process can: TypeScript only under a loader or Node's type stripping. */
export const plainImport: ImportFile = (path) => import(/* @vite-ignore */ pathToFileURL(resolve(path)).href);

export function agentTarget(text: string): { file: string; name: string; method: string } | undefined {
  const [, file, name, method] = /^(.+)[:#]([\w$]+)\.([\w$]+)$/.exec(text) ?? [];
  return file && name && method && isModule(file) ? { file, name, method } : undefined;
}

/** Node loads a module once, so an edited one would run as it was, under its new checksum. */
const loaded = new Map<string, string>();

export async function moduleAt(path: string, importFile: ImportFile): Promise<Record<string, unknown>> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal(`There is no file ${path}.`);
  for (const file of [realpathSync(path), ...(await importsOf(path))]) {
    const sum = await checksum(file);
    if (sum !== (loaded.get(file) ?? sum)) {
      throw new LacunaError("conflict", `${file} has changed since this process loaded it. Start the process again.`);
    }
    loaded.set(file, sum);
  }
  try {
    return await importFile(path);
  } catch (cause) {
    throw new LacunaError("invalid", `${path} could not be loaded: ${messageOf(cause)}`, { cause });
  }
}

/** A part that is not built in. `shape` gives the type of each member that it must have. */
async function ownPart<T>(
  choice: string | object,
  kind: string,
  { shape, known, importFile }: { shape: Record<string, string>; known: readonly string[]; importFile: ImportFile },
): Promise<Named<T>> {
  const file = typeof choice === "string" ? choice : undefined;
  if (file !== undefined && !isModule(file)) {
    throw refusal(`There is no ${kind} or file named "${file}". Built in: ${known.join(", ")}.`);
  }
  const part = file === undefined ? choice : (await moduleAt(file, importFile)).default;
  const missing = Object.entries(shape).find(([name, type]) => !isRecord(part) || typeof part[name] !== type);
  if (missing) {
    const what = file === undefined ? `The ${kind} object` : `The default export of ${file}`;
    const hint = kind === "harness" && file ? ` For an agent, write ${basename(file)}:Class.method.` : "";
    throw refusal(`${what} is no ${kind}: it lacks the ${missing[1]} "${missing[0]}".${hint}`);
  }
  return { name: file === undefined ? "custom" : basename(file), part: part as T, file };
}

/** `data` is set when the choice is itself the data, of the `cases` or `harbor` benchmark. */
export async function benchmarkOf(
  choice: RunRequest["benchmark"],
  importFile: ImportFile,
): Promise<Named<Benchmark> & { data?: string }> {
  if (typeof choice === "string" && !isModule(choice)) {
    const part = await builtIn("benchmarks", choice);
    if (part) return { name: choice, part };
    const stat = statSync(choice, { throwIfNoEntry: false });
    const name = stat?.isDirectory() ? "harbor" : "cases";
    const loader = stat && (await builtIn("benchmarks", name));
    if (loader) return { name, part: loader, data: resolve(choice) };
  }
  const shape = { load: "function", prepare: "function", score: "function" };
  return ownPart(choice, "benchmark", { shape, known: builtInNames("benchmarks"), importFile });
}

export async function harnessOf(choice: HarnessChoice, importFile: ImportFile): Promise<Named<Harness>> {
  if (typeof choice === "string") {
    const part = await builtIn("harnesses", choice);
    if (part) return { name: choice, part };
    const target = agentTarget(choice);
    if (target) {
      const { methodHarness } = await import("../harnesses/shared/method.ts");
      const harness = methodHarness(await moduleAt(target.file, importFile), target);
      return { name: `${target.name}.${target.method}`, part: harness, file: target.file };
    }
  }
  const shape = { run: "function", supports: "object" };
  return ownPart(choice, "harness", { shape, known: builtInNames("harnesses"), importFile });
}

export async function environmentOf(
  choice: string | EnvironmentKind,
  importFile: ImportFile,
): Promise<Named<EnvironmentKind>> {
  const builtInKind = Object.entries(environmentKinds).find(([name]) => name === choice);
  if (builtInKind) return { name: builtInKind[0], part: builtInKind[1] };
  const shape = { create: "function", confined: "boolean" };
  return ownPart(choice, "environment", { shape, known: Object.keys(environmentKinds), importFile });
}
