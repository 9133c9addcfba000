import { currentCall, defaultLimits } from "../../agent/extend.ts";
import { LacunaError } from "../../values/errors.ts";
import { head } from "../../values/text.ts";

const lineChars = 2000;

export function shortened(line: string, chars: number): string {
  return line.length > chars ? `${head(line, chars)}… [a line of ${line.length} characters]` : line;
}

/** Numbered lines, as many as fit, and where to go on. */
export function page(path: string, text: string, from: number, to: number): string {
  if (!Number.isInteger(from) || !(to >= from)) {
    throw new LacunaError("invalid", `Give the first and last line as numbers: read("${path}", 10, 80).`);
  }
  if (text === "") return `[${path} is empty]`;
  const lines = text.replace(/\n$/, "").split("\n");
  if (from > lines.length) throw new LacunaError("invalid", `${path} has only ${lines.length} lines.`);
  const last = Math.min(to, lines.length);
  // A page fits in a cell's output, which would otherwise lose its middle.
  const pageChars = (currentCall()?.limits ?? defaultLimits).outputChars - 500;
  let shown = "";
  let next = Math.max(from, 1);
  for (; next <= last; next++) {
    const line = `${next}\t${shortened(lines[next - 1] ?? "", lineChars)}\n`;
    if (shown && shown.length + line.length > pageChars) break;
    shown += line;
  }
  return next > lines.length ? shown : `${shown}[${lines.length} lines in all; the next is ${next}]`;
}
