import { resolve } from "node:path";
import { type Database, type Format, openDatabase } from "../log/sqlite.ts";
import { reviveLost } from "./duplicates.ts";

/**
 * `changes` holds the latest change of each record, so that a process can bring its indexes up to date.
 * `words` holds each record's search terms; changing how they are made needs a migration.
 */
const version1 = `
CREATE TABLE records (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  owner TEXT NOT NULL,
  shared INTEGER NOT NULL,
  kind TEXT NOT NULL,
  importance REAL NOT NULL,
  created TEXT NOT NULL,
  updated TEXT NOT NULL,
  used TEXT,
  uses INTEGER NOT NULL,
  archived TEXT,
  reviewed INTEGER NOT NULL DEFAULT 0,
  distilled INTEGER NOT NULL DEFAULT 0,
  version INTEGER NOT NULL DEFAULT 1,
  length INTEGER NOT NULL,
  hash TEXT NOT NULL,
  tags TEXT NOT NULL,
  source TEXT,
  ref TEXT,
  text TEXT NOT NULL
);
CREATE INDEX records_by_text ON records (owner, hash);
CREATE INDEX records_to_review ON records (owner, reviewed) WHERE archived IS NULL;
CREATE INDEX records_shared ON records (shared) WHERE shared = 1;
CREATE TABLE history (
  record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
  at TEXT NOT NULL,
  source TEXT,
  private INTEGER NOT NULL,
  text TEXT NOT NULL
);
CREATE INDEX history_by_record ON history (record);
CREATE TABLE links (
  origin INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
  target INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
  relation TEXT NOT NULL,
  PRIMARY KEY (origin, target, relation)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
CREATE VIRTUAL TABLE words USING fts5 (terms, tokenize = "ascii tokenchars '+#:'", columnsize = 0);
CREATE VIRTUAL TABLE word_places USING fts5vocab (words, instance);
INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
CREATE TABLE embedders (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL,
  dimensions INTEGER NOT NULL,
  baseline REAL NOT NULL,
  UNIQUE (name, dimensions)
);
CREATE TABLE vectors (
  record INTEGER NOT NULL REFERENCES records ON DELETE CASCADE,
  embedder INTEGER NOT NULL REFERENCES embedders,
  data BLOB NOT NULL,
  PRIMARY KEY (record, embedder)
);
CREATE TABLE changes (revision INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL UNIQUE);
CREATE TRIGGER record_added AFTER INSERT ON records
  BEGIN REPLACE INTO changes (record) VALUES (new.seq); END;
CREATE TRIGGER record_changed AFTER UPDATE OF shared, importance, updated, archived, version ON records
  BEGIN REPLACE INTO changes (record) VALUES (new.seq); END;
CREATE TRIGGER record_erased AFTER DELETE ON records
  BEGIN REPLACE INTO changes (record) VALUES (old.seq); DELETE FROM words WHERE rowid = old.seq; END;
`;

export const format: Format = { name: "memory file", applicationId: 0x4c61634d, migrations: [version1] };

/** A memory file as one owner sees it. It opens when it is needed, also after `close`. */
export class MemoryFile {
  readonly path: string;
  /** Null sees every owner's records, and owns none. */
  readonly owner: string | null;
  readonly #readOnly: boolean;
  #db: Database | undefined;

  constructor(path: string, owner: string | null, { readOnly = false } = {}) {
    this.path = resolve(path);
    this.owner = owner;
    this.#readOnly = readOnly;
  }

  get db(): Database {
    this.#db ??= this.#open();
    return this.#db;
  }

  /** The SQL condition that the owner may read a row of `records`. It takes the owner as its one parameter. */
  visible(table = "records"): string {
    return this.owner === null ? "? IS NULL" : `(${table}.owner = ? OR ${table}.shared = 1)`;
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
  }

  #open(): Database {
    const db = openDatabase(this.path, format, { readOnly: this.#readOnly });
    try {
      if (!this.#readOnly) reviveLost(db);
      return db;
    } catch (error) {
      db.close();
      throw error;
    }
  }
}
