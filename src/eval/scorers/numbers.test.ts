import fc from "fast-check";
import { expect, test } from "vitest";
import { finalNumber, finalNumeral } from "./numbers.ts";

const read: [number | undefined, string[]][] = [
  [0.5, ["The answer is 1/2", "½", "\\boxed{\\frac{1}{2}}", "$\\dfrac12$", "It is .5", "0,5", "1 / 2", "5e-1", "2^-1"]],
  [-0.75, ["\\boxed{-\\frac{3}{4}}", "\\frac{-3}{4}", "3/-4", "-3/4"]],
  [1.5, ["1 1/2 cups", "1½", "\\boxed{1\\frac{1}{2}}", "1,5 kg"]],
  [-7, ["The answer is –7", "−7", "It is —7.", "-$7", "$-7", "negative 7", "**-7**", "x=-7", "(-7)"]],
  [1234, ["1 234", "1\u202f234", "1'234", "1,234.", "1{,}234", "1\\,234", "１２３４", "USD1234", "¥1,234", "是1234个"]],
  [1234567.5, ["1.234.567,5", "12,34,567.5", "1 234 567,5", "1,234,567.50"]],
  [3e8, ["3 × 10^8 m/s", "3×10⁸", "\\boxed{3 \\times 10^{8}}", "3x10^8", "3E+8", "300 million", "$0.3 billion"]],
  [25, ["25 cm^2", "25 m²", "25 m2", "25 s^-1", "25%", "25^\\circ", "25kg", "25 k", "- 25", "5^2", "28-3=25", "25!"]],
  [
    12,
    [
      "The answer is 12 (since x = 3).",
      "Answer: 5 + 7 = 12",
      "The answer is 12, not 13",
      "The answer is 12. Then x = 3",
    ],
  ],
  [
    12,
    [
      "1, 2, 12",
      "#### 12\n3 steps",
      "The answer is:\n\n12 apples in 3 bags",
      "\\boxed{12} in 3 steps",
      "GPT-4 says 12",
    ],
  ],
  [undefined, ["none", "2024-01-05", "3:45", "1.2.3", "1,2,3", "3-5", "3 + 4", "1/0", "H2O", "1/2/2024", "2^x"]],
  [undefined, ["\\boxed{\\sqrt{2}}", "√2", "2π", "\\boxed{\\frac{\\pi}{2}}", "π/2", "\\frac{3}{x}", "3 \\boxed{x}"]],
  [undefined, ["The answer is 3 or 4", "The answer is not 12", "The answer is 3 to 5", "\\boxed{2\\sqrt{3}}"]],
];

test("a number is read whole, or not at all", () => {
  const rows = read.flatMap(([value, replies]) => replies.map((reply) => [reply, value] as const));
  expect(rows.map(([reply]) => [reply, finalNumber(reply)])).toEqual(rows);
});

test("the decimal mark decides only what can be read two ways", () => {
  expect(["1,234", "1.234", "1.5", "1,234.5"].map((text) => finalNumeral(text, ","))).toEqual([
    "1.234",
    "1234",
    "1.5",
    "1234.5",
  ]);
});

test("a number is read back as any of these countries writes it", () => {
  const formats = ["en-US", "en-IN", "de-DE", "de-CH", "fr-FR", "sv-SE"].map((name) => new Intl.NumberFormat(name));
  const readsBack = (cents: number, format: Intl.NumberFormat) => {
    const mark = format.format(0.5).includes(",") ? "," : ".";
    expect(Number(finalNumeral(`It comes to ${format.format(cents / 100)}.`, mark))).toBe(cents / 100);
  };
  fc.assert(fc.property(fc.integer(), fc.constantFrom(...formats), readsBack), { seed: 1, numRuns: 300 });
});
