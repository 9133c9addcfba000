import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { fileOf } from "../../../test/support/eval.ts";
import { readRecords } from "./records.ts";

// XlsxWriter wrote cases.xlsx. openpyxl wrote sheets.xlsx, which counts its days from 1904.
const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

async function read(path: string, sheet?: string) {
  const records: any[] = [];
  for await (const [record] of readRecords(path, { required: ["input", "expected"], sheet })) records.push(record);
  return records;
}

test("a workbook's cells are read as they were typed, from the sheet with the headings and under its title", async () => {
  const records = await read(fixture("cases.xlsx"));
  expect(Object.fromEntries(records.map(({ input, expected }) => [input, expected]))).toEqual({
    ...{ sum: "0.3", percent: "7%", date: "2024-02-29", moment: "2024-02-29 13:05", time: "09:30:15", code: "007" },
    ...{ money: "1234.5", flag: "TRUE", lines: "a\n<b> & _x0041_ ", quoted: "007", formula: "42", rich: "北京" },
  });
  expect(records.slice(0, 3).map(({ Group }) => Group)).toEqual(["merged", "merged", ""]);
  expect(await read(fixture("sheets.xlsx"), "Mac")).toEqual([{ input: "date", expected: "2024-02-29" }]);
});

test.each([
  [undefined, /several sheets. Choose one of "Mac", "Unsaved"/],
  ["Cases", /has no sheet "Cases"/],
  ["Unsaved", /sheet "Unsaved", row 2: the cell under "expected" is a formula with no saved value/],
])("the sheet %s is refused", async (sheet, message) => {
  await expect(read(fixture("sheets.xlsx"), sheet)).rejects.toThrow(message);
});

test("a file that is cut short, or no workbook, is refused", async () => {
  for (const content of [readFileSync(fixture("cases.xlsx")).subarray(0, 2000), "input,expected", ""]) {
    await expect(read(fileOf("a.xlsx", content))).rejects.toThrow(/a.xlsx could not be read as a workbook/);
  }
});
