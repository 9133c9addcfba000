import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { readRecords } from "./records.ts";

async function read(name: string, content: string | Buffer) {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  const records = [];
  for await (const [record] of readRecords(path)) records.push(record);
  return records;
}

const long = `input,expected\r\n${"Столица?,Москва\r\n".repeat(10_000)}`;

test.each([
  ["a.csv", Buffer.from(long)],
  ["a.csv.gz", gzipSync(Buffer.from(`\uFEFF${long}`, "utf16le").swap16())],
])("characters and line ends survive the chunks of a large %s", async (name, content) => {
  expect(await read(name, content)).toEqual(Array(10_000).fill({ input: "Столица?", expected: "Москва" }));
});

test.each([
  ["a Russian code page", Buffer.concat([Buffer.from("input\n"), Buffer.from("cceef1eae2e0", "hex")])],
  ["one bad byte, far in", Buffer.concat([Buffer.from(long), Buffer.from("caf\xe9,1\n", "latin1")])],
  ["half a character at its end", Buffer.from(long.trimEnd()).subarray(0, -1)],
  ["UTF-16 and no BOM", Buffer.from("input\n1\n", "utf16le")],
])("a CSV file with %s is refused", async (_, content) => {
  await expect(read("a.csv", content)).rejects.toThrow(/a\.csv is not UTF-8 text.*"CSV UTF-8"/);
});

test.each([
  ["spaces after its commas", 'вопрос, ответ\n"а, б", "в, г"\n'],
  ["semicolons and no Latin letter", "вопрос;ответ\nа, б;в, г\n"],
  ["its headings twice", 'вопрос,ответ\n\uFEFFвопрос,ответ\n"а, б","в, г"\n'],
])("a CSV file with %s gives the same record", async (_, content) => {
  expect(await read("a.csv", content)).toEqual([{ вопрос: "а, б", ответ: "в, г" }]);
});

test("a cell keeps its leading space where the headings have none", async () => {
  expect(await read("a.csv", "input,expected\n  a, b\n")).toEqual([{ input: "  a", expected: " b" }]);
});

test("a space after every comma is no part of a cell, though the headings have none", async () => {
  expect(await read("a.csv", "id,input\n1, a\n2, b\n")).toMatchObject([{ input: "a" }, { input: "b" }]);
});
