import fc from "fast-check";
import { expect, test } from "vitest";
import { lossyLiterals } from "./check/literals.ts";
import { parse } from "./parse.ts";

const resultOf = (code: string) => new Function(parse(code).source)();
const losses = (code: string) => lossyLiterals(parse(code).source, parse(code).program);

test("a here-document holds any text exactly, and later lines keep their numbers", () => {
  const piece = fc.constantFrom("\\", "\\n", "`", "${a}", '"', "'", "\n", "<<'EOF'", "$&", "/*", "\u2028", "é", " END");
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = `${pieces.join("")}\n`;
      const code = `const text = <<'END'\n${text}END\nreturn text`;
      expect(resultOf(code)).toBe(text);
      expect(parse(code).program.body.at(-1)?.loc?.start.line).toBe(code.split("\n").length);
    }),
  );
});

test.each([
  ["return [<<'A'\n\\d\nA\n, <<B\n\\w\nB]", ["\\d\n", "\\w\n"]],
  ["return [<<'A', <<\"A\"];\none\nA\ntwo\nA", ["one\n", "two\n"]],
  ["if (true) {\n  return String(<<'A'\n  x\n  A);\n}", "  x\n"],
  ["return <<'A'\nx\nA.trim()", "x"],
  ["const EOF = 2; return 1 <<EOF\n", 4],
  ["return `cat <<'EOF'\nx\nEOF\n${1}=<<A`", "cat <<'EOF'\nx\nEOF\n1=<<A"],
])("%j", (code, value) => expect(resultOf(code)).toEqual(value));

test("a here-document with no end is a syntax error at its line", () => {
  expect(() => parse("1;\nf(<<'END'\nx\n)")).toThrow(
    expect.objectContaining({ line: 2, message: "<<'END' needs a last line of END" }),
  );
});

const pasted = (text: string) => `this.files.write("a", \`first\n${text}\n\`)`;

test.each([
  ['f(`r"\\w+\\.py"`)', "\\w into w"],
  ['new RegExp("\\d+")', "\\d into d"],
  ["f(`${a} | grep 'a\\|b'`)", "\\| into |"],
  ["f(`s.split(/a\\/b/)`)", "\\/ into /"],
  ["f('\\bword\\b')", "backspace"],
  ["f(String.raw`a = \\`b\\``)", "keeps the backslash"],
  [pasted('print("a\\n")'), "would not write \\n"],
  [pasted('say("a \\"b\\" c")'), 'would not write \\"'],
  [pasted("RUN a \\\n  && b"), "ends the line"],
])("%j is refused", (code, reason) =>
  expect(losses(code)).toEqual([{ line: expect.any(Number), text: expect.stringContaining(reason) }]),
);

test.each([
  'f("a\\nb\\t\\\\d \\u00e9 \\x1b[0m \\0", \'it\\\'s \\"so\\"\', /\\d+\\./)',
  "f(`\\`\\${a\\}\\` $\\{b} \\$HOME ${c.replace(/\\s/g, '')}`, '<\\/script>', 'https:\\/\\/a\\/b', 'wait\\b\\b')",
  "f(String.raw`\\w+\\.py`, sql`\\d`, new RegExp(String.raw`\\${`))",
  "this.shell.run(`printf 'a\\n' \\\n  | wc\necho \"a\\n\"\n`)",
  'this.files.write("a", `print("a")\\nprint("b")\\n`)',
  pasted('print("a")\\nprint("b\\\\n", ${JSON.stringify("\\n")})'),
  "f(<<'END'\n\\w \\`\nEND\n)",
])("%j runs", (code) => expect(losses(code)).toEqual([]));
