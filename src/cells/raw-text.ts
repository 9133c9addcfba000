// Here-documents: text in a cell that needs no escaping. They become string literals before the cell is parsed.
import { tokenizer } from "acorn";
import { CellSyntaxError } from "./explain.ts";

const marker = /^<<(['"]?)([A-Za-z_]\w*)\1/;
/** After these a value must begin, so `<<` cannot be a shift, and no valid program changes its meaning. */
const beforeValue = /^([([,=:?]|=>|\+=?|return)$/;

/** The code with a string literal for each here-document. Every other line keeps its number. */
export function withRawText(code: string): string {
  if (!/<<['"]?[A-Za-z_]/.test(code)) return code;
  let source = code;
  /** The last line that a here-document took. A second one opened on the same line starts after it. */
  let taken = -1;
  for (let found = firstMarker(source); found; found = firstMarker(source)) {
    const { at, text, word } = found;
    const lines = source.split("\n");
    const before = source.slice(0, at).split("\n");
    const line = before.length - 1;
    const first = Math.max(line, taken) + 1;
    const closer = new RegExp(`^\\s*${word}(?=\\s*$|\\s*[,;)\\]}]|\\.\\w+\\()`);
    const closers = lines.flatMap((each, index) => (index >= first && closer.test(each) ? index : []));
    const last = closers.find((index) => lines[index]?.startsWith(word)) ?? closers[0];
    if (last === undefined) {
      throw new CellSyntaxError({ message: `${text} needs a last line of ${word}`, loc: { line: line + 1 } });
    }
    const body = lines.slice(first, last).map((each) => `${each}\n`);
    const literal = JSON.stringify(body.join("")).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    const head = before.at(-1) ?? "";
    lines[line] = head + literal + lines[line]?.slice(head.length + text.length);
    lines[last] = lines[last]?.replace(closer, "") ?? "";
    source = lines.fill("", first, last).join("\n");
    taken = last;
  }
  return source;
}

/** Found by tokens, so that a shell's own here-document inside a string is left alone. */
function firstMarker(source: string): { at: number; text: string; word: string } | undefined {
  let previous = "";
  try {
    for (const { start, end, type } of tokenizer(source, { ecmaVersion: "latest" })) {
      const token = type.label === "template" ? "" : source.slice(start, end);
      const [text, , word] = (token === "<<" && beforeValue.test(previous) && marker.exec(source.slice(start))) || [];
      if (text && word) return { at: start, text, word };
      previous = token;
    }
  } catch {
    // The parser reports it better.
  }
  return undefined;
}
