// Copies of what a log adds up to, kept in the log, so that opening a session replays only its last events.
import type { Json } from "../values/message.ts";
import { applyEdits, type Edit } from "./edits/apply.ts";
import { difference } from "./edits/difference.ts";
import { sizeOf } from "./edits/json.ts";
import type { LogEvent, Stamp } from "./events.ts";
import type { Store, StoredEvent } from "./store.ts";

/** Raise it whenever a fold's state changes in shape or meaning. Checkpoints of another format are passed over. */
const format = 1;

/** Sizes are in characters of JSON. Events that are fewer than this, or than a quarter of the state, are replayed. */
const leastGap = 32_000;
const statePerGap = 4;
/** A checkpoint must stand for events this many times its size, so that the store stays linear in its events. */
const gainOfEdits = 2;
const gainOfWhole = 8;

/** Events read at a time when looking back for a checkpoint. A session with fewer is simply replayed. */
const firstPage = 128;
const lastPage = 2000;
/** The size of the events that are kept from looking back, and so need not be read again. */
const mostKept = 128_000_000;

export interface Checkpoint extends Stamp {
  type: "checkpoint";
  format: number;
  /** The checkpoints whose edits come before these, oldest first. The first of all starts from null. */
  after: number[];
  edits: Edit[];
  /** Of the state. */
  size: number;
  /** The size of the events since the first of `after`. */
  covered: number;
}

export function isCheckpoint(event: Pick<StoredEvent, "type">): event is Checkpoint {
  return event.type === "checkpoint";
}

/** Follows a log, and makes its next checkpoint when one is worth its size. */
export class Checkpoints {
  #chain: number[] = [];
  /** What the chain adds up to. */
  #state: Json = null;
  #size = 0;
  #covered = 0;
  /** The size of the events since the last checkpoint, and what it must reach before the next try. */
  #gap = 0;
  #due = leastGap;

  get state(): Json {
    return this.#state;
  }

  see(event: LogEvent | Checkpoint): void {
    if (!isCheckpoint(event)) {
      this.#gap += sizeOf(event);
      return;
    }
    const isWhole = event.format === format && event.after.length === 0;
    if (!isWhole && (event.format !== format || event.after.at(-1) !== this.#chain.at(-1))) return;
    this.#state = applyEdits(isWhole ? null : this.#state, event.edits);
    this.#chain = [...event.after, event.seq];
    this.#size = event.size;
    this.#covered = event.covered;
    this.#gap = 0;
    this.#due = gapFor(event.size);
  }

  /** The checkpoint to append as event `seq`, if any. It counts once it has been seen. */
  next(seq: number, stateOf: () => object): Checkpoint | undefined {
    if (this.#gap < this.#due) return undefined;
    const live = stateOf();
    const size = sizeOf(live);
    const covered = this.#covered + this.#gap;
    const room = this.#gap / gainOfEdits;
    this.#due = this.#gap + gapFor(size);
    if (size - this.#size > room) return undefined;
    // A copy, since the fold goes on changing, and the next difference must start from what a reader gets.
    const state: Json = JSON.parse(JSON.stringify(live));
    const stamp = { seq, time: Date.now(), callId: "", type: "checkpoint", format, size } as const;
    if (this.#chain.length === 0 || covered >= size * gainOfWhole)
      return { ...stamp, after: [], covered: 0, edits: [{ at: [], to: state }] };
    const edits = difference(this.#state, state);
    return sizeOf(edits, room) > room ? undefined : { ...stamp, after: this.#chain, covered, edits };
  }
}

function gapFor(size: number): number {
  return Math.max(leastGap, size / statePerGap);
}

/** A session's last checkpoint after those that it builds on, and then the events that follow, as far as they were read. */
export async function latest(store: Store, session: string): Promise<{ chain: Checkpoint[]; rest: StoredEvent[] }> {
  const at = async (seq: number): Promise<StoredEvent | undefined> => (await store.read(session, seq - 1, 1))[0];
  const isUsable = (event: StoredEvent | undefined): event is Checkpoint =>
    event !== undefined && isCheckpoint(event) && event.format === format;
  const nothing = { chain: [], rest: [] };
  const pages: StoredEvent[][] = [];
  let read = 0;
  let end = await beyondEnd(at);
  for (let count = firstPage; end > 0; count = Math.min(2 * count, lastPage)) {
    const start = Math.max(0, end - count);
    const page = await store.read(session, start, end - start);
    // Without a claim, the session can be deleted meanwhile.
    if (page.length === 0 || (read > 0 && page.length < end - start)) return nothing;
    const last = page.findLast(isUsable);
    read += sizeOf(page);
    if (read > mostKept) pages.length = 0;
    else pages.unshift(last ? page.slice(last.seq - start) : page);
    if (last) {
      const earlier = await Promise.all(last.after.map(at));
      return earlier.every(isUsable) ? { chain: [...earlier, last], rest: pages.flat() } : nothing;
    }
    end = start;
  }
  return { chain: [], rest: pages.flat() };
}

/** A seq that is less than a page past the session's last, or 0 for a short session. Stores do not tell the length. */
async function beyondEnd(at: (seq: number) => Promise<unknown>): Promise<number> {
  let present = 0;
  let absent = firstPage;
  while (await at(absent)) [present, absent] = [absent, absent * 8];
  if (present === 0) return 0;
  while (absent - present > firstPage / 2) {
    const middle = Math.floor((present + absent) / 2);
    if (await at(middle)) present = middle;
    else absent = middle;
  }
  return absent;
}
