import fc from "fast-check";
import { expect, test } from "vitest";
import { table } from "./table.ts";

test("wide characters line up", () => {
  expect(table([["名前", "a"], false, ["abc", 1], ["e\u0301", "b"]])).toBe("名前  a\nabc   1\ne\u0301     b");
});

test("whatever the cells hold, a row is one line with no control character", () => {
  const cell = fc.string({ unit: fc.constantFrom(..."a 語\n\r\t\u001b\u009b\u0007\u202e\u2028[") });
  const isInert = (rows: string[][]) => {
    const lines = table(rows).split("\n");
    return lines.length === rows.length && !/[\p{Cc}\u202e\u2028]/u.test(lines.join(""));
  };
  fc.assert(fc.property(fc.array(fc.array(cell), { minLength: 1 }), isInert), { seed: 1 });
});
