import type { CallShapes } from "../contract/types.ts";
import type { LogEvent, NewEvent, Streamed } from "../log/events.ts";
import type { CallRecord } from "../log/ledger.ts";
import type { Model } from "../models/model.ts";
import type { History } from "../prompt/history.ts";
import type { Task } from "../prompt/task.ts";
import { LacunaError } from "../values/errors.ts";
import { type Media, toMediaPart } from "../values/media.ts";
import type { Usage } from "../values/usage.ts";
import { Clock } from "./clock.ts";
import { type Core, type Listener, notify, type Place } from "./core.ts";
import { sha256 } from "./fingerprint.ts";
import { Inbox } from "./inbox.ts";
import { Occurrences } from "./occurrences.ts";
import type { Given, Limits } from "./options.ts";
import { defaultLimits, type Resolved } from "./resolve.ts";
import type { Session } from "./session.ts";
import type { Work } from "./work.ts";

/** All that is settled about a call before it starts. */
export interface Plan {
  /** The call's id, unless it turns out to continue an earlier one. */
  id: string;
  task: Task;
  /** The declarations that cells are checked against. */
  shapes: CallShapes | undefined;
  place: Place;
  parent: Call | undefined;
  /** The parent's cell that makes the call. */
  cell: string | undefined;
  /** The agents whose budgets the call spends, beside those of the calls above it. */
  payers: readonly Place[];
  options: Resolved;
  given: Given;
  listeners: ReadonlySet<Listener>;
  /** The jobs that the developer's code started for it. */
  jobs: readonly Work[];
  onEnd?(usage: Usage): void;
}

/** A running `predict` or `act`. What must outlive the process is not here but in the log. */
export class Call {
  readonly id: string;
  readonly plan: Plan;
  readonly model: Model;
  readonly core: Core;
  readonly session: Session;
  readonly thread: string;
  /** `class.method`, for errors. */
  readonly name: string;
  readonly limits: Required<Limits>;
  readonly clock: Clock;
  readonly inbox = new Inbox();
  readonly jobs = new Map<number, Work>();
  readonly children = new Set<Promise<unknown>>();
  /** Of the calls that it makes. */
  readonly occurrences = new Occurrences();
  readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  /** The synchronous methods that the model has been told to await. */
  readonly madeAsync = new Set<string>();
  /** Heartbeats since the last real news. */
  beats = 0;
  ended = false;

  constructor(id: string, thread: string, plan: Plan, model: Model) {
    this.id = id;
    this.thread = thread;
    this.plan = plan;
    this.model = model;
    this.core = plan.place.core;
    this.session = plan.place.session;
    this.name = `${plan.task.contract.agent.name}.${plan.task.contract.method}`;
    this.limits = { ...defaultLimits, ...plan.options.limits };
    this.clock = new Clock(this.limits.seconds, () => this.controller.abort(this.overLimit("seconds")));
  }

  get record(): CallRecord {
    return this.session.ledger.calls.get(this.id) as CallRecord;
  }

  get history(): History {
    return this.session.threads.get(this.thread) as History;
  }

  /** This call, then those above it. */
  lineage(): Call[] {
    return [this, ...(this.plan.parent?.lineage() ?? [])];
  }

  runningJobs(): Work[] {
    return [...this.jobs.values()].filter((work) => work.job.status === "running");
  }

  /** Work that ignored its signal may report after the end, when the session is no longer held. That is dropped. */
  emit(body: NewEvent): LogEvent | undefined {
    if (this.ended) return undefined;
    const event = this.session.log.append(this.id, body);
    notify(this.plan.listeners, event);
    return event;
  }

  stream(body: Streamed): void {
    if (this.plan.listeners.size === 0) return;
    notify(this.plan.listeners, { seq: this.session.log.seq, time: Date.now(), callId: this.id, ...body });
  }

  /** Reads media, and gives a function that logs what is new of it and returns the hashes. */
  async readMedia(media: readonly Media[]): Promise<() => { media?: string[] }> {
    const parts = await Promise.all(media.map(toMediaPart));
    return () => {
      const hashes = parts.map((part) => {
        const hash = sha256(`${part.mediaType} ${part.data}`);
        if (!this.session.threads.media.has(hash)) this.emit({ type: "media", hash, part });
        return hash;
      });
      return hashes.length > 0 ? { media: hashes } : {};
    };
  }

  /** The wait before the next heartbeat. */
  heartbeatMs(): number {
    return (this.plan.options.heartbeatSeconds ?? 600) * 1000 * 2 ** this.beats;
  }

  overLimit(name: keyof Limits): LacunaError {
    return new LacunaError(
      "limit",
      `${this.name} reached limits.${name} (${this.limits[name]}). Raise it to go further.`,
    );
  }
}
