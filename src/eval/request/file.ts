import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { formatOf, isRecord, parseJson, parseYaml, readText } from "../data/records.ts";
import type { ImportFile } from "../types.ts";
import { isModule } from "./imports.ts";
import { agentTarget } from "./parts.ts";
import type { RunRequest } from "./request.ts";

/** A larger file is one of cases, and is not parsed twice to find that out. */
const maxBytes = 4 * 2 ** 20;

/** The request in a YAML, JSON or TypeScript file, with paths taken from its folder. Undefined if it holds none. */
export async function readRequest(path: string, importFile: ImportFile): Promise<RunRequest | undefined> {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile() || stat.size > maxBytes) return undefined;
  const value = isModule(path) ? (await importFile(path)).default : await parsed(path);
  return isRecord(value) && "benchmark" in value
    ? withAbsolutePaths(unquoted(value) as RunRequest, dirname(path))
    : undefined;
}

const numbers = /^(limit|seed|repeats|concurrency|threshold|(limits|budget)\.\w+|settings\.(temperature|\w+Tokens))$/;

/** Where a request takes a number, one in quotes is that number. */
function unquoted(value: unknown, path = ""): unknown {
  if (typeof value === "string") return numbers.test(path) && /^\d+(\.\d+)?$/.test(value) ? Number(value) : value;
  if (!isRecord(value) || !/^(|limits|budget|settings)$/.test(path)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, one]) => [name, unquoted(one, path ? `${path}.${name}` : name)]),
  );
}

async function parsed(path: string): Promise<unknown> {
  const format = formatOf(path);
  if (format !== "yaml" && format !== "json") return undefined;
  const text = await readText(path);
  if (!/\bbenchmark["']?\s*:/.test(text) || /^\s*\{.*\}[ \t]*\n\s*\{/.test(text)) return undefined;
  return format === "yaml" ? parseYaml(text, path) : parseJson(text, path);
}

/** The same request, with every path in it absolute. */
export function withAbsolutePaths<R extends Partial<RunRequest>>(request: R, folder: string): R {
  const always = (value: unknown): unknown => (typeof value === "string" && value ? resolve(folder, value) : value);
  // A bare word may be a built-in name, even if a folder has that name too.
  const ifFile = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(ifFile);
    if (isRecord(value) && "benchmark" in value) return withAbsolutePaths(value, folder);
    if (typeof value !== "string" || !/[./\\]/.test(value)) return value;
    const file = agentTarget(value)?.file ?? value;
    return existsSync(resolve(folder, file)) ? resolve(folder, file) + value.slice(file.length) : value;
  };
  const each = (value: unknown, rule = ifFile): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).map(([name, one]) => [name, rule(one)])) : value;
  // To a benchmark, a lone point is a decimal mark.
  const benchmarkOptions = (value: unknown): unknown => each(value, (one) => (one === "." ? one : ifFile(one)));
  const rules: Record<string, (value: unknown) => unknown> = {
    ...{ data: always, out: always, benchmarkOptions, harnessOptions: each },
    ...{ benchmark: ifFile, harness: ifFile, environment: ifFile, analyzers: ifFile },
  };
  return Object.fromEntries(
    Object.entries(request).map(([name, value]) => [name, Object.hasOwn(rules, name) ? rules[name]?.(value) : value]),
  ) as R;
}
