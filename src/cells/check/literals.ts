// Text pasted into a literal loses backslashes without a sign: `\w+\.py` is the string "w+.py".
import type { AnyNode } from "acorn";
import { calleeName, children } from "../syntax.ts";
import type { Problem } from "./rules.ts";

const advice = "To keep text as written, put it between <<'END' and a line END in place of the literal";

/** The literals whose value would not be the text that was meant. */
export function lossyLiterals(source: string, program: AnyNode): Problem[] {
  if (!source.includes("\\")) return [];
  const problems: Problem[] = [];
  const report = (start: number, [at, text]: Loss): void =>
    void problems.push({ line: source.slice(0, start + at).split("\n").length, text });
  const visit = (node: AnyNode, call: string, tag?: string): void => {
    if (node.type === "TemplateLiteral" || (node.type === "Literal" && typeof node.value === "string")) {
      const text = withoutExpressions(source, node);
      const isFile = /\.(write|writeFile|writeFileSync|replace|edit|patch)$/.test(call) && /^`.*\n.*\n/s.test(text);
      const loss = tag === undefined ? lossIn(text, isFile) : tag === "String.raw" && call !== "RegExp" && gainIn(text);
      if (loss) report(node.start, loss);
    }
    const inner = /^(Call|New)Expression$/.test(node.type) ? calleeName(node).replace(/^\./, "") : call;
    for (const child of children(node)) {
      const isTagged = node.type === "TaggedTemplateExpression" && child === node.quasi;
      visit(child, inner, isTagged ? source.slice(node.tag.start, node.tag.end) : undefined);
    }
  };
  visit(program, "");
  return problems;
}

type Loss = [at: number, text: string];

function withoutExpressions(source: string, node: AnyNode): string {
  let text = source.slice(node.start, node.end);
  for (const { start, end } of node.type === "TemplateLiteral" ? node.expressions : []) {
    text = text.slice(0, start - node.start) + "_".repeat(end - start) + text.slice(end - node.start);
  }
  return text;
}

/** `isFile` is for lines that go into a file, where even a proper escape was meant for that file's own language. */
function lossIn(text: string, isFile: boolean): Loss | undefined {
  for (const { 0: written, 1: letter = "", index } of text.matchAll(/\\(.)/gsu)) {
    const before = text.slice(Math.max(text.lastIndexOf("\n", index) + 1, index - 500, 1), index);
    const after = text.slice(index + written.length, index + 500).split("\n")[0] ?? "";
    const lost = (what: string): Loss => [index, `${what}. ${advice}, or double each backslash.`];
    if (letter === "\n" || letter === "\r") {
      if (isFile && before.endsWith(" ") && /^\s/.test(text.slice(index + 2)))
        return lost("This literal drops the backslash that ends the line, and the line break");
    } else if (letter === "b") {
      if (/^[\w($[][^\\]*\\b/.test(after) && !/(\w|\\b)$/.test(before))
        return lost("In this literal \\b is a backspace");
    } else if (/[nrt0"']/.test(letter)) {
      if (isFile && isQuoted(before, after, letter))
        return lost(`This literal would not write ${written} as it stands`);
    } else if (!isHarmless(letter, before)) return lost(`This literal turns ${written} into ${letter}`);
  }
  return undefined;
}

/** Escapes that mean something, and those that careful people add where none is needed. */
function isHarmless(letter: string, before: string): boolean {
  if (letter === "/") return !/[(=,]\s*\/[^\s/*][^\s/]*$/.test(before);
  if (letter === "{") return before.endsWith("$");
  if (letter === "}") return /(\\\$\{|\$\\\{)[^}]*$/.test(before);
  return /[\\`$fvxu\d\u2028\u2029]/.test(letter);
}

/** Whether the escape is inside a string of the file's language, which the escape's value would break. */
function isQuoted(before: string, after: string, letter: string): boolean {
  const closed = /(?<![\w\\])[rbf]?(["'])(?:\\.|(?!\1)[^\\])*\1/g;
  const quote = /(?:[(=,:+[]|return)\s*[rbf]?(["'])/.exec(before.replace(closed, "_"))?.[1];
  return quote !== undefined && after.includes(quote) && (letter === quote || /[nr0]/.test(letter));
}

function gainIn(text: string): Loss | undefined {
  const found = /\\`|\\\$\{/.exec(text.slice(0, -1));
  return found ? [found.index, `String.raw keeps the backslash of ${found[0]}. ${advice}.`] : undefined;
}
