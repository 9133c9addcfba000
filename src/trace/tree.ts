// A session's log as a tree. Browsers load this file, so it imports nothing from Node.
import type { ApprovalStatus, CellStatus, EventOf, JobStatus, LogEvent } from "../log/events.ts";
import { notes } from "../prompt/wording.ts";
import { addUsage, noUsage, type Usage } from "../values/usage.ts";
import { object, parsed, string } from "./loose.ts";

interface Shared {
  /** That of the event which opened the node. It is the node's id, and a turn's is what `promptAt` takes. */
  seq: number;
  /** The parent's `seq`. */
  parent: number | undefined;
  callId: string;
  /** `Class.method`, the model, the tool, the method or the job's name. */
  name: string;
  /**
   * The log cannot tell work that is running from work whose process was killed, until that is resumed. `deferred` is a
   * method whose approval is still to come, or a cell that stopped there.
   */
  status: CellStatus | JobStatus | ApprovalStatus | "deferred";
  /** Milliseconds since the epoch. A turn ends with its last cell; a job may end after the nodes above it. */
  start: number;
  end: number | undefined;
  /** With that of all nodes beneath. */
  usage: Usage;
  /** The task, the code or the arguments. */
  input: string;
  /** The result, the reply's text, the output or the error. */
  output: string;
  /** What else happened here: notes, messages, state, `say`, approvals, summaries and a job's reports. */
  events: LogEvent[];
  children: TreeNode[];
}

export type CallNode = Shared & { kind: "call"; opened: EventOf<"call.start">; code?: string; media?: string[] };
/** `number` counts the session's requests from 1. `reply.usage` and `reply.ms` are the request's alone. */
export type TurnNode = Shared & { kind: "turn"; number: number; aside: boolean; reply?: EventOf<"reply"> };
export type CellNode = Shared & { kind: "cell"; id: string; media?: string[] };
export type WorkNode = Shared & { kind: "method" | "job" };

/** A call holds turns, a turn cells, and a cell the methods, jobs and calls that it started. */
export type TreeNode = CallNode | TurnNode | CellNode | WorkNode;

/** What later events of a thread refer to. It outlasts a call, since the next one closes what a crash left open. */
interface Thread {
  turn?: TurnNode;
  cell?: CellNode | undefined;
  cells: Map<string, CellNode>;
  jobs: Map<number, WorkNode>;
}

interface Call {
  node: CallNode;
  thread: Thread;
  waiting?: TurnNode | undefined;
  methods: Map<number, WorkNode>;
  /** The approvals that were put off, by id, with the error that stands for each and the method that threw it. */
  deferred: Map<string, { error: string; method?: WorkNode }>;
}

/** Give it a session's events in order. Each costs time in proportion to its depth, and changes nodes in place. */
export class Tree {
  readonly roots: CallNode[] = [];
  /** By `seq`, in order. */
  readonly nodes = new Map<number, TreeNode>();
  readonly turns: TurnNode[] = [];
  usage: Usage = noUsage;
  readonly #calls = new Map<string, Call>();
  readonly #threads = new Map<string, Thread>();

  constructor(events: Iterable<LogEvent> = []) {
    for (const event of events) this.apply(event);
  }

  /** Gives the node that the event belongs to, if any. */
  apply(event: LogEvent): TreeNode | undefined {
    if (event.type === "call.start") return this.#call(event);
    const call = this.#calls.get(event.callId);
    if (!call) return undefined;
    const { node, thread, methods, deferred } = call;
    switch (event.type) {
      case "call.resume":
        cutOff(call, undefined);
        node.events.push(event);
        return Object.assign(node, { status: "running", end: undefined, output: "", code: undefined } as const);
      case "call.end":
        if (event.error && call.waiting) close(call.waiting, event.time, "error", event.error.message);
        cutOff(call, event.time);
        if (event.error) node.code = event.error.code;
        return close(node, event.time, event.error ? "error" : "ok", event.error?.message ?? event.result);
      case "task":
        return Object.assign(node, { input: event.text }, event.media && { media: event.media });
      case "request":
        return this.#turn(call, event);
      case "reply":
        return this.#reply(call, event);
      case "fallback":
        if (call.waiting) close(call.waiting, event.time, "error", event.reason);
        call.waiting = undefined;
        node.events.push(event);
        return node;
      case "spend":
        return this.#charge(thread.cell ?? node, event.usage);
      case "cell.start":
        return this.#cell(call, event, event.code);
      case "cell.end":
        return this.#endCell(call, event);
      case "invoke.start": {
        const base = shared(event, event.method, event.args);
        const method = this.#add(thread.cells.get(event.cell) ?? node, { kind: "method", ...base });
        methods.set(event.seq, method);
        return method;
      }
      case "invoke.end":
        return endMethod(call, event);
      case "approval.pending":
        deferred.set(event.id, { error: notes.pending(event.method) });
        return keep(thread.cell ?? node, event);
      case "approval.end": {
        const method = deferred.get(event.id)?.method;
        deferred.delete(event.id);
        return method ? close(method, method.end, event.status, event.text) : keep(thread.cell ?? node, event);
      }
      case "job.start": {
        const job = this.#add(thread.cell ?? node, { kind: "job", ...shared(event, event.name) });
        thread.jobs.set(event.id, job);
        return job;
      }
      case "job.report":
        return keep(thread.jobs.get(event.id) ?? node, event);
      case "job.end": {
        const job = thread.jobs.get(event.id);
        return job && close(job, endOf(event), event.status, event.text);
      }
      case "media":
      case "prefix":
      case "save":
        return undefined;
      default:
        return keep(thread.cell ?? node, event);
    }
  }

  /** The node, then those above it. */
  *lineage(node: TreeNode | undefined): Generator<TreeNode> {
    for (; node; node = this.nodes.get(node.parent ?? -1)) yield node;
  }

  #add<Node extends TreeNode>(parent: TreeNode | undefined, node: Node): Node {
    node.parent = parent?.seq;
    parent?.children.push(node);
    this.nodes.set(node.seq, node);
    return node;
  }

  #call(opened: EventOf<"call.start">): CallNode {
    const above = this.#calls.get(opened.parentId ?? "");
    const parent = above && (above.thread.cells.get(opened.cell ?? "") ?? above.thread.cell ?? above.node);
    const name = `${opened.class}.${opened.method}`;
    const node = this.#add<CallNode>(parent, { kind: "call", ...shared(opened, name), opened });
    if (!parent) this.roots.push(node);
    const thread = this.#threads.get(opened.thread) ?? { cells: new Map(), jobs: new Map() };
    this.#threads.set(opened.thread, thread);
    this.#calls.set(opened.callId, { node, thread, methods: new Map(), deferred: new Map() });
    return node;
  }

  #turn(call: Call, request: EventOf<"request">): TurnNode {
    // A message overtook it, or it did not fit and is followed by a summary.
    if (call.waiting) close(call.waiting, request.time, "cancelled");
    const own = { number: this.turns.length + 1, aside: request.aside === true };
    call.waiting = this.#add<TurnNode>(call.node, { kind: "turn", ...shared(request, request.model), ...own });
    if (!request.aside) call.thread.turn = call.waiting;
    this.turns.push(call.waiting);
    return call.waiting;
  }

  #reply(call: Call, reply: EventOf<"reply">): TreeNode {
    const turn = call.waiting;
    call.waiting = undefined;
    const text = reply.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    if (turn) close(turn, reply.time, reply.finish === "stop" ? "ok" : "error", text).reply = reply;
    return this.#charge(turn ?? call.node, reply.usage);
  }

  #cell({ node, thread }: Call, event: EventOf<"cell.start" | "cell.end">, code?: string): CellNode {
    const part = thread.turn?.reply?.parts.find((one) => one.type === "call" && one.id === event.id);
    const { name, input } = part?.type === "call" ? part : { name: "run", input: "" };
    const base = shared(event, name, code ?? string(object(parsed(input)).code) ?? input);
    thread.cell = this.#add<CellNode>(thread.turn ?? node, { kind: "cell", ...base, id: event.id });
    thread.cells.set(event.id, thread.cell);
    return thread.cell;
  }

  #endCell(call: Call, event: EventOf<"cell.end">): CellNode {
    // A refused cell never started.
    const cell = call.thread.cell?.id === event.id ? call.thread.cell : this.#cell(call, event);
    call.thread.cell = undefined;
    if (event.media) cell.media = event.media;
    const waits =
      event.status === "error" && [...call.deferred.values()].some(({ error }) => event.output.includes(error));
    close(cell, endOf(event), waits ? "deferred" : event.status, event.output);
    const turn = this.nodes.get(cell.parent ?? -1);
    if (turn?.kind === "turn") turn.end = cell.end ?? turn.end;
    return cell;
  }

  #charge(node: TreeNode, usage: Usage): TreeNode {
    for (const payer of this.lineage(node)) payer.usage = addUsage(payer.usage, usage);
    this.usage = addUsage(this.usage, usage);
    return node;
  }
}

/** Whether the node itself went wrong. The call above it may still have succeeded. */
export function isFailure({ status }: TreeNode): boolean {
  return ["error", "invalid", "refused", "failed", "outdated", "interrupted"].includes(status);
}

/** Each node before those beneath it, with its depth. */
export function* walk(nodes: readonly TreeNode[], depth = 0): Generator<[node: TreeNode, depth: number]> {
  for (const node of nodes) {
    yield [node, depth];
    yield* walk(node.children, depth + 1);
  }
}

function shared({ seq, callId, time }: LogEvent, name: string, input = ""): Shared {
  const open = { status: "running", start: time, end: undefined, usage: noUsage } as const;
  return { seq, parent: undefined, callId, name, ...open, input, output: "", events: [], children: [] };
}

function close<Node extends TreeNode>(
  node: Node,
  end: number | undefined,
  status: Shared["status"],
  output = "",
): Node {
  return Object.assign(node, { end, status, output });
}

function endMethod(
  { methods, deferred }: Call,
  { start, time, error, result }: EventOf<"invoke.end">,
): WorkNode | undefined {
  const method = methods.get(start);
  if (!method) return undefined;
  methods.delete(start);
  if (error === undefined) return close(method, time, "ok", result);
  const approval = [...deferred.values()].find((one) => !one.method && error.includes(one.error));
  if (approval) approval.method = method;
  return close(method, time, approval ? "deferred" : "error", error);
}

function keep(node: TreeNode, event: LogEvent): TreeNode {
  node.events.push(event);
  return node;
}

/** Interrupted work may be closed only at a restart, however much later that is, so its end is not known. */
function endOf({ status, time }: EventOf<"cell.end" | "job.end">): number | undefined {
  return status === "interrupted" ? undefined : time;
}

/** Closes the request and the methods that will get no event of their own. */
function cutOff(call: Call, end: number | undefined): void {
  for (const node of [call.waiting, ...call.methods.values()]) {
    if (node?.status === "running") close(node, end, "interrupted");
  }
  call.waiting = undefined;
  call.methods.clear();
}
