/** Finds the source of compiled JavaScript, without the compiler, which a cached start must not load. */
import { existsSync, readdirSync } from "node:fs";
import { SourceMap } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ancestors, readText } from "./files.ts";
import type { Position } from "./shape.ts";
import { type Place, toPath } from "./site.ts";

export const isTypeScript = (file: string): boolean => /\.([cm]?ts|tsx)$/.test(file);

export function offsetOf(text: string, [line, column]: Position): number {
  let offset = 0;
  for (let row = 1; row < line; row++) offset = text.indexOf("\n", offset) + 1;
  return offset + column - 1;
}

/** Follows the file's source map, which Node does only when asked to. */
export function throughSourceMap({ file, at }: Place, text: string): Place | undefined {
  const url = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(text.slice(text.lastIndexOf("//# sourceMappingURL=")))?.[1];
  if (!url) return undefined;
  try {
    const inline = url.startsWith("data:");
    const path = inline ? file : resolve(dirname(file), decodeURI(url));
    const payload = JSON.parse(
      inline ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString() : (readText(path) ?? ""),
    );
    const entry = new SourceMap(payload).findEntry(at[0] - 1, at[1] - 1);
    if (!("originalSource" in entry)) return undefined;
    const source = resolve(dirname(path), payload.sourceRoot ?? "", toPath(entry.originalSource));
    return { file: source, at: [entry.originalLine + 1, entry.originalColumn + 1] };
  } catch {
    return undefined;
  }
}

/** The TypeScript files that `tsc` may have compiled into this one: `dist/a/b.js` comes from `src/a/b.ts` or the like. */
export function likelySources(file: string): string[] {
  const names = (path: string): string[] => [path.replace(/\.([cm]?)jsx?$/, ".$1ts"), path.replace(/\.jsx?$/, ".tsx")];
  const found = names(file);
  for (const folder of ancestors(dirname(file))) {
    if (folder.endsWith(`${sep}node_modules`)) break;
    const steps = relative(folder, file).split(sep);
    for (const root of rootsIn(folder)) {
      for (let from = 1; from < steps.length; from++) found.push(...names(join(root, ...steps.slice(from))));
    }
  }
  return [...new Set(found)].filter((path) => isTypeScript(path) && existsSync(path));
}

/** The folders that the configurations in this one may compile from. */
function rootsIn(folder: string): string[] {
  if (!["tsconfig.json", "package.json"].some((name) => existsSync(join(folder, name)))) return [];
  const configs = readdirSync(folder).filter((name) => /^tsconfig.*\.json$/.test(name));
  const named = configs.flatMap((name) => [
    ...(readText(join(folder, name)) ?? "").matchAll(/"(?:rootDir|include)"\s*:[\s[]*"([^"*]*)/g),
  ]);
  return [...named.map((match) => match[1] ?? ""), "src", ""].map((root) => resolve(folder, root));
}

/**
 * Whether JavaScript is some tool's output. It must not be read as source: its `private` members would show.
 * `baseText` is the text of `Agent`, which only a bundle holds.
 */
export function isCompiled(file: string, text: string, baseText?: string): boolean {
  if (baseText && text.includes(baseText)) return true;
  if (/\/\*\*[\s\S]*?@(returns?|type|typedef|param)\s*\{/.test(text)) return false;
  const hasTypes = existsSync(file.replace(/\.([cm]?)jsx?$/, ".d.$1ts"));
  const inOutput = /[\\/](dist|build|out)[\\/]/.test(file.slice(projectOf(file).length));
  return (
    hasTypes ||
    inOutput ||
    /\/\/# sourceMappingURL=|"__esModule"|^export \{\};$|^\/\/ \S+\.[cm]?tsx?$|.{1000}/m.test(text)
  );
}

function projectOf(file: string): string {
  return ancestors(dirname(file)).find((folder) => existsSync(join(folder, "package.json"))) ?? dirname(dirname(file));
}
