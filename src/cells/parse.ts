import { tsPlugin } from "@sveltejs/acorn-typescript";
import { type Options, Parser, type Program } from "acorn";
import { CellSyntaxError } from "./explain.ts";
import { withRawText } from "./raw-text.ts";
import { withinSeconds } from "./timeout.ts";

/** Code and its syntax tree. */
export interface Parsed {
  source: string;
  program: Program;
}

const options: Options = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
  allowHashBang: false,
  preserveParens: true,
  ranges: true,
};

const TypeScriptParser = Parser.extend(tsPlugin());

/** A cell is checked and then run, and both use this tree. */
let latest: { code: string; parsed: Parsed } | undefined;

/** Parses a cell, with its types. Throws `CellSyntaxError`. */
export function parse(code: string): Parsed {
  if (latest?.code === code) return latest.parsed;
  // TypeScript's parser backtracks, so that a short cell can take it very long.
  const seconds = 2 + Math.floor(code.length / 50_000);
  const source = withRawText(code);
  const parsed = asJavaScript(source) ?? withinSeconds(seconds, "Parsing the code", () => parseCell(source));
  latest = { code, parsed };
  return latest.parsed;
}

/** Most cells have no types, and timing a parser costs more than parsing them. JavaScript would misread `f<T>(x)`. */
function asJavaScript(source: string): Parsed | undefined {
  if (source.length > 5000 || /^\s*\{|(?<!=)>\s*[(`/]/.test(source)) return undefined;
  try {
    return { source, program: Parser.parse(source, { ...options, locations: true }) };
  } catch {
    return undefined;
  }
}

function parseCell(code: string): Parsed {
  try {
    // As in a console, `{ a: 1 }` is an object.
    if (code.trimStart().startsWith("{") && code.trimEnd().endsWith("}")) return parseTypeScript(`(${code})`);
  } catch {
    // It is a block after all.
  }
  try {
    return parseTypeScript(code);
  } catch (error) {
    throw new CellSyntaxError(error);
  }
}

function parseTypeScript(source: string): Parsed {
  return { source, program: TypeScriptParser.parse(source, { ...options, locations: true }) };
}

/** For code that has no types: what a cell gives to `eval`, and a cell once its types are erased. */
export function parseJavaScript(source: string): Parsed {
  return { source, program: Parser.parse(source, options) };
}
