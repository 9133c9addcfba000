import { isUtf8 } from "node:buffer";

/** Control sequences (colours, cursor moves), commands to the terminal (titles, links) and choices of character set. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
const terminalCodes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][\dA-Z]|[78=>Mc])/g;

export const withoutColours = (text: string): string => text.replace(terminalCodes, "");

/** A command's output as a model should read it. `isCut` is for output that may end inside a character. */
export function shownOutput(bytes: Buffer, isCut: boolean): string {
  const text = withoutColours(bytes.toString());
  const isText = (isCut ? [0, 1, 2, 3] : [0]).some((cut) => isUtf8(bytes.subarray(0, bytes.length - cut)));
  if (isText) return text;
  return `${text}\n[This output is not UTF-8, so it is garbled here. Do not copy from it: pipe it through iconv.]\n`;
}
