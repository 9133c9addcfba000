import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test, vi } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import register from "../commands/memory.ts";

async function lacuna(...args: string[]): Promise<string> {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const error = vi.spyOn(console, "error").mockImplementation(() => {});
  try {
    const program = new Command().exitOverride();
    register(program);
    await program.parseAsync(["memory", ...args], { from: "user" });
    return log.mock.calls.join("\n");
  } finally {
    log.mockRestore();
    error.mockRestore();
  }
}

const json = async (...args: string[]) => JSON.parse(await lacuna(...args, "--json"));

async function imported(content: string | Buffer): Promise<[file: string, folder: string]> {
  const folder = tempDir();
  writeFileSync(join(folder, "in.jsonl"), content);
  await lacuna("import", join(folder, "m.db"), join(folder, "in.jsonl"));
  return [join(folder, "m.db"), folder];
}

const lines = [
  '{"text":"Tea at the café","owner":"ana"}',
  '{"text":"Tea at the café.","owner":"ana"}',
  '{"text":"Bo\\u001b[2J sails","owner":"bo"}',
];

test("a file is listed, searched, shown, reflected on, restored, copied and erased from", {
  timeout: 60_000,
}, async () => {
  const [file, folder] = await imported(lines.join("\n"));
  expect(await lacuna("list", file)).toMatch(/^m\w+ {2}\d{4}-\d\d-\d\d {2}bo {3}info {2}Bo\\u001b\[2J sails\n/);
  expect(await json("list", file, "--owner", "bo")).toHaveLength(1);
  expect(await lacuna("search", file, "cafe", "tea?", "--explain")).toMatch(/= words \d\.\d\d/);
  expect(await json("reflect", file)).toMatchObject([
    { owner: "ana", merged: 1 },
    { owner: "bo", reviewed: 1 },
  ]);
  const { id } = (await json("list", file, "--archived")).at(-1);
  expect(await lacuna("show", file, id)).toMatch(/archived +merged[\s\S]*supersedes this: Tea at the café\./);
  await lacuna("restore", file, id);
  await lacuna("backup", file, join(folder, "copy.db"));
  await lacuna("forget", file, id);
  await expect(lacuna("show", file, id)).rejects.toThrow(/has no record/);
  expect(await json("export", join(folder, "copy.db"), join(folder, "out.jsonl"))).toEqual({ exported: 3 });
  expect(await json("import", file, join(folder, "out.jsonl"))).toMatchObject({ added: 1, present: 2 });
  await expect(lacuna("export", file, file)).rejects.toThrow(/exists already/);
});

test.each([
  ["a BOM, CRLF and blank lines", `\ufeff${lines.join("\r\n\r\n")}\r\n`],
  ["UTF-16", Buffer.from(`\ufeff${lines.join("\r\n")}`, "utf16le")],
  ["one JSON list", `[\n${lines.join(",\n")}\n]`],
])("import reads a file with %s", async (_, content) => {
  const [file] = await imported(content);
  expect((await json("list", file)).map(({ text }: any) => text).reverse()).toEqual(
    lines.map((line) => JSON.parse(line).text),
  );
});

test("a broken line is named, and a mistyped path makes no file", async () => {
  await expect(imported(`${lines[0]}\n\n{"text":`)).rejects.toThrow(/line 3, is not valid JSON/);
  const path = join(tempDir(), "absent.db");
  await expect(lacuna("reflect", path)).rejects.toThrow(/no memory file/);
  expect(existsSync(path)).toBe(false);
});
