import type { EventOf } from "../../log/events.ts";
import type { MediaPart } from "../../values/message.ts";

/** Without a store the log is in memory, and keeps this many characters of the media that no thread needs any more. */
const keptChars = 4_000_000;

interface Entry {
  /** The part without its data. */
  placeholder: MediaPart;
  chars: number;
  /** The threads that may still send it. */
  threads: Set<string>;
}

export type MediaState = [hash: string, seq: number, placeholder: MediaPart][];

/** Where a session's media is in its log. Histories hold placeholders, so that the bytes are nowhere else. */
export class MediaIndex {
  readonly #byHash = new Map<string, Entry>();
  readonly #seqs = new WeakMap<MediaPart, number>();

  /** Sizes and threads matter only without a store, where there are no checkpoints. */
  constructor(state: MediaState = []) {
    for (const [hash, seq, part] of state) this.add({ hash, seq, part });
  }

  state(): MediaState {
    return [...this.#byHash].map(([hash, { placeholder }]) => [hash, this.seqOf(placeholder), placeholder]);
  }

  add({ hash, part, seq }: Pick<EventOf<"media">, "hash" | "part" | "seq">): void {
    const placeholder = { ...part, data: "" };
    this.#byHash.set(hash, { placeholder, chars: part.data.length, threads: new Set() });
    this.#seqs.set(placeholder, seq);
  }

  get(hash: string): MediaPart | undefined {
    return this.#byHash.get(hash)?.placeholder;
  }

  /** The event that holds a placeholder's data. */
  seqOf(placeholder: MediaPart): number {
    return this.#seqs.get(placeholder) as number;
  }

  retain(hash: string, thread: string): void {
    this.#byHash.get(hash)?.threads.add(thread);
  }

  /** Notes that a thread has ended for good, and gives the hashes of the media that is forgotten as a result. */
  release(thread: string): Set<string> {
    const forgotten = new Set<string>();
    let kept = 0;
    for (const [hash, { threads, chars }] of [...this.#byHash].reverse()) {
      threads.delete(thread);
      if (threads.size > 0) continue;
      kept += chars;
      if (kept > keptChars && this.#byHash.delete(hash)) forgotten.add(hash);
    }
    return forgotten;
  }
}
