// Finding the final answer in a reply.
import { parsed } from "../../trace/loose.ts";

/** What stands in the braces that open at `start`, if they close. */
function braced(text: string, start: number): string | undefined {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === "\\") at++;
    else if (text[at] === "{") depth++;
    else if (text[at] === "}" && --depth === 0) return text.slice(start + 1, at);
  }
  return undefined;
}

export function lastBoxed(text: string): string | undefined {
  const box = [...text.matchAll(/\\(?:boxed|fbox)\s*(?:(?=\{)|(?<= )([^\s$]+))/g)].at(-1);
  return box && (box[1] ?? braced(text, box.index + box[0].length))?.trim();
}

/** The line that follows the last "answer is" or "answer:", or a reply of one line, less bold marks and a full stop. */
export function statedAnswer(text: string): string | undefined {
  const mark = [...text.matchAll(/\banswer\**(?: is\b\**:?|:)(?:\*\*(?=\s))?/gi)].at(-1);
  const [line = "", ...rest] = text
    .slice(mark ? mark.index + mark[0].length : 0)
    .trim()
    .split("\n");
  if (!mark && rest.length > 0) return undefined;
  const bare = line.trim().replace(/^\*\*|\*\*(?=\.?$)/g, "");
  return bare.replace(/\.$/, "").trim() || undefined;
}

export function finalAnswer(text: string): string | undefined {
  return lastBoxed(text) ?? statedAnswer(text);
}

/** How many bracketed spans, from the end, are tried as JSON. */
const maxTries = 500;

/** The reply as JSON, else the last object or list in it, that `read` makes something of. */
export function lastJson<T>(text: string, read: (value: unknown) => T | undefined): T | undefined {
  const spans: [number, number][] = [];
  const open: number[] = [];
  for (const { 0: sign, index } of text.matchAll(/"(?:[^"\\\n]|\\.){0,2000}"|[[\]{}]/g)) {
    if (sign === "[" || sign === "{") open.push(index);
    else if (sign.length === 1 && open.length > 0) spans.push([open.pop() ?? 0, index + 1]);
  }
  for (const span of [[0, text.length], ...spans.slice(-maxTries).reverse()]) {
    const found = read(parsed(text.slice(...span)));
    if (found !== undefined) return found;
  }
  return undefined;
}

/** A pass or a fail, with what was expected and found. */
export function compared(passed: boolean, gold: unknown, found: unknown): { score: number; explanation: string } {
  const shown = found === undefined ? "no answer" : String(found).slice(0, 300);
  return { score: Number(passed), explanation: `Expected ${gold}, found ${shown}.` };
}
