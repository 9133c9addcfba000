import { setImmediate as nextTask } from "node:timers/promises";
import type { JobStatus } from "../../log/events.ts";
import type { MembersOf } from "../../values/declared.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { preview } from "../../values/preview.ts";
import { atMost, onAbort } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { isPlain, visibleEntries } from "../../values/walk.ts";
import { defaultLimits } from "../control/limits.ts";
import type { Inbox } from "./inbox.ts";
import type { CallLog } from "./log.ts";

const reportChars = 4000;
/** How many of a stream's latest items a report shows, and its result holds. */
const reportItems = 50;
const keptItems = 1000;
/** How long cancelled work gets to clean up. */
const graceMs = 2000;

/** A handle on background work. Awaiting it gives the result. */
export class Job<T = unknown> implements PromiseLike<T> {
  readonly id: number;
  readonly name: string;
  readonly status: JobStatus = "running";
  /** The result, once `status` is "done". */
  readonly value: T | undefined = undefined;
  readonly #result: Promise<T>;
  readonly #cancel: () => void;

  constructor(id: number, name: string, result: Promise<T>, cancel: () => void) {
    this.id = id;
    this.name = name;
    this.#result = result;
    this.#cancel = cancel;
  }

  /** Fires the job's signal. */
  cancel(): void {
    this.#cancel();
  }

  // biome-ignore lint/suspicious/noThenProperty: a job is meant to be awaited.
  then<A = T, B = never>(
    done?: ((value: T) => A | PromiseLike<A>) | null,
    failed?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.#result.then(done, failed);
  }
}

/** The call that a job reports to. */
export interface JobOwner {
  log: Pick<CallLog, "emit" | "saveFields">;
  inbox: Pick<Inbox, "post">;
  outputChars: number;
  membersOf: MembersOf;
}

/** The running side of a job: it does the work, and tells the call that owns it. */
export class JobRunner {
  readonly job: Job;
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #membersOf: MembersOf;
  #owner: JobOwner | undefined;
  #describe: (() => string | undefined) | undefined;
  #settled: Promise<unknown> = Promise.resolve();
  #settle: { resolve(value: unknown): void; reject(error: unknown): void } | undefined;
  #text = "";
  #unreported: unknown[] = [];
  #dropped = 0;

  constructor(id: number, name: string, membersOf: MembersOf) {
    this.#membersOf = membersOf;
    const result = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
    // The model hears of a failure whether or not anyone awaits the job.
    result.catch(() => {});
    this.job = new Job(id, name, result, () => this.cancel());
  }

  get isRunning(): boolean {
    return this.job.status === "running";
  }

  reportTo(owner: JobOwner): void {
    this.#owner = owner;
    owner.log.emit({ type: "job.start", id: this.job.id, name: this.job.name });
    if (this.job.status !== "running") this.#tell(this.job.status);
  }

  /** `describe` replaces the preview of the result. */
  run(work: () => Promise<unknown>, describe?: () => string | undefined): void {
    this.#describe = describe;
    this.#settled = work().then(
      (value) => this.end("done", value),
      (error: unknown) => this.end("failed", error),
    );
  }

  /** Reports a stream's items as they come, and gives the latest of them. */
  async drain(items: AsyncIterable<unknown>): Promise<unknown[]> {
    const { signal } = this;
    this.#describe = () => (this.job.status === "done" ? "The stream ended." : undefined);
    const iterator = items[Symbol.asyncIterator]();
    const off = onAbort(signal, () => void Promise.resolve(iterator.return?.()).catch(() => {}));
    const kept: unknown[] = [];
    try {
      for (let count = 1; !signal.aborted; count++) {
        const { done, value } = await iterator.next();
        if (done || signal.aborted) break;
        if (kept.push(value) >= 2 * keptItems) kept.splice(0, keptItems);
        if (this.#unreported.push(value) > reportItems) this.#dropped += this.#unreported.splice(0, 1).length;
        this.#owner?.inbox.post("report");
        // A stream that never waits would starve everything else.
        if (count % 100 === 0) await nextTask();
      }
    } finally {
      off();
    }
    return kept.slice(-keptItems);
  }

  /** Logs what the stream has yielded since the last report. Asked once a turn, which is what bounds the log. */
  report(): void {
    if (this.#unreported.length === 0) return;
    const lines = this.#unreported.splice(0).map((item) => this.#show(item, reportChars));
    if (this.#dropped > 0) lines.unshift(`(${this.#dropped} earlier items left out)`);
    this.#dropped = 0;
    const { id, name } = this.job;
    this.#owner?.log.emit({ type: "job.report", id, name, text: clip(lines.join("\n"), reportChars) });
  }

  cancel(): void {
    if (!this.isRunning) return;
    const reason = new LacunaError("aborted", `Job ${this.job.id} (${this.job.name}) was cancelled.`);
    this.end("cancelled", reason);
    this.#controller.abort(reason);
  }

  /** Cancels the job and lets it clean up. */
  stop(): Promise<void> {
    this.cancel();
    return atMost(graceMs, this.#settled);
  }

  end(status: Exclude<JobStatus, "running">, outcome: unknown): void {
    if (!this.isRunning) return;
    Object.assign(this.job, { status, value: status === "done" ? outcome : undefined });
    const resultChars = (this.#owner ?? defaultLimits).outputChars;
    const plain = (): string => (status === "done" ? this.#show(outcome, resultChars) : messageOf(outcome));
    this.#text = status === "cancelled" ? "" : clip(this.#describe?.() ?? plain(), resultChars);
    this.#tell(status);
    if (status === "done") this.#settle?.resolve(outcome);
    else this.#settle?.reject(outcome);
  }

  #tell(status: Exclude<JobStatus, "running">): void {
    if (!this.#owner) return;
    const { log, inbox } = this.#owner;
    this.report();
    log.saveFields();
    log.emit({ type: "job.end", id: this.job.id, name: this.job.name, status, text: this.#text });
    inbox.post("result");
  }

  #show(value: unknown, chars: number): string {
    if (typeof value === "string") return clip(value, chars);
    if (value === undefined) return "";
    const membersOf = this.#owner?.membersOf ?? this.#membersOf;
    // A result such as { code, output } is mostly one text, which is hard to read as a string literal.
    const entries = typeof value === "object" && value && isPlain(value) ? visibleEntries(value, membersOf) : [];
    const [text, another] = entries.filter(([, held]) => typeof held === "string" && held.includes("\n"));
    if (!text || another) return preview(value, { membersOf, chars });
    const others = Object.fromEntries(entries.filter((entry) => entry !== text));
    const rest = preview(others, { membersOf, chars: Math.floor(chars / 4) });
    return `${rest}, and ${text[0]}:\n${clip(text[1] as string, Math.floor(chars * 0.75) - 50)}`;
  }
}
