// The host transforms code for the child, which so starts without a parser. The code is not trusted, and is never run here.
import { CellSyntaxError, headline, sourceOf, trace } from "../explain.ts";
import { withinSeconds } from "../timeout.ts";
import { transformCell, transformEval } from "../transform.ts";

/** A syntax tree takes about a hundred times the memory of its text. */
const evalChars = 100_000;

/** Rejects with what the model is told. */
export async function prepareCell(code: string): Promise<string> {
  try {
    return transformCell(code);
  } catch (error) {
    const line = error instanceof CellSyntaxError ? error.line : undefined;
    throw new Error(headline(error) + trace(error, sourceOf(code), new Map(), line));
  }
}

export function prepareEval(code: string): string {
  if (code.length > evalChars) throw new RangeError(`eval and Function take ${evalChars} characters at most.`);
  return withinSeconds(2, "Parsing the code", () => transformEval(code));
}
