import type { SyntaxNode } from "@lezer/common";
import { LacunaError } from "../../values/errors.ts";
import { languageOf } from "./languages.ts";
import { shortened } from "./page.ts";
import type { Hit } from "./search.ts";

export const unparsed = (where: string): LacunaError =>
  new LacunaError("unsupported", `${where} has no TypeScript, JavaScript, Python, Go or Rust. Use search or read.`);

export interface Definition {
  /** With what holds it, as in `Cart.total`. */
  name: string;
  kind: string;
  hit: Hit;
  lastLine: number;
  /** Where it is in the text. */
  from: number;
  to: number;
}

/** What a file defines, and the lines that use `word` as a name, by syntax alone. */
export async function symbolsOf(
  path: string,
  text: string,
  word?: string,
): Promise<{ definitions: Definition[]; references: Hit[] }> {
  const language = languageOf(path);
  if (!language) throw unparsed(path);
  const lines = text.split("\n");
  const lineAt = lineFinder(lines);
  const source = ({ from, to }: { from: number; to: number }): string => text.slice(from, to);
  const definitions: Definition[] = [];
  const naming = new Set<number>();
  const used = new Set<number>();
  const scopes: { name: string; to: number; isLocal: boolean }[] = [];

  const define = (node: SyntaxNode, kind: string, types: string[]): void => {
    while ((scopes.at(-1)?.to ?? Infinity) <= node.from) scopes.pop();
    const scope = scopes.at(-1);
    const named = types.flatMap((type) => node.getChildren(type));
    const isLocal = scope?.isLocal === true || (kind === "variable" && node.parent?.name === "Block");
    const owner = language.owner?.(node);
    const prefix = [scope?.name, owner && source(owner)].filter(Boolean);
    let whole = node;
    while (whole.parent && language.wrappers.includes(whole.parent.name)) whole = whole.parent;
    const [line, lastLine] = [lineAt(whole.from), lineAt(whole.from + source(whole).trimEnd().length)];
    const names = (language.names?.(node, named, isLocal) ?? named).map((id) => {
      naming.add(id.from);
      return [...prefix, source(id)].join(".");
    });
    for (const name of names) {
      definitions.push({
        name,
        kind,
        lastLine,
        from: whole.from,
        to: whole.from + source(whole).trimEnd().length,
        hit: { path, line, text: lines.slice(line - 1, lastLine).join("\n") },
      });
    }
    if (names[0]) scopes.push({ name: names[0], to: node.to, isLocal: kind === "function" || kind === "method" });
  };

  (await language.parser()).parse(text).iterate({
    enter(cursor) {
      const [kind, ...types] = language.defines[cursor.name] ?? [];
      if (kind) define(cursor.node, kind, types);
      const isWord = cursor.to - cursor.from === word?.length && source(cursor) === word;
      if (isWord && /Name|Identifier|Definition/.test(cursor.name) && !naming.has(cursor.from)) {
        used.add(lineAt(cursor.from));
      }
    },
  });
  const references = [...used].map((line) => ({ path, line, text: shortened(lines[line - 1] ?? "", 500) }));
  return { definitions, references };
}

function lineFinder(lines: readonly string[]): (offset: number) => number {
  let end = 0;
  const ends = lines.map(({ length }) => (end += length + 1));
  return (offset) => {
    let [low, high] = [0, ends.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] ?? 0) > offset) high = middle;
      else low = middle + 1;
    }
    return low + 1;
  };
}
