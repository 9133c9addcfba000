import { LacunaError } from "../values/errors.ts";
import type { MemoryFile } from "./file.ts";
import type { Filter, FullRecord, Link, MemoryRecord } from "./types.ts";

export interface Row {
  seq: number;
  id: string;
  owner: string;
  shared: number;
  kind: string;
  importance: number;
  created: string;
  updated: string;
  used: string | null;
  uses: number;
  archived: string | null;
  reviewed: number;
  distilled: number;
  version: number;
  length: number;
  tags: string;
  source: string | null;
  ref: string | null;
  text: string;
}

export function toRecord(row: Row): MemoryRecord {
  return {
    id: row.id,
    text: row.text,
    ...(row.ref !== null && { ref: JSON.parse(row.ref) }),
    kind: row.kind,
    importance: row.importance,
    tags: JSON.parse(row.tags),
    owner: row.owner,
    shared: row.shared === 1,
    ...(row.source !== null && { source: row.source }),
    createdAt: row.created,
    updatedAt: row.updated,
    uses: row.uses,
    ...(row.used !== null && { usedAt: row.used }),
    ...(row.archived !== null && { archived: row.archived }),
  };
}

export function findRow(file: MemoryFile, id: string): Row | undefined {
  return file.db.get<Row>(`SELECT * FROM records WHERE id = ? AND ${file.visible()}`, id, file.owner);
}

export function rowAt(file: MemoryFile, seq: number): Row | undefined {
  return file.db.get<Row>(`SELECT * FROM records WHERE seq = ? AND ${file.visible()}`, seq, file.owner);
}

/** Another owner's private record gets the same answer as one that does not exist. */
export function visibleRow(file: MemoryFile, id: string): Row {
  const row = findRow(file, id);
  if (row) return row;
  throw new LacunaError("invalid", `There is no record ${id}. Search for it to get its id.`);
}

export function ownRow(file: MemoryFile, id: string): Row {
  const row = visibleRow(file, id);
  if (row.owner === file.owner) return row;
  const advice = 'Remember your own, and link it with "contradicts" or "refines".';
  throw new LacunaError("invalid", `Record ${id} belongs to "${row.owner}", who alone can change it. ${advice}`);
}

function matching<T>(file: MemoryFile, columns: string, filter: Filter, limit: number): T[] {
  const sql = `SELECT ${columns} FROM records WHERE ${file.visible()} AND (? OR archived IS NULL)
    AND kind = coalesce(?, kind) AND (? IS NULL OR ? IN (SELECT value FROM json_each(tags))) ORDER BY seq DESC LIMIT ?`;
  const { archived, kind = null, tag = null } = filter;
  return file.db.all<T>(sql, file.owner, archived ? 1 : 0, kind, tag, tag, limit);
}

/** Newest first. */
export function listRecords(file: MemoryFile, filter: Filter): MemoryRecord[] {
  return matching<Row>(file, "*", filter, filter.limit ?? 20).map(toRecord);
}

/** The records of a kind or tag. Undefined when the filter names neither. */
export function narrowed(file: MemoryFile, filter: Filter): Set<number> | undefined {
  if (filter.kind === undefined && filter.tag === undefined) return undefined;
  return new Set(matching<Row>(file, "seq", filter, -1).map(({ seq }) => seq));
}

/** For each of these records that has one, the newest of its owner's later records that contradicts it. */
export function contradictions(file: MemoryFile, seqs: readonly number[]): Map<number, { id: string; text: string }> {
  const sql = `WITH asked (seq) AS (SELECT value FROM json_each(?)), pairs (own, other) AS (
      SELECT origin, target FROM asked CROSS JOIN links ON origin = seq WHERE relation = 'contradicts'
      UNION SELECT target, origin FROM asked CROSS JOIN links ON target = seq WHERE relation = 'contradicts')
    SELECT own AS seq, b.id, b.text FROM pairs CROSS JOIN records a ON a.seq = own CROSS JOIN records b ON b.seq = other
    WHERE a.owner = b.owner AND b.archived IS NULL AND (b.updated, b.seq) > (a.updated, a.seq) AND ${file.visible("b")}
    ORDER BY b.updated, b.seq`;
  const rows = file.db.all<Row>(sql, JSON.stringify(seqs), file.owner);
  return new Map(rows.map(({ seq, id, text }) => [seq, { id, text }]));
}

export function withContradiction<T extends MemoryRecord>(file: MemoryFile, record: T): T {
  const seqs = file.db.all<Row>("SELECT seq FROM records WHERE id = ?", record.id).map(({ seq }) => seq);
  const [contradictedBy] = contradictions(file, seqs).values();
  return contradictedBy ? { ...record, contradictedBy } : record;
}

/** A link shows only to those who may read both its ends, and a text from before it was shared only to its owner. */
export function toFullRecord(file: MemoryFile, row: Row): FullRecord {
  const whole = file.owner === null || file.owner === row.owner;
  const history = file.db.all<{ text: string; source: string | null; at: string }>(
    "SELECT text, source, at FROM history WHERE record = ? AND (? OR NOT private) ORDER BY rowid",
    row.seq,
    whole ? 1 : 0,
  );
  const links = file.db.all<Link>(
    `SELECT a.id AS "from", relation, b.id AS "to" FROM links JOIN records a ON a.seq = origin
    JOIN records b ON b.seq = target WHERE (origin = ? OR target = ?) AND ${file.visible("a")} AND ${file.visible("b")}
    ORDER BY origin, target, relation`,
    ...[row.seq, row.seq, file.owner, file.owner],
  );
  return {
    ...toRecord(row),
    history: history.map(({ text, source, at }) => ({ text, ...(source !== null && { source }), at })),
    links: links.map((link) => ({ ...link })),
  };
}
