import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { type Format, openDatabase } from "./sqlite.ts";

const v1: Format = { name: "notebook", applicationId: 7, migrations: ["CREATE TABLE notes (value)"] };
const then = (...scripts: string[]): Format => ({ ...v1, migrations: [...v1.migrations, ...scripts] });
const v2 = then("ALTER TABLE notes ADD extra DEFAULT 'new'");

function open(path = join(tempDir(), "a.db"), format = v1, readOnly = false) {
  const database = openDatabase(path, format, { readOnly });
  onTestFinished(() => database.close());
  return database;
}

function written(format = v1) {
  const path = join(tempDir(), "a.db");
  const database = open(path, format);
  database.run("INSERT INTO notes (value) VALUES (?)", "kept");
  database.close();
  return path;
}

function expectRefused(path: string, format: Format, message: RegExp) {
  const before = [readFileSync(path).toString("hex"), readdirSync(dirname(path))];
  expect(() => openDatabase(path, format)).toThrow(message);
  expect([readFileSync(path).toString("hex"), readdirSync(dirname(path))]).toEqual(before);
}

test("a lone parameter of any type comes back the same, in a folder with an odd name", () => {
  const database = open(join(tempDir(), "it's 100% #1?", "é.db"));
  for (const value of ["é😀", "", 1.5, 2 ** 50, null, new Uint8Array([0, 255]), new Uint8Array()]) {
    expect(database.get("SELECT ? AS value", value)).toEqual({ value });
  }
  expect(database.get("SELECT typeof(?) AS type", 3)).toEqual({ type: "integer" });
  expect(database.get("PRAGMA journal_mode")).toEqual({ journal_mode: "wal" });
});

test("a parameter that would abort the process or be cut short is an error", () => {
  const database = open();
  for (const value of [true, undefined, {}, "a\0b"]) {
    expect(() => database.run("INSERT INTO notes VALUES (?)", value as any)).toThrow(/parameter|NUL/);
  }
});

test("a failed transaction leaves nothing, and passes its own error on", () => {
  const database = open();
  const failure = new Error("mine");
  const work = () => {
    database.transaction(() => database.run("INSERT INTO notes VALUES (1)"));
    throw failure;
  };
  expect(() => database.transaction(work)).toThrow(failure);
  expect(database.all("SELECT * FROM notes")).toEqual([]);
});

test("a table made outside a migration fails rather than vanishing", () => {
  expect(() => open().run("CREATE TABLE stray (a)")).toThrow();
});

test("full-text search, triggers and cascades work", () => {
  const format = then(`CREATE VIRTUAL TABLE words USING fts5(text);
    CREATE TRIGGER indexed AFTER INSERT ON notes BEGIN INSERT INTO words VALUES (new.value); END;
    CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (a REFERENCES a ON DELETE CASCADE);
    INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)`);
  const database = open(written(format), format);
  expect(database.all("SELECT text FROM words WHERE words MATCH ?", "kept")).toEqual([{ text: "kept" }]);
  expect(database.run("DELETE FROM a")).toBe(1);
  database.run("VACUUM");
  expect(database.all("SELECT * FROM b")).toEqual([]);
});

test("an older file is migrated once, with its rows", () => {
  const path = written();
  open(path, v2).close();
  expect(open(path, v2).all("SELECT * FROM notes")).toEqual([{ value: "kept", extra: "new" }]);
});

test("a migration that fails halfway changes nothing", () => {
  expectRefused(written(), then("DELETE FROM notes", "nonsense"), /syntax error/);
});

test("a newer, foreign or cut-off file is refused and left as it was", () => {
  expectRefused(written(v2), v1, /format 2, which is newer/);
  expectRefused(written(), { ...v1, applicationId: 8 }, /not a Lacuna notebook/);
  const path = written();
  writeFileSync(path, readFileSync(path).subarray(0, 5000).fill(7, 100));
  expectRefused(path, v1, /corrupt/);
  for (const text of ["name,age\n".repeat(200), "x", "{}\n"]) {
    writeFileSync(path, text);
    expectRefused(path, v1, /not a Lacuna notebook/);
  }
});

test("the log that a killed newer version left is not folded into its file", () => {
  const [live, path] = [written(v2), join(tempDir(), "copy.db")];
  open(live, v2).run("INSERT INTO notes (value) VALUES (1)");
  const files = ["", "-wal"];
  for (const end of files) copyFileSync(live + end, path + end);
  expect(() => openDatabase(path, v1)).toThrow(/newer/);
  for (const end of files) expect(readFileSync(path + end).equals(readFileSync(live + end))).toBe(true);
});

test("a read-only open neither makes nor writes a file", () => {
  const missing = join(tempDir(), "missing.db");
  expect(() => open(missing, v1, true)).toThrow(/does not exist/);
  expect(existsSync(missing)).toBe(false);
  const database = open(written(), v1, true);
  expect(() => database.run("DELETE FROM notes")).toThrow(/readonly/);
  expect(database.all("SELECT * FROM notes")).toEqual([{ value: "kept" }]);
});

test("a full file is left as it was, and is usable once there is room", () => {
  const path = written();
  const before = readFileSync(path);
  const full = open(path);
  const insert = (database = full) =>
    database.transaction(() => database.run("INSERT INTO notes VALUES (?)", "x".repeat(50_000)));
  full.get("PRAGMA max_page_count = 4");
  expect(insert).toThrow(expect.objectContaining({ code: "limit", message: expect.stringMatching(/disk space/) }));
  open(path).get("PRAGMA wal_checkpoint(TRUNCATE)");
  expect(readFileSync(path).equals(before)).toBe(true);
  full.get("PRAGMA max_page_count = 1000");
  expect(insert()).toBe(1);
});
