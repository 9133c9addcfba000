import { LacunaError } from "../../values/errors.ts";
import { clip } from "../../values/text.ts";
import type { Hit } from "./search.ts";
import { countLines, type Splice, withLf } from "./text-file.ts";

/** Where `old` is in a file's text: once, unless `all` is set. */
export function matches(path: string, text: string, old: string, all: boolean): Omit<Splice, "text">[] {
  if (old === "") throw new LacunaError("invalid", "The text to replace is empty. To make a file, use write.");
  const found: Omit<Splice, "text">[] = [];
  // Overlapping matches make a single replacement ambiguous too.
  for (let from = text.indexOf(old); from >= 0; from = text.indexOf(old, from + (all ? old.length : 1))) {
    found.push({ from, to: from + old.length });
  }
  if (found.length === 0) throw new LacunaError("invalid", `That text is not in ${path}. ${hint(text, old)}`);
  if (found.length === 1 || all) return found;
  const lines = found.slice(0, 10).map(({ from }) => countLines(text.slice(0, from)));
  throw new LacunaError(
    "invalid",
    `That text is in ${path} ${found.length} times, at lines ${lines.join(", ")}${found.length > 10 ? " and more" : ""}. ` +
      "Include more of what surrounds it, or pass { all: true }.",
  );
}

/** Shows the lines that were probably meant, which saves reading the file again. */
export function hint(text: string, old: string): string {
  const squeeze = (line: string): string => line.replace(/\s+/g, "");
  const wanted = old.trim().split("\n").slice(0, 40).map(squeeze);
  const lines = text.split("\n");
  const squeezed = lines.map(squeeze);
  let best = { start: 0, score: 0 };
  for (let start = 0; start < lines.length; start++) {
    const score = wanted.reduce((sum, line, at) => sum + (squeezed[start + at]?.includes(line) ? line.length : 0), 0);
    if (score > best.score) best = { start, score };
  }
  if (best.score < 4) return "Copy it exactly from the file, without line numbers.";
  const closest = lines.slice(best.start, best.start + wanted.length).join("\n");
  return `The closest is at line ${best.start + 1}:\n${clip(closest, 2000)}`;
}

function outdated({ path, line }: Hit): LacunaError {
  return new LacunaError(
    "conflict",
    `Line ${line} of ${path} is not as the hit shows it: it changed, or the hit was cut short. Find it again, or use replace.`,
  );
}

/** Puts `replacement` in place of a hit's lines, which must still be at `line`. */
export function hitSplice(text: string, hit: Hit, line: number, replacement: string): Splice {
  const old = withLf(hit.text);
  const before = text.split("\n", line - 1);
  const from = before.reduce((sum, { length }) => sum + length + 1, 0);
  const to = from + old.length;
  if (!text.startsWith(old, from) || (text[to] ?? "\n") !== "\n" || from > text.length) throw outdated(hit);
  const takesLineEnd = (replacement === "" || replacement.endsWith("\n")) && to < text.length;
  return { from, to: takesLineEnd ? to + 1 : to, text: replacement };
}

/** Follows hits through our own edits, so that all the hits of one search can be edited in any order. */
export class Positions {
  /** For each file, the edits that moved lines: those after `last` moved `by`. */
  readonly #moves = new Map<string, { line: number; last: number; by: number }[]>();
  readonly #known = new WeakMap<Hit, number>();

  track<T extends Hit>(hits: T[]): T[] {
    for (const hit of hits) this.#known.set(hit, this.#moves.get(hit.path)?.length ?? 0);
    return hits;
  }

  record(path: string, text: string, splices: readonly Splice[]): void {
    const moves = [];
    let [line, offset] = [1, 0];
    for (const { from, to, text: added } of splices) {
      line += countLines(text.slice(offset, from)) - 1;
      offset = from;
      const removed = text.slice(from, to);
      const by = countLines(added) - countLines(removed);
      if (by !== 0) moves.push({ line, last: line + countLines(removed.slice(0, -1)) - 1, by });
    }
    // Last first, so that each is in the line numbers that hold when it applies.
    this.#moves.set(path, [...(this.#moves.get(path) ?? []), ...moves.reverse()]);
  }

  lineOf(hit: Hit): number {
    const moves = this.#moves.get(hit.path)?.slice(this.#known.get(hit) ?? Infinity) ?? [];
    let at = hit.line;
    for (const { line, last, by } of moves) {
      if (at > last) at += by;
      // Another line with the same text may have taken its place.
      else if (at > line || (at === line && by < 0)) throw outdated(hit);
    }
    return at;
  }
}
