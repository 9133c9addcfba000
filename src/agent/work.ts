import { setImmediate as nextTask } from "node:timers/promises";
import type { JobStatus } from "../log/events.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import { preview } from "../values/preview.ts";
import { atMost, onAbort } from "../values/signal.ts";
import { clip } from "../values/text.ts";
import { isPlain, visibleEntries } from "../values/walk.ts";
import type { Call } from "./call.ts";
import type { Core } from "./core.ts";
import { defaultLimits } from "./resolve.ts";
import { saveFields } from "./saving.ts";

const reportChars = 4000;
/** How many of a stream's latest items a report shows, and its result holds. */
const reportItems = 50;
const keptItems = 1000;
const keptJobs = 1000;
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

/** The running side of a job: it does the work, and tells the call that owns it. */
export class Work {
  readonly job: Job;
  readonly controller = new AbortController();
  /** Replaces the preview of the result in what the model is told. */
  describe: (() => string | undefined) | undefined;
  readonly #core: Core;
  #call: Call | undefined;
  #settled: Promise<unknown> = Promise.resolve();
  #settle: { resolve(value: unknown): void; reject(error: unknown): void } | undefined;
  #text = "";
  #unreported: unknown[] = [];
  #dropped = 0;

  constructor(core: Core, id: number, name: string) {
    this.#core = core;
    const result = new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
    });
    // The model hears of a failure whether or not anyone awaits the job.
    result.catch(() => {});
    this.job = new Job(id, name, result, () => this.cancel());
  }

  /** Makes the job this call's: logged there, waking it, and cancelled with it. */
  joinCall(call: Call): void {
    this.#core.looseJobs.delete(this);
    this.#call = call;
    for (const [id, { job }] of call.jobs.size >= keptJobs ? call.jobs : []) {
      if (job.status !== "running" && call.jobs.delete(id)) break;
    }
    call.jobs.set(this.job.id, this);
    call.emit({ type: "job.start", id: this.job.id, name: this.job.name });
    if (this.job.status !== "running") this.#tell(this.job.status);
  }

  run(work: () => Promise<unknown>): void {
    this.#settled = work().then(
      (value) => this.end("done", value),
      (error: unknown) => this.end("failed", error),
    );
  }

  /** Reports a stream's items as they come, and gives the latest of them. */
  async drain(items: AsyncIterable<unknown>): Promise<unknown[]> {
    const { signal } = this.controller;
    const iterator = items[Symbol.asyncIterator]();
    const off = onAbort(signal, () => void Promise.resolve(iterator.return?.()).catch(() => {}));
    const kept: unknown[] = [];
    try {
      for (let count = 1; !signal.aborted; count++) {
        const { done, value } = await iterator.next();
        if (done || signal.aborted) break;
        if (kept.push(value) >= 2 * keptItems) kept.splice(0, keptItems);
        if (this.#unreported.push(value) > reportItems) this.#dropped += this.#unreported.splice(0, 1).length;
        this.#call?.inbox.post("report");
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
    this.#call?.emit({ type: "job.report", id, name, text: clip(lines.join("\n"), reportChars) });
  }

  cancel(): void {
    if (this.job.status !== "running") return;
    const reason = new LacunaError("aborted", `Job ${this.job.id} (${this.job.name}) was cancelled.`);
    this.end("cancelled", reason);
    this.controller.abort(reason);
  }

  /** Cancels the job and lets it clean up. */
  stop(): Promise<void> {
    this.cancel();
    return atMost(graceMs, this.#settled);
  }

  end(status: Exclude<JobStatus, "running">, outcome: unknown): void {
    if (this.job.status !== "running") return;
    Object.assign(this.job, { status, value: status === "done" ? outcome : undefined });
    const resultChars = (this.#call?.limits ?? defaultLimits).outputChars;
    const plain = (): string => (status === "done" ? this.#show(outcome, resultChars) : messageOf(outcome));
    this.#text = status === "cancelled" ? "" : clip(this.describe?.() ?? plain(), resultChars);
    this.#tell(status);
    if (status === "done") this.#settle?.resolve(outcome);
    else this.#settle?.reject(outcome);
  }

  #tell(status: Exclude<JobStatus, "running">): void {
    const call = this.#call;
    if (!call) return;
    this.report();
    saveFields(call);
    call.emit({ type: "job.end", id: this.job.id, name: this.job.name, status, text: this.#text });
    call.inbox.post("result");
  }

  #show(value: unknown, chars: number): string {
    if (typeof value === "string") return clip(value, chars);
    if (value === undefined) return "";
    const { membersOf } = this.#core;
    // A result such as { code, output } is mostly one text, which is hard to read as a string literal.
    const entries = typeof value === "object" && value && isPlain(value) ? visibleEntries(value, membersOf) : [];
    const [text, another] = entries.filter(([, held]) => typeof held === "string" && held.includes("\n"));
    if (!text || another) return preview(value, { membersOf, chars });
    const rest = preview(Object.fromEntries(entries.filter((entry) => entry !== text)), {
      membersOf,
      chars: chars >> 2,
    });
    return `${rest}, and ${text[0]}:\n${clip(text[1] as string, chars - (chars >> 2) - 50)}`;
  }
}
