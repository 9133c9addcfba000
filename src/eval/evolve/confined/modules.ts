// Turns a program's files into plain modules, which a confined process can load with no compiler.
import { readFileSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, relative, resolve, sep } from "node:path";
import { transform } from "sucrase";
import { decodeText } from "../../../values/decode.ts";

/** It also matches in comments and strings, where it rarely names a file that exists. */
const imports = /\b(from\s*|import\s*\(?\s*)(["'])([^"'\n]+)\2(\s*with\s*\{[^}]*\})?/g;

export const compiledName = (path: string): string => `${path}.mjs`;

/** The file that TypeScript would take for a relative import. */
function fileOf(specifier: string, from: string): string | undefined {
  if (!/^\.\.?(\/|$)/.test(specifier)) return undefined;
  const path = resolve(dirname(from), specifier);
  const stem = path.replace(/\.m?js$/, "");
  const tried = [path, ...[".ts", ".mts", ".js", "/index.ts", "/index.js"].map((ending) => stem + ending)];
  return tried.find((file) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

export function withoutTypes(path: string, source: string): string {
  const text = source.replace(/^\uFEFF/, "");
  if (path.endsWith(".json")) return `export default JSON.parse(${JSON.stringify(text)});`;
  return /\.m?ts$/.test(path) ? transform(text, { transforms: ["typescript"], disableESTransforms: true }).code : text;
}

/** The code, importing the `compiledName` of each file. */
export function linked(path: string, code: string): string {
  return code.replace(imports, (whole, lead: string, quote: string, specifier: string) => {
    const file = fileOf(specifier, path);
    return file
      ? `${lead}${quote}./${compiledName(relative(dirname(path), file)).replaceAll(sep, "/")}${quote}`
      : whole;
  });
}

export interface Program {
  /** The text of each file, by its path. */
  files: Map<string, string>;
  /** What it imports from packages. */
  packages: Set<string>;
}

/** With its byte order mark, which a changed file keeps. */
export function readSource(path: string): string {
  const bytes = readFileSync(path);
  return (bytes.toString("utf8", 0, 3) === "\uFEFF" ? "\uFEFF" : "") + decodeText(bytes, path);
}

/** The entries and all that they import. `prepare` gives the text that is kept and searched for imports. */
export function programOf(entries: string[], prepare = (_path: string, source: string): string => source): Program {
  const program: Program = { files: new Map(), packages: new Set() };
  const paths = new Set(entries);
  for (const path of paths) {
    const text = prepare(path, readSource(path));
    program.files.set(path, text);
    for (const [, , , specifier = ""] of path.endsWith(".json") ? [] : text.matchAll(imports)) {
      const file = fileOf(specifier, path);
      if (file) paths.add(file);
      else if (/^(@[\w.-]+\/)?\w[\w./-]*$/.test(specifier) && !isBuiltin(specifier)) program.packages.add(specifier);
    }
  }
  return program;
}
