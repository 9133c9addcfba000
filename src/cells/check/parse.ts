import { type Options, Parser, type Program } from "acorn";
import { withinSeconds } from "../timeout.ts";

const options: Options = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowImportExportEverywhere: true,
};

let typeScript: Promise<typeof Parser> | undefined;

/** The cell's syntax with its casts and annotations, which the executor strips. Plain JavaScript takes a faster way. */
export async function parse(code: string): Promise<Program> {
  try {
    // Type arguments before a call would parse as comparisons.
    if (!/[^=]>\s*[(`]/.test(code)) return Parser.parse(code, options);
  } catch {
    // It may be TypeScript.
  }
  typeScript ??= import("@sveltejs/acorn-typescript").then(({ tsPlugin }) => Parser.extend(tsPlugin()));
  const parser = await typeScript;
  // It backtracks, so that a short cell can take it very long.
  return withinSeconds(2, "Parsing the code", () => parser.parse(code, { ...options, locations: true }));
}
