import type { EventOf, LogEvent } from "../../log/events.ts";
import { type CallRecord, canContinue, Ledger, type LedgerState, newRecord, withoutClass } from "../../log/ledger.ts";
import { type Fold, Log } from "../../log/log.ts";
import type { Store } from "../../log/store.ts";
import { Threads, type ThreadsState } from "../../prompt/threads.ts";
import { untilAborted } from "../../values/signal.ts";
import { Activity } from "./activity.ts";
import type { Fields } from "./fields.ts";
import { MediaIndex, type MediaState } from "./media.ts";
import { Occurrences } from "./occurrences.ts";

/** Without a store, the events of at least this many finished calls stay in memory. Named threads stay whole. */
const keptCalls = 200;

export function newId(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(-16);
}

/** An agent in a session. */
export interface Place {
  readonly fields: Fields;
  readonly session: Session;
  /** Empty for the session's owner, `/reviewer` for a subagent on that field, `/Class#call` for one on no field. */
  readonly path: string;
}

/** A log with what is derived from it. */
export class Session {
  readonly log: Log;
  readonly activity = new Activity();
  /** Of the calls that this process makes outside any other. */
  readonly occurrences = new Occurrences();
  /** Without a store, what a keyed call gave and what a pending approval would run, by the id of each. */
  readonly unstored = new Map<string, unknown>();
  #ledger = new Ledger();
  #media = new MediaIndex();
  #threads = new Threads(this.#media);
  readonly #paths = new WeakMap<Fields, string>();
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #finished: string[] = [];

  constructor(store: string | Store | undefined, name: string) {
    const fold: Fold<{ ledger: LedgerState; media: MediaState; threads: ThreadsState }> = {
      apply: (event) => this.#apply(event),
      state: () => ({ ledger: this.#ledger.state(), media: this.#media.state(), threads: this.#threads.state() }),
      reset: (state) => {
        this.#ledger = new Ledger(state?.ledger);
        this.#media = new MediaIndex(state?.media);
        this.#threads = new Threads(this.#media, state?.threads);
      },
    };
    this.log = new Log(store, name, fold);
  }

  get ledger(): Ledger {
    return this.#ledger;
  }

  get threads(): Threads {
    return this.#threads;
  }

  get media(): MediaIndex {
    return this.#media;
  }

  /** The call with this identity, if it can go on or has a key. A checkpoint only says where a finished one is. */
  async findCall(identity: string): Promise<CallRecord | undefined> {
    const [, ...seqs] = this.#ledger.finished.get(identity) ?? [];
    if (seqs.length === 0) return this.#ledger.byIdentity.get(identity);
    const [start, end] = (await Promise.all(seqs.map((seq) => this.log.get(seq)))) as [
      EventOf<"call.start">,
      EventOf<"call.end">,
    ];
    return { ...newRecord(start), end, usage: end.usage };
  }

  /** An agent keeps the path that it was first given in this session. */
  place(fields: Fields, firstPath: () => string): Place {
    return this.move(fields, this.#paths.get(fields) ?? firstPath());
  }

  move(fields: Fields, path: string): Place {
    this.#paths.set(fields, path);
    return { fields, session: this, path };
  }

  /** Runs work once all the work that was queued under `name` before it is done. With no name it runs at once. */
  async queue<T>(name: string | undefined, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    if (name === undefined) return work();
    const earlier = this.#queues.get(name);
    const result = untilAborted(earlier, signal).then(work);
    const done = Promise.allSettled([earlier, result]).then(() => {
      if (this.#queues.get(name) === done) this.#queues.delete(name);
    });
    this.#queues.set(name, done);
    return result;
  }

  isQueued(name: string): boolean {
    return this.#queues.has(name);
  }

  #apply(event: LogEvent): void {
    if (event.type === "media") this.#media.add(event);
    this.#ledger.apply(event);
    this.#threads.apply(event);
    const call = event.type === "call.end" ? this.#ledger.calls.get(event.callId) : undefined;
    if (call && !(call.start.identity && canContinue(call))) this.#forget(call);
  }

  /** Lets go of a call that cannot go on, which keeps memory flat over any number of calls. */
  #forget({ start, hasApproval }: CallRecord): void {
    if (!hasApproval) this.#threads.forget(start.callId);
    this.#ledger.calls.delete(start.callId);
    if (start.identity && start.key === undefined) this.#ledger.byIdentity.delete(withoutClass(start.identity));
    if (this.log.stored || hasApproval || start.thread !== start.callId) return;
    const media = this.#media.release(start.thread);
    if (media.size > 0) this.log.prune((event) => event.type === "media" && media.has(event.hash));
    if (this.#finished.push(start.callId) < 2 * keptCalls) return;
    const old = new Set(this.#finished.splice(0, keptCalls));
    this.log.prune((event) => old.has(event.callId) && event.type !== "media");
  }
}
