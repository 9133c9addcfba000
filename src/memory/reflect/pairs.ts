// What reflection does with two records. Only a true duplicate is archived: a model's verdict may be wrong, so it links.
import { saySame } from "../duplicates.ts";
import type { MemoryFile } from "../file.ts";
import { type Row, rowAt, toRecord } from "../read.ts";
import type { Search } from "../search/search.ts";
import { absorb, addLink, archive, reflectionSource } from "../write.ts";
import { similarTo } from "./similar.ts";

export const verdicts = ["same", "replaces", "related", "unrelated"] as const;
export type Verdict = (typeof verdicts)[number];

export interface Pair {
  older: Row;
  newer: Row;
  /** What to do without a model. */
  verdict: Verdict;
  /** A model may know better. */
  open: boolean;
}

const askFrom = 0.5;
const linkFrom = 0.7;
const pairsPerRecord = 3;

/** Every search that finds the one must find the other, for the same readers and for as long. */
function areDuplicates(a: Row, b: Row): boolean {
  // An insight is erased with its episodes.
  const isInsight = ({ source }: Row): boolean => source === reflectionSource;
  const alike = (["owner", "shared", "kind", "ref"] as const).every((trait) => a[trait] === b[trait]);
  return alike && isInsight(a) === isInsight(b) && saySame(a.text, b.text);
}

function ordered(a: Row, b: Row): Pick<Pair, "older" | "newer"> {
  const aFirst = a.updated < b.updated || (a.updated === b.updated && a.seq < b.seq);
  return aFirst ? { older: a, newer: b } : { older: b, newer: a };
}

const linksOf = `SELECT target AS seq, relation FROM links WHERE origin = ?
  UNION ALL SELECT origin, relation FROM links WHERE target = ?`;

/** The pairs that a record is in, and how many others it was compared with. */
export function pairsOf(search: Search, row: Row): { pairs: Pair[]; compared: number } {
  const { file } = search.catalog;
  const links = file.db.all<{ seq: number; relation: string }>(linksOf, row.seq, row.seq);
  // Records that are linked for a stated reason are known to differ, and one that was restored is wanted.
  const known = new Set(links.flatMap(({ seq, relation }) => (relation === "related" ? [] : seq)));
  const pairs: Pair[] = [];
  const similar = similarTo(search, row, ({ seq }) => rowAt(file, seq)?.text);
  let room = pairsPerRecord;
  for (const { entry, likeness } of similar) {
    const other = likeness >= askFrom && !known.has(entry.seq) && rowAt(file, entry.seq);
    if (!other) continue;
    const same = areDuplicates(other, row);
    if (!same && room-- <= 0) continue;
    const verdict = same ? "same" : likeness >= linkFrom ? "related" : "unrelated";
    pairs.push({ ...ordered(row, other), verdict, open: other.owner === row.owner && !saySame(other.text, row.text) });
  }
  return { pairs, compared: similar.length };
}

/** The row as it is now, unless it has been corrected, archived or erased since it was read. */
export function unchanged(file: MemoryFile, row: Row): Row | undefined {
  const current = rowAt(file, row.seq);
  return current?.text === row.text && current.archived === null && current.shared === row.shared ? current : undefined;
}

/** Call it inside a transaction. Says what it did, if anything. */
export function settle(file: MemoryFile, pair: Pair): "merged" | "settled" | "linked" | undefined {
  const [older, newer] = [unchanged(file, pair.older), unchanged(file, pair.newer)];
  if (!older || !newer || pair.verdict === "unrelated") return undefined;
  if (pair.verdict === "same" && areDuplicates(older, newer)) {
    merge(file, older, newer);
    return "merged";
  }
  if (pair.verdict === "replaces") return addLink(file, newer.seq, older.seq, "contradicts") ? "settled" : undefined;
  const between = "SELECT 1 FROM links WHERE origin IN (?, ?) AND target IN (?, ?)";
  if (file.db.get(between, older.seq, newer.seq, older.seq, newer.seq)) return undefined;
  const [origin, target] = newer.owner === file.owner ? [newer, older] : [older, newer];
  addLink(file, origin.seq, target.seq, "related");
  return "linked";
}

function merge(file: MemoryFile, older: Row, newer: Row): void {
  addLink(file, newer.seq, older.seq, "supersedes");
  archive(file, older, "merged");
  absorb(file, newer, toRecord(older), newer.updated);
  const moved = "INSERT OR IGNORE INTO links SELECT ?, target, relation FROM links WHERE origin = ? AND target <> ?";
  file.db.run(moved, newer.seq, older.seq, newer.seq);
  const own = "origin IN (SELECT seq FROM records WHERE seq = origin AND owner = ?) AND relation <> 'supersedes'";
  const turned = `INSERT OR IGNORE INTO links SELECT origin, ?, relation FROM links WHERE target = ? AND origin <> ? AND ${own}`;
  file.db.run(turned, newer.seq, older.seq, newer.seq, file.owner);
}
