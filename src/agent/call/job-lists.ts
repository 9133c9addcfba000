import type { JobStatus } from "../../log/events.ts";
import type { MembersOf } from "../../values/declared.ts";
import { clip } from "../../values/text.ts";
import { type Job, type JobOwner, JobRunner } from "./job.ts";

/** How many jobs that have ended can still be looked up. */
const keptWaiting = 100;
const keptInCall = 1000;

/** Numbers an agent's jobs, and keeps those that no call has taken yet. */
export class AgentJobs {
  readonly membersOf: MembersOf;
  readonly #lastLoggedId: () => number;
  readonly #waiting = new Set<JobRunner>();
  #lastId = 0;

  constructor(membersOf: MembersOf, lastLoggedId: () => number) {
    this.membersOf = membersOf;
    this.#lastLoggedId = lastLoggedId;
  }

  create(name: string, lastLoggedId: number = this.#lastLoggedId()): JobRunner {
    this.#lastId = Math.max(this.#lastId, lastLoggedId) + 1;
    return new JobRunner(this.#lastId, clip(name, 200), this.membersOf);
  }

  waiting(): JobRunner[] {
    return [...this.#waiting];
  }

  keep(runner: JobRunner): void {
    const ended = this.waiting().filter(({ isRunning }) => !isRunning);
    for (const old of ended.slice(0, -keptWaiting)) this.#waiting.delete(old);
    this.#waiting.add(runner);
  }

  /** Says whether the job was still waiting. */
  take(runner: JobRunner): boolean {
    return this.#waiting.delete(runner);
  }

  takeAll(): JobRunner[] {
    return this.waiting().filter((runner) => this.take(runner));
  }
}

/** A call's jobs. They are logged in it, wake it, and are cancelled with it. */
export class CallJobs {
  readonly #ofAgent: AgentJobs;
  readonly #owner: JobOwner;
  readonly #lastLoggedId: () => number;
  readonly #runners = new Map<number, JobRunner>();

  constructor(ofAgent: AgentJobs, owner: JobOwner, lastLoggedId: () => number) {
    this.#ofAgent = ofAgent;
    this.#owner = owner;
    this.#lastLoggedId = lastLoggedId;
  }

  isOf(agent: AgentJobs): boolean {
    return agent === this.#ofAgent;
  }

  create(name: string): JobRunner {
    return this.#ofAgent.create(name, this.#lastLoggedId());
  }

  adopt(runner: JobRunner): void {
    const oldest = this.#runners.size >= keptInCall && this.all().find(({ isRunning }) => !isRunning);
    if (oldest) this.#runners.delete(oldest.job.id);
    this.#runners.set(runner.job.id, runner);
    runner.reportTo(this.#owner);
  }

  /** Puts back a job that ended before a restart. The model has been told of it already. */
  restore(id: number, name: string, status: Exclude<JobStatus, "running">, outcome: unknown): void {
    const runner = new JobRunner(id, name, this.#ofAgent.membersOf);
    runner.end(status, outcome);
    this.#runners.set(id, runner);
  }

  get(id: number): Job | undefined {
    return this.#runners.get(id)?.job;
  }

  all(): JobRunner[] {
    return [...this.#runners.values()];
  }

  get anyRunning(): boolean {
    return this.#running().length > 0;
  }

  /** The running jobs, as the model is told of them. */
  describeRunning(): string {
    const names = this.#running().map(({ job }) => `${job.id} (${job.name})`);
    return clip(names.join(", "), 1000);
  }

  /** Logs what each stream has yielded since the last turn. */
  report(): void {
    for (const runner of this.#runners.values()) runner.report();
  }

  async stop(): Promise<void> {
    await Promise.all(this.#running().map((runner) => runner.stop()));
  }

  #running(): JobRunner[] {
    return this.all().filter(({ isRunning }) => isRunning);
  }
}
