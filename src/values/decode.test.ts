import fc from "fast-check";
import { expect, test } from "vitest";
import { decoderFor, decodeText } from "./decode.ts";
import { toMediaPart } from "./media.ts";

const savers = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
];

test("Unicode comes back as it was saved, wherever its chunks end", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "é", "北", "😀", "\uFFFD", "\r\n") });
  fc.assert(
    fc.property(texts, fc.constantFrom(...savers), fc.integer({ min: 2, max: 30 }), (text, save, cut) => {
      const bytes = save(text);
      const decode = decoderFor("a", bytes.subarray(0, cut));
      expect(decode(bytes.subarray(0, cut), { more: true }) + decode(bytes.subarray(cut))).toBe(text);
      expect(decodeText(bytes, "a")).toBe(text);
    }),
    { seed: 1 },
  );
});

test.each([
  ["Windows-1252", "636166e9"],
  ["Windows-1251", "cceef1eae2e0"],
  ["GBK", "b1b1bea9"],
  ["Shift JIS", "938c8b9e"],
  ["UTF-8 with one bad byte", "c3a9ffc3a9"],
  ["UTF-16 LE without a BOM", "61006200"],
  ["UTF-16 BE without a BOM", "00610062"],
  ["UTF-16 that is cut short", "fffe610062"],
  ["UTF-32", "fffe000061000000"],
])("%s is refused by name, with advice", (_, hex) => {
  expect(() => decodeText(Buffer.from(hex, "hex"), "notes.txt")).toThrow(/^notes\.txt is not .*Save it as UTF-8/);
});

test("a file for a model is held to the same rule", async () => {
  const latin = new File([Buffer.from("café", "latin1")], "menu.csv", { type: "text/csv" });
  await expect(toMediaPart(latin)).rejects.toThrow(/^menu\.csv is not UTF-8/);
  expect(await toMediaPart(new Blob([savers[2]("café")]))).toMatchObject({ mediaType: "text/plain" });
});
