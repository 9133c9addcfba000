// A program that runs again is given its keyed calls' stored results, and its own code between them runs again too. So
// that this adds nothing twice, the results come in their first order, each with the fields as they were then.
import { setImmediate } from "node:timers/promises";
import type { EventOf } from "../../log/events.ts";
import type { CallRecord } from "../../log/ledger.ts";
import { applySaved, type SavedValues } from "../../log/saved.ts";
import { unsavedBeforeRerun } from "./field-faults.ts";
import type { LoadOptions } from "./field-sync.ts";
import type { Fields } from "./fields.ts";
import { withSubagents } from "./place.ts";
import type { Place, Session } from "./session.ts";
import { openedSync, syncOf } from "./syncs.ts";

type Save = EventOf<"save">;

/** A call that no other made, by the events at which it started and finished. */
interface Span {
  start: number;
  end: number;
}

const namesIn = (saves: Save[]): string[] => saves.flatMap(({ set, edits }) => Object.keys({ ...set, ...edits }));

const replays = new WeakMap<Session, WeakMap<Fields, Replay>>();

export function replayOf(place: Place): Replay {
  const ofSession = replays.get(place.session) ?? new WeakMap<Fields, Replay>();
  const replay = ofSession.get(place.fields) ?? new Replay(place);
  replays.set(place.session, ofSession.set(place.fields, replay));
  return replay;
}

class Replay {
  readonly #place: Place;
  readonly #waiting: { span: Span; give(): void; fail(error: unknown): void }[] = [];
  #giving: Promise<void> | undefined;
  /** Once the agent has made a call of its own, its fields never go back. */
  #isLive = false;
  #past: { saves: Save[]; spans: Span[] } | undefined;
  /** The fields as of the last result that was given, and how many saves that took. */
  readonly #fields = new Map<string, SavedValues>();
  #applied = 0;
  #last: Span | undefined;
  /** Where the first call that gave a stored result started. */
  #from = 0;
  /** The fields that the developer's code has changed again since calls began to overlap, as `path name`. */
  readonly #redone = new Set<string>();

  constructor(place: Place) {
    this.#place = place;
  }

  /** Whether the fields stand at a stored result, and the session has gone on from there. */
  get isReplaying(): boolean {
    const { ledger } = this.#place.session;
    const isBehind = (member: Place): boolean =>
      openedSync(member)?.isCurrent(ledger.fields.get(member.path)) === false;
    return this.#waiting.length > 0 || (this.#last !== undefined && withSubagents(this.#place).some(isBehind));
  }

  /** Resolves when it is this finished call's turn to give its result. */
  turnOf({ start, end }: CallRecord): Promise<void> {
    if (this.#isLive || !this.#place.session.log.stored || !end) return Promise.resolve();
    return new Promise((give, fail) => {
      this.#waiting.push({ span: { start: start.seq, end: end.seq }, give, fail });
      this.#giving ??= this.#giveAll();
    });
  }

  /** A call that does run waits for the stored results that were asked for beside it. */
  async beforeRunning(hasKey: boolean): Promise<void> {
    if (this.#isLive || !this.#place.session.log.stored) return;
    if (hasKey) await setImmediate();
    while (this.#giving) await this.#giving;
    for (const member of withSubagents(this.#place)) replayOf(member).#isLive = true;
  }

  /** If the method got this far before too, the fields are as it left them then, however its steps fell this time. */
  returned(method: string): void {
    const last = this.#last;
    if (!last || this.#waiting.length > 0) return;
    const after = this.#past?.saves.filter(({ seq }) => seq > last.end) ?? [];
    const first = after.find(({ returned }) => returned === method);
    if (!first || !this.#follows(last.end, first.seq)) return;
    // Each subagent has a save of its own.
    const end = after.reduce((seq, save) => (save.seq === seq + 1 && save.returned ? save.seq : seq), first.seq);
    this.#addUpTo(end);
    for (const member of withSubagents(this.#place)) {
      const now = this.#place.session.ledger.fields.get(member.path);
      const isOutdated = (name: string): boolean => (now?.get(name)?.seq ?? 0) > end;
      syncOf(member).load(this.#fields.get(member.path) ?? new Map(), this.#from, { replaces: () => true, isOutdated });
    }
    this.#last = { start: end, end };
    this.#redone.clear();
  }

  /** How to go from the last stored result to the session as it is now. */
  catchingUp({ path }: Place): LoadOptions {
    const last = this.#last;
    if (!last) return {};
    const isOverlapped = this.#past?.spans.some((span) => span.end < last.end && span.end > last.start) === true;
    const mine =
      isOverlapped && this.#follows(last.end, Infinity) ? this.#onlyByCode(path, last.end, Infinity) : new Set();
    return { replaces: (name, isChanged) => !(mine.has(name) && (isChanged || this.#redone.has(`${path} ${name}`))) };
  }

  /** The fields are the session's present ones again. */
  caughtUp(): void {
    this.#last = undefined;
    this.#past = undefined;
    this.#redone.clear();
  }

  async #giveAll(): Promise<void> {
    for (;;) {
      // The code that took the last result runs meanwhile, and may ask for more.
      await setImmediate();
      const [next] = this.#waiting.sort((a, b) => a.span.end - b.span.end).splice(0, 1);
      if (!next) break;
      try {
        this.#past ??= await this.#read();
        this.#moveTo(next.span);
        next.give();
      } catch (error) {
        if (!this.#last) this.#past = undefined;
        next.fail(error);
      }
    }
    this.#giving = undefined;
  }

  async #read(): Promise<{ saves: Save[]; spans: Span[] }> {
    const past = { saves: [] as Save[], spans: [] as Span[] };
    const starts = new Map<string, number>();
    for await (const events of this.#place.session.log.read()) {
      for (const event of events) {
        if (event.type === "save" && event.agent !== undefined) past.saves.push(event);
        if (event.type === "call.start" && !event.parentId) starts.set(event.callId, event.seq);
        const start = event.type === "call.end" && !event.error ? starts.get(event.callId) : undefined;
        if (start) past.spans.push({ start, end: event.seq });
      }
    }
    return past;
  }

  #moveTo(span: Span): void {
    const last = this.#last;
    if (last && span.end <= last.end) return;
    const { spans = [] } = this.#past ?? {};
    if (!last) {
      this.#applied = 0;
      this.#fields.clear();
    }
    this.#addUpTo(span.end);
    if (!last) this.#from = span.start;
    // What the code did with one call's result while the next was still running, it does again by itself.
    const isOverlap = last !== undefined && span.start < last.end && this.#follows(last.end, span.end);
    if (!isOverlap) this.#redone.clear();
    for (const member of withSubagents(this.#place)) {
      const sync = syncOf(member);
      const then: SavedValues = new Map(this.#fields.get(member.path));
      const now: SavedValues = this.#place.session.ledger.fields.get(member.path) ?? new Map();
      // A migration may have accepted a value as it was, which only the notes beside it show.
      for (const [name, value] of now) if (then.get(name)?.seq === value.seq) then.set(name, value);
      const isOutdated = (name: string): boolean => (now.get(name)?.seq ?? 0) > span.end;
      const mine = isOverlap ? this.#onlyByCode(member.path, last.end, span.end) : new Set();
      for (const name of isOverlap ? sync.changedHere() : []) this.#redone.add(`${member.path} ${name}`);
      if (last || sync.at === 0)
        sync.load(then, last ? Math.min(sync.at, last.end) : 0, { replaces: (name) => !mine.has(name), isOutdated });
      else {
        // The agent was restored first, so whatever has changed since the call before this one goes back.
        const since = spans.findLast(({ end }) => end < span.start)?.end ?? 0;
        const later = [...now].filter(([, { seq }]) => seq > since).map(([name]) => name);
        // Another instance may have saved more since this one was restored.
        const unseen = [...then].filter(([, { seq }]) => seq > sync.at).map(([name]) => name);
        // A write is the rerun's own only if the first run's code made one to that field too.
        const repeated = namesIn(this.#savesBetween(member.path, since, span.end).filter(({ byCall }) => !byCall));
        const isAtRisk = (name: string): boolean => [...later, ...unseen].includes(name) && !repeated.includes(name);
        const atRisk = [...sync.changedHere()].filter(isAtRisk);
        if (atRisk.length > 0) throw unsavedBeforeRerun(member.fields.agent, atRisk);
        sync.reset(later.filter((name) => !then.has(name)));
        sync.load(then, 0, { replaces: (name) => later.includes(name) || unseen.includes(name), isOutdated });
      }
    }
    this.#last = span;
  }

  #addUpTo(seq: number): void {
    const { saves = [] } = this.#past ?? {};
    for (let save = saves[this.#applied]; save && save.seq <= seq; save = saves[++this.#applied]) {
      const earlier = this.#fields.get(save.agent as string);
      this.#fields.set(save.agent as string, applySaved(earlier ?? new Map(), save, save.seq, !earlier));
    }
  }

  /** Whether no other call finished between these two events. */
  #follows(from: number, to: number): boolean {
    return !this.#past?.spans.some(({ end }) => end > from && end < to);
  }

  #savesBetween(path: string, from: number, to: number): Save[] {
    return this.#past?.saves.filter(({ agent, seq }) => agent === path && seq > from && seq < to) ?? [];
  }

  /** The fields that were saved between two events, and never for a cell or a job. */
  #onlyByCode(path: string, from: number, to: number): Set<string> {
    const saves = this.#savesBetween(path, from, to);
    const byCall = new Set(namesIn(saves.filter((save) => save.byCall)));
    return new Set(namesIn(saves).filter((name) => !byCall.has(name)));
  }
}
