import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { MemoryFile } from "./file.ts";
import { newPath, open, texts } from "./fixtures/setup.ts";
import { backUp, exportLines, importLines } from "./transfer.ts";

function fileAt(path: string, owner: string | null = null, readOnly = false): MemoryFile {
  const file = new MemoryFile(path, owner, { readOnly });
  onTestFinished(() => file.close());
  return file;
}

const placed = (values: unknown[]) => values.map((value, at): [unknown, string] => [value, `line ${at + 1}`]);
const fixture = readFileSync(new URL("../../test/formats/fixtures/v1/memory.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");
const exported = placed(fixture.map((line) => JSON.parse(line)));

test("an export of format 1 comes back the same, and importing it again adds nothing", () => {
  const file = fileAt(newPath());
  expect(importLines(file, exported)).toMatchObject({ added: 6, droppedLinks: 0, ignored: [] });
  expect([...exportLines(file)]).toEqual(fixture);
  expect(importLines(file, exported)).toMatchObject({ added: 0, present: 6 });
});

test("an import changes no record: an older text is skipped, and another under a taken id gets a new one", async () => {
  const path = newPath();
  const memory = open({ path });
  const { id } = await memory.remember("one");
  await memory.update(id, "two");
  const lines = placed([
    { id, text: "one" },
    { id, text: "three", colour: "red" },
    { id: 7, Text: "four", tags: null, created_at: "2024-02-29" },
  ]);
  expect(importLines(fileAt(path), lines)).toMatchObject({ added: 2, present: 1, ignored: ["colour"] });
  expect(importLines(fileAt(path), lines)).toMatchObject({ added: 0 });
  expect(texts(await memory.list())).toEqual(["four", "three", "two"]);
});

test.each(["file", "export"])("what an old %s had archived for age or likeness comes back", async (from) => {
  const path = newPath();
  const lines = [
    { id: "a", text: "Peanut allergy", archived: "faded" },
    { id: "b", text: "The limit is 10 MB", archived: "merged" },
    { id: "c", text: "The limit is 10 Mb.", archived: "merged" },
    { id: "d", text: "Lives in Porto", archived: "superseded" },
    { id: "e", text: "Likes chess", archived: "on request" },
    {
      text: "The limit is 20 Mb",
      history: [{ text: "The limit is 10 Mb", at: "2025-01-01" }],
      links: ["b", "c"].map((to) => ({ to, relation: "supersedes" })),
    },
  ];
  const file = fileAt(path);
  importLines(file, placed(lines.map((line) => (from === "file" ? { ...line, archived: undefined } : line))));
  for (const { id, archived } of from === "file" ? lines.slice(0, -1) : []) {
    file.db.run("UPDATE records SET archived = ? WHERE id = ?", archived!, id!);
  }
  const memory = open({ path });
  await memory.reflect();
  expect(texts(await memory.list())).toEqual(["The limit is 20 Mb", "The limit is 10 MB", "Peanut allergy"]);
  expect(texts(await memory.recall("peanut"))).toEqual(["Peanut allergy"]);
});

test.each([
  [{ text: "x", createdAt: "01/02/2024" }, /line 2: createdAt must be a date/],
  [{ text: "x", createdAt: "2025-02-29" }, /line 2: createdAt must be a date/],
  [{ text: "x".repeat(40_000) }, /line 2: the text has 40000 characters/],
  [{ text: "x", links: [{ to: "a" }] }, /line 2: links\[0\].relation must be/],
  [{ text: "x", format: 2 }, /Upgrade Lacuna/],
  [null, /line 2: text must be a string, and is missing/],
])("a bad line is named, and nothing is imported: %#", (line, message) => {
  const file = fileAt(newPath());
  expect(() => importLines(file, placed([{ text: "fine" }, line]))).toThrow(message);
  expect([...exportLines(file)]).toEqual([]);
});

test("a backup of a file in use is a memory file, and overwrites nothing", async () => {
  const [path, copy] = [newPath(), newPath()];
  await open({ path }).remember("Keep this");
  backUp(fileAt(path, null, true), copy);
  expect(() => backUp(fileAt(path), copy)).toThrow(/exists already/);
  expect(texts(await open({ path: copy }).recall("keep"))).toEqual(["Keep this"]);
  expect(fileAt(copy).db.get("PRAGMA journal_mode")?.journal_mode).toBe("wal");
});
