import { LacunaError } from "../../values/errors.ts";
import { within } from "../control/frame.ts";
import type { Call } from "./call.ts";
import { currentCall } from "./enclosing.ts";
import type { Job, JobRunner } from "./job.ts";
import type { AgentJobs } from "./job-lists.ts";
import type { RunningCalls } from "./steer.ts";

const mostRunning = 1000;

/** Work that goes on in the background. A job's end wakes the model, and a call's end cancels its jobs. */
export class Jobs {
  readonly #own: AgentJobs;
  readonly #calls: RunningCalls;
  readonly #disposal: AbortSignal;

  constructor(own: AgentJobs, calls: RunningCalls, disposal: AbortSignal) {
    this.#own = own;
    this.#calls = calls;
    this.#disposal = disposal;
  }

  /**
   * Starts work and returns its handle at once. An async iterable reports its items as they come, and its result is
   * the last 1,000 of them. Outside a call, the job goes to the agent's next `act`, or to the one that is running.
   * @example
   * const build = this.jobs.start("build", (signal) => runBuild(signal));
   */
  start<T>(name: string, work: AsyncIterable<T> | ((signal: AbortSignal) => AsyncIterable<T>)): Job<T[]>;
  start<T>(name: string, work: PromiseLike<T> | ((signal: AbortSignal) => T | PromiseLike<T>)): Job<T>;
  start(name: string, work: unknown): Job {
    if (typeof name !== "string" || !(typeof work === "function" || isStream(work) || isThenable(work))) {
      throw new LacunaError("invalid", 'A job takes a name and a function: jobs.start("build", async (signal) => …).');
    }
    const call = currentCall();
    (call?.signal ?? this.#disposal).throwIfAborted();
    if (this.#runners().filter(({ isRunning }) => isRunning).length >= mostRunning) {
      throw new LacunaError("limit", `${mostRunning} jobs are running already. Wait for some, or do more in one job.`);
    }
    // A promise may fail while the job's start is being stored, and the job reports that afterwards.
    if (work instanceof Promise) work.catch(() => {});
    const runner = (call?.jobs ?? this.#own).create(name);
    this.#handOver(runner, call);
    const { signal } = runner;
    runner.run(() =>
      within({ signal, inJob: true }, async () => {
        if (call?.place.session.log.stored) await call.log.flush();
        signal.throwIfAborted();
        const result: unknown = await (typeof work === "function" ? work(signal) : work);
        return isStream(result) ? runner.drain(result) : result;
      }),
    );
    return runner.job;
  }

  /** The current call's jobs or, outside a call, all of the agent's. */
  list(): Job[] {
    return this.#runners().map(({ job }) => job);
  }

  /** A job by its id, or the latest with that name. Its `value` is the whole result. */
  // biome-ignore lint/suspicious/noExplicitAny: a cell knows what its job gives, and the type cannot.
  get(job: number | string): Job<any> | undefined {
    return this.list().findLast(({ id, name }) => id === job || name === job);
  }

  /** Cancels a job, and says whether it was running. */
  cancel(job: number | string): boolean {
    const found = this.get(job);
    const wasRunning = found?.status === "running";
    found?.cancel();
    return wasRunning;
  }

  #runners(): JobRunner[] {
    return (
      currentCall()?.jobs.all() ?? [...this.#calls.all().flatMap(({ jobs }) => jobs.all()), ...this.#own.waiting()]
    );
  }

  /**
   * A job that is started in one of the agent's calls is that call's. Any other waits a moment, so that an `act` in the
   * same method can take it. Failing that it goes to the call above, or else to the agent's `act` that is running.
   */
  #handOver(runner: JobRunner, call: Call | undefined): void {
    if (call?.jobs.isOf(this.#own)) {
      call.jobs.adopt(runner);
      return;
    }
    this.#own.keep(runner);
    (call ? queueMicrotask : setImmediate)(() => {
      const taker = call ?? this.#calls.all().findLast(({ task }) => task.kind === "act");
      if (taker && this.#own.take(runner)) taker.jobs.adopt(runner);
    });
  }
}

function isStream(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}
