// What ranking needs to know about each visible record, kept in this process and in step with the file.
import type { MemoryFile } from "../file.ts";

export interface Entry {
  readonly seq: number;
  /** Its place in `Catalog.entries`. */
  readonly slot: number;
  readonly created: number;
  version: number;
  active: boolean;
  length: number;
  importance: number;
  updated: number;
  /** The records that the same owner wrote just before and after it, such as the turns of a conversation. */
  before?: Entry | undefined;
  after?: Entry | undefined;
}

/** Seq, then, unless the record is gone from view: owner, version, active, length, importance, created, updated. */
type Change = [number, string | null, number, number, number, number, number, number];

const columns = `owner, version, archived IS NULL, length, importance,
  unixepoch(created, 'subsec') * 1000, unixepoch(updated, 'subsec') * 1000`;
/** Records that one owner writes within this time of each other are neighbours. */
const neighbourMs = 30 * 60_000;
const maxCachedPlaces = 4_000_000;
/** With more new or corrected records than these, reading the postings again is quicker than mending them. */
const maxAppended = 500;
const maxRewritten = 20;

/** Where a slot is, or would be, in a list of postings. */
export function placeOf(slots: readonly number[], slot: number): number {
  let low = 0;
  for (let high = slots.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((slots[middle] as number) < slot) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Catalog {
  readonly file: MemoryFile;
  readonly entries: (Entry | undefined)[] = [];
  readonly bySeq = new Map<number, Entry>();
  /** By slot, and -1 for a record that is gone. Loops over many records read these, which lie together in memory. */
  readonly lengths: number[] = [];
  totalLength = 0;
  /** Told of each entry that is new, has a new text or is gone. */
  onChange: (entry: Entry) => void = () => {};
  readonly #latest = new Map<string, Entry>();
  readonly #postings = new Map<string, number[]>();
  readonly #scores = new Map<string, Float32Array>();
  #cachedPlaces = 0;
  #revision: number | undefined;

  constructor(file: MemoryFile) {
    this.file = file;
  }

  sync(): void {
    const { db, owner } = this.file;
    const revision = Number(db.get("SELECT max(revision) AS last FROM changes")?.last);
    if (revision === this.#revision) return;
    const visible = this.file.visible();
    // One JSON text crosses from SQLite several times faster than as many rows.
    const found =
      this.#revision === undefined
        ? db.get(`SELECT json_group_array(json_array(seq, ${columns})) AS list FROM records WHERE ${visible}`, owner)
        : db.get(
            `SELECT json_group_array(json_array(record, ${columns})) AS list FROM changes
            LEFT JOIN records ON seq = record AND ${visible} WHERE revision > ?`,
            ...[owner, this.#revision],
          );
    const changes: Change[] = JSON.parse(String(found?.list));
    const known = this.entries.length;
    const rewritten: Entry[] = [];
    for (const change of changes.sort((a, b) => a[0] - b[0])) this.#apply(change, rewritten);
    if (changes.length > maxAppended || rewritten.length > maxRewritten) this.#dropPostings();
    if (this.#postings.size > 0) this.#mendPostings(rewritten, this.entries.slice(known) as Entry[]);
    this.#revision = revision;
  }

  /** A zero for each slot. The next call for that use clears it: new ones for each search would set off full collections. */
  scores(use: "words" | "meaning"): Float32Array {
    const { length } = this.entries;
    const kept = this.#scores.get(use);
    const scores = kept && kept.length >= length ? kept.fill(0) : new Float32Array(length + 1000);
    this.#scores.set(use, scores);
    return scores.subarray(0, length);
  }

  /** The slots of the records with a term, in order, each as often as it has the term. Some may be empty by now. */
  postings(term: string): readonly number[] {
    const known = this.#postings.get(term);
    if (known) return known;
    if (this.#cachedPlaces > maxCachedPlaces) this.#dropPostings();
    const found = this.file.db.get("SELECT json_group_array(doc) AS list FROM word_places WHERE term = ?", term);
    const slots: number[] = [];
    for (const seq of JSON.parse(String(found?.list)) as number[]) {
      const entry = this.bySeq.get(seq);
      if (entry) slots.push(entry.slot);
    }
    slots.sort((a, b) => a - b);
    this.#postings.set(term, slots);
    this.#cachedPlaces += slots.length + 20;
    return slots;
  }

  /** Each record's terms in the order of its text, with spaces between, by seq. */
  termsOf(entries: readonly Entry[]): Record<number, string | null> {
    const sql = `SELECT json_group_object('' || value, (SELECT terms FROM words WHERE rowid = value)) AS found
      FROM json_each(?)`;
    return JSON.parse(String(this.file.db.get(sql, JSON.stringify(entries.map(({ seq }) => seq)))?.found));
  }

  #apply([seq, owner, version, active, length, importance, created, updated]: Change, rewritten: Entry[]): void {
    const known = this.bySeq.get(seq);
    this.totalLength += (owner === null ? 0 : length) - (known?.length ?? 0);
    if (owner === null) {
      if (known) this.#remove(known);
    } else if (!known) {
      const slot = this.entries.length;
      this.#add({ seq, slot, created, version, active: active === 1, length, importance, updated }, owner);
    } else {
      const isSame = known.version === version;
      Object.assign(known, { version, active: active === 1, length, importance, updated });
      this.lengths[known.slot] = length;
      if (isSame) return;
      rewritten.push(known);
      this.onChange(known);
    }
  }

  #add(entry: Entry, owner: string): void {
    this.entries.push(entry);
    this.lengths.push(entry.length);
    this.bySeq.set(entry.seq, entry);
    const last = this.#latest.get(owner);
    if (last && this.entries[last.slot] && Math.abs(entry.created - last.created) < neighbourMs) {
      entry.before = last;
      last.after = entry;
    }
    this.#latest.set(owner, entry);
    this.onChange(entry);
  }

  #mendPostings(rewritten: readonly Entry[], added: readonly Entry[]): void {
    for (const { slot } of rewritten) {
      for (const slots of this.#postings.values()) {
        const from = placeOf(slots, slot);
        if (slots[from] === slot) slots.splice(from, placeOf(slots, slot + 1) - from);
      }
    }
    const terms = this.termsOf([...rewritten, ...added]);
    for (const { seq, slot } of [...rewritten, ...added]) {
      for (const term of terms[seq]?.split(" ") ?? []) {
        const slots = this.#postings.get(term);
        slots?.splice(placeOf(slots, slot + 1), 0, slot);
      }
    }
  }

  #remove(entry: Entry): void {
    this.entries[entry.slot] = undefined;
    this.lengths[entry.slot] = -1;
    this.bySeq.delete(entry.seq);
    if (entry.before) entry.before.after = entry.after;
    if (entry.after) entry.after.before = entry.before;
    this.onChange(entry);
  }

  #dropPostings(): void {
    this.#postings.clear();
    this.#cachedPlaces = 0;
  }
}
