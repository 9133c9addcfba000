import { types } from "node:util";
import { isBun } from "../values/bun.ts";
import type { MembersOf } from "../values/declared.ts";
import { preview } from "../values/preview.ts";
import { clip } from "../values/text.ts";
import { untransformed } from "./hooks.ts";

/** A cell's code, and the file name it has in stack traces. */
export interface Source {
  file: string;
  code: string;
}

export class CellSyntaxError extends SyntaxError {
  readonly line: number | undefined;

  constructor(error: unknown) {
    const { message, loc } = error as { message: string; loc?: { line: number } };
    super(message.replace(/ \(\d+:\d+\)$/, ""));
    this.line = loc?.line;
  }
}

let count = 0;

export function sourceOf(code: string): Source {
  return { file: `lacuna-cell-${++count}`, code };
}

function isError(value: unknown): value is Error {
  return types.isNativeError(value) || (!types.isProxy(value) && value instanceof DOMException);
}

function stackOf(error: unknown): string {
  try {
    return isError(error) ? String(error.stack).slice(-10_000) : "";
  } catch {
    return "";
  }
}

/** The frames of an error's stack that are in cells, innermost first. */
function cellFrames(error: unknown): { file: string; line: number }[] {
  const frames = stackOf(error).matchAll(/^ +at .*?(lacuna-cell-\d+):(\d+):\d+\)?$/gm);
  // Bun counts the line of a compiled function's parameters too.
  return Array.from(frames, ([, file = "", line]) => ({ file, line: Number(line) - (isBun ? 1 : 0) }));
}

export function isMadeInCell(error: unknown): boolean {
  return /^ +at .*$/m.exec(stackOf(error))?.[0].includes("lacuna-cell-") ?? false;
}

export function headline(error: unknown, membersOf?: MembersOf): string {
  const brief = (value: unknown): string =>
    isError(value)
      ? `${value.name}: ${untransformed(clip(String(value.message), 4000))}`
      : preview(value, { membersOf });
  try {
    if (!isError(error)) return `Thrown: ${brief(error)}`;
    return error.cause === undefined ? brief(error) : `${brief(error)}\nCaused by ${brief(error.cause)}`;
  } catch {
    return "Thrown: an error that cannot be read";
  }
}

function quote({ code }: Source, line: number, where = ""): string {
  const text = code.split(/\r\n|[\r\n\u2028\u2029]/)[line - 1] ?? "";
  return `\n  at line ${line}${where}: ${clip(text.trim(), 240).replaceAll("\n", " ")}`;
}

/** The lines of the model's own code that led to an error. `line` stands in when its stack names none of `own`. */
export function trace(error: unknown, own: Source, sources: ReadonlyMap<string, Source>, line?: number): string {
  const frames = cellFrames(error);
  const lines = frames.flatMap((frame) => {
    const source = sources.get(frame.file);
    return source ? [quote(source, frame.line, source === own ? "" : " of an earlier cell")] : [];
  });
  const shown = [...new Set(lines)].slice(0, 4);
  if (line && !frames.some(({ file }) => file === own.file)) shown.push(quote(own, line));
  return shown.join("");
}

/** QuickJS does not say what was not a function, so this names what the first line that `trace` quotes calls. */
export function withCallee(explanation: string): string {
  const line = /^TypeError: not a function\n {2}at line [^:]*: (.*)/.exec(explanation)?.[1];
  const calls = line?.match(/(?<![\w$]|function\s)\.?[\w$]+(\??\.[\w$]+)*(?=\()/g) ?? [];
  const callees = [...new Set(calls)].filter(
    (name) => !/^(if|for|while|switch|catch|function|async|await)$/.test(name),
  );
  if (callees.length === 0) return explanation;
  const subject = callees.length > 1 ? `One of ${callees.join(", ")}` : callees[0];
  return explanation.replace("not a function", () => `${subject} is not a function`);
}
