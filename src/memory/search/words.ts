// BM25. SQLite's own bm25() counts a term's rarity over the whole file, so a score would tell of other owners' private
// records. Here it is counted over the records that the owner may read.
import { type Catalog, type Entry, placeOf } from "./catalog.ts";
import { labelMark } from "./terms.ts";

const k1 = 0.9;
const b = 0.4;
const maxTerms = 200;
/** Terms within this many of each other are in about one sentence. */
const windowTerms = 20;

interface Term {
  name: string;
  /** Its weight in the query times its inverse document frequency. */
  worth: number;
  /** What a match on it says by itself: 1 unless the term is common. */
  telling: number;
  slots: readonly number[];
}

const has = (slots: readonly number[], { slot }: Entry): boolean => slots[placeOf(slots, slot)] === slot;

function countRecords(slots: readonly number[], lengths: readonly number[]): number {
  let records = 0;
  let last = -1;
  for (let at = 0; at < slots.length; at++) {
    const slot = slots[at] as number;
    if (slot !== last && (lengths[slot] as number) >= 0) records++;
    last = slot;
  }
  return records;
}

function bestWindow(text: readonly string[], worths: ReadonlyMap<string, number>): number {
  const lastAt = new Map<string, number>();
  let best = 0;
  text.forEach((term, at) => {
    if (!worths.has(term)) return;
    lastAt.set(term, at);
    const near = [...lastAt].map(([name, seen]) => (at - seen < windowTerms ? (worths.get(name) as number) : 0));
    best = Math.max(best, near.reduce((sum, worth) => sum + worth) - Math.max(...near));
  });
  return best;
}

/** How the words of one query match each record. It holds until the catalog's next search. */
export class WordMatch {
  /** By slot. */
  readonly scores: Float32Array;
  /** The score of a record of usual length with each term once, counting terms that no record has. */
  readonly ideal: number = 0;
  readonly #catalog: Catalog;
  readonly #terms: Term[] = [];
  readonly #meanLength: number;

  constructor(catalog: Catalog, query: ReadonlyMap<string, number>) {
    const { bySeq } = catalog;
    this.#catalog = catalog;
    this.#meanLength = catalog.totalLength / bySeq.size || 1;
    this.scores = catalog.scores("words");
    for (const [name, weight] of [...query].slice(0, maxTerms)) {
      const slots = catalog.postings(name);
      const records = countRecords(slots, catalog.lengths);
      const worth = weight * Math.log(1 + (bySeq.size - records + 0.5) / (Math.max(records, 1) + 0.5));
      this.ideal += worth;
      if (records === 0) continue;
      const telling = weight * Math.min(1, Math.log((bySeq.size + 1000) / records) / Math.log(50));
      this.#terms.push({ name, worth, telling, slots });
      this.#add(slots, worth);
    }
  }

  /** What the record gains from terms that only its neighbours have, each neighbour with its share. */
  borrowed(entry: Entry, neighbours: readonly (readonly [Entry, number])[]): number {
    let sum = 0;
    for (const { slots, worth } of this.#terms) {
      if (has(slots, entry)) continue;
      let most = 0;
      for (const [other, share] of neighbours) if (share > most && has(slots, other)) most = share;
      sum += worth * most;
    }
    return sum;
  }

  /** For each record, the worth of the most terms that occur together, without the best one: 0 where they are scattered. */
  together(entries: readonly Entry[]): number[] {
    const present = entries.map((entry) => new Map(this.#present(entry).map(({ name, worth }) => [name, worth])));
    const long = entries.filter((entry, at) => entry.length > windowTerms && (present[at]?.size ?? 0) > 1);
    const texts = this.#catalog.termsOf(long);
    return present.map((worths, at) =>
      bestWindow(texts[entries[at]?.seq ?? 0]?.split(" ") ?? [...worths.keys()], worths),
    );
  }

  /** Whether the query names the record's speaker or heading. */
  labels(entry: Entry): boolean {
    return this.#present(entry).some(({ name }) => has(this.#catalog.postings(labelMark + name), entry));
  }

  /** About how many telling terms the record shares with the query. */
  overlap(entry: Entry): number {
    return this.#present(entry).reduce((sum, { telling }) => sum + telling, 0);
  }

  #present(entry: Entry): Term[] {
    return this.#terms.filter(({ slots }) => has(slots, entry));
  }

  #add(slots: readonly number[], worth: number): void {
    const { scores } = this;
    const { lengths } = this.#catalog;
    const perTerm = (k1 * b) / this.#meanLength;
    for (let at = 0; at < slots.length; ) {
      const slot = slots[at] as number;
      let count = 0;
      for (; at < slots.length && slots[at] === slot; at++) count++;
      const damping = k1 * (1 - b) + perTerm * (lengths[slot] as number);
      scores[slot] = (scores[slot] as number) + (worth * count * (k1 + 1)) / (count + damping);
    }
  }
}
