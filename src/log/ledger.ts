import { addUsage, noUsage, type Usage } from "../values/usage.ts";
import type { EventOf, JobStatus, LogEvent } from "./events.ts";
import { applySaved, type SavedValue, type SavedValues } from "./saved.ts";

export type { SavedValues };

export interface CallRecord {
  start: EventOf<"call.start">;
  end?: EventOf<"call.end"> | undefined;
  /** With its children's. */
  usage: Usage;
  /** Requests begun, its children's and those that got no reply included. */
  turns: number;
  seconds: number;
  variables: SavedValues;
  jobs: Map<number, { name: string; status: JobStatus }>;
  /** An approval was put off beneath it, so `resume` may need its thread. */
  hasApproval?: true;
}

export interface ApprovalRecord {
  pending: EventOf<"approval.pending">;
  approved?: boolean;
  end?: EventOf<"approval.end">;
}

type Entries<M> = M extends Map<infer K, infer V> ? [K, V][] : never;

/** A ledger as JSON, for a checkpoint. */
export interface LedgerState {
  calls: (Omit<CallRecord, "variables" | "jobs"> & {
    variables: [string, SavedValue][];
    jobs: Entries<CallRecord["jobs"]>;
  })[];
  /** The id of each call that can go on, by its identity. */
  unfinished: [string, string][];
  finished: [identity: string, start: number, end: number][];
  fields: [string, [string, SavedValue][]][];
  approvals: [string, ApprovalRecord][];
  messageIds: string[];
  waiting: EventOf<"message">[];
  lastJob: number;
  usage: [string, Usage][];
}

export function newRecord(start: EventOf<"call.start">): CallRecord {
  return { start, usage: noUsage, turns: 0, seconds: 0, variables: new Map(), jobs: new Map() };
}

/** Failures that say nothing about the work itself, so that the call counts as unfinished. */
const interruptions = new Set(["aborted", "provider", "budget", "busy"]);

/** The first release put the class's name before the method's, so that renaming the class lost its calls. */
export function withoutClass(identity: string): string {
  return identity.replace(/^(\S*) [^\s.]*\./, "$1 ");
}

export function canContinue({ start, end }: CallRecord): boolean {
  return !end || (end.error !== undefined && (start.key !== undefined || interruptions.has(end.error.code)));
}

/** The arguments may be large, and only the log needs those of an approval that is settled. */
function withoutInvocation({ saved: _, data: __, ...pending }: ApprovalRecord["pending"]): ApprovalRecord["pending"] {
  return { ...pending, args: "" };
}

/** What a session's events add up to, apart from the prompts. Live and replayed events both come through `apply`. */
export class Ledger {
  readonly calls = new Map<string, CallRecord>();
  readonly byIdentity = new Map<string, CallRecord>();
  /** Keyed calls that finished before the checkpoint that this began from, with the seq of their first and last events. */
  readonly finished = new Map<string, LedgerState["finished"][number]>();
  readonly fields = new Map<string, SavedValues>();
  readonly approvals = new Map<string, ApprovalRecord>();
  readonly messageIds = new Set<string>();
  /** Messages that no call has taken yet. */
  readonly #waiting = new Map<string, EventOf<"message">>();
  #lastJob = 0;
  readonly #usage = new Map<string, Usage>();

  constructor(state?: LedgerState) {
    if (!state) return;
    for (const call of state.calls)
      this.calls.set(call.start.callId, { ...call, variables: new Map(call.variables), jobs: new Map(call.jobs) });
    for (const [identity, id] of state.unfinished) this.byIdentity.set(identity, this.calls.get(id) as CallRecord);
    for (const entry of state.finished) this.finished.set(entry[0], entry);
    for (const [agent, values] of state.fields) this.fields.set(agent, new Map(values));
    for (const [id, approval] of state.approvals) this.approvals.set(id, { ...approval });
    for (const id of state.messageIds) this.messageIds.add(id);
    for (const message of state.waiting) this.#waiting.set(message.id, message);
    for (const [agent, usage] of state.usage) this.#usage.set(agent, usage);
    this.#lastJob = state.lastJob;
  }

  state(): LedgerState {
    const unfinished: LedgerState["unfinished"] = [];
    const finished = [...this.finished.values()];
    for (const [identity, { start, end }] of this.byIdentity) {
      if (!end || this.calls.has(start.callId)) unfinished.push([identity, start.callId]);
      else finished.push([identity, start.seq, end.seq]);
    }
    return {
      calls: [...this.calls.values()].map((call) => ({
        ...call,
        variables: [...call.variables],
        jobs: [...call.jobs],
      })),
      unfinished,
      finished,
      fields: [...this.fields].map(([agent, values]) => [agent, [...values]]),
      approvals: [...this.approvals],
      messageIds: [...this.messageIds],
      waiting: [...this.#waiting.values()],
      lastJob: this.#lastJob,
      usage: [...this.#usage],
    };
  }

  get lastJob(): number {
    return this.#lastJob;
  }

  /** The approvals that were put off and are not settled, oldest first. */
  pendingApprovals(): EventOf<"approval.pending">[] {
    return [...this.approvals.values()].flatMap(({ pending, end }) => (end ? [] : pending));
  }

  /** Removes and gives the waiting messages that `wanted` picks. */
  takeMessages(wanted: (message: EventOf<"message">) => boolean): EventOf<"message">[] {
    return [...this.#waiting.values()].filter((message) => wanted(message) && this.#waiting.delete(message.id));
  }

  /** What an agent and its subagents have spent. */
  usage(agent: string): Usage {
    return this.#usage.get(agent) ?? noUsage;
  }

  apply(event: LogEvent): void {
    const call = this.calls.get(event.callId);
    switch (event.type) {
      case "call.start":
        this.#start(event);
        break;
      case "message":
        this.messageIds.add(event.id);
        if (event.callId) this.#waiting.delete(event.id);
        else this.#waiting.set(event.id, event);
        break;
      case "save":
        this.#save(event, call);
        break;
      case "approval.pending": {
        this.approvals.set(event.id, { pending: event });
        const origin = event.origin && this.calls.get(event.origin.callId);
        if (origin) origin.hasApproval = true;
        break;
      }
      case "approval.verdict":
      case "approval.end": {
        const approval = this.approvals.get(event.id);
        if (approval)
          Object.assign(approval, event.type === "approval.end" ? { end: event } : { approved: event.approved });
        if (approval?.end) approval.pending = withoutInvocation(approval.pending);
        break;
      }
      default:
        if (call) this.#advance(call, event);
    }
  }

  #start(start: EventOf<"call.start">): void {
    const call = newRecord(start);
    this.calls.set(start.callId, call);
    if (start.identity) this.byIdentity.set(withoutClass(start.identity), call);
  }

  #advance(call: CallRecord, event: LogEvent): void {
    switch (event.type) {
      case "call.resume":
        call.end = undefined;
        if (event.retry) Object.assign(call, { usage: noUsage, turns: 0, seconds: 0 });
        break;
      case "call.end":
        call.end = event;
        if (canContinue(call)) return;
        call.variables.clear();
        break;
      case "request":
        call.seconds = event.seconds;
        for (const payer of this.#lineage(call)) payer.turns++;
        break;
      case "fallback":
        // The request that follows is the same turn.
        for (const payer of this.#lineage(call)) payer.turns--;
        break;
      case "reply":
      case "spend":
        for (const payer of this.#lineage(call)) {
          payer.usage = addUsage(payer.usage, event.usage);
          if (event.type === "spend") payer.turns++;
        }
        this.#charge(call.start.agent, event.usage);
        break;
      case "job.start":
      case "job.end":
        this.#lastJob = Math.max(this.#lastJob, event.id);
        call.jobs.set(event.id, { name: event.name, status: event.type === "job.end" ? event.status : "running" });
        break;
      default:
    }
  }

  *#lineage(call: CallRecord | undefined): Generator<CallRecord> {
    for (; call; call = this.calls.get(call.start.parentId ?? "")) yield call;
  }

  #charge(agent: string, usage: Usage): void {
    // An agent that is on no field (`Class#call`) is gone after its call, so only its owners are charged.
    if (!agent.includes("#")) this.#usage.set(agent, addUsage(this.usage(agent), usage));
    if (agent) this.#charge(agent.slice(0, agent.lastIndexOf("/")), usage);
  }

  #save(event: EventOf<"save">, call: CallRecord | undefined): void {
    if (event.agent !== undefined) {
      const earlier = this.fields.get(event.agent);
      this.fields.set(event.agent, applySaved(earlier ?? new Map(), event, event.seq, !earlier));
    } else if (call) applySaved(call.variables, event, event.seq);
  }
}
