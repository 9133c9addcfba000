import type { ApprovalRequest, Middleware } from "../../agent/extend.ts";
import { Coder, type CoderOptions, type CoderProgress, type CoderResult } from "../../coder/index.ts";
import type { AgentEvent, LogEvent } from "../../log/events.ts";
import type { Change } from "../../tools/workspace/tree.ts";
import type { Workspace } from "../../tools/workspace/workspace.ts";
import { LacunaError } from "../../values/errors.ts";
import { untilAborted } from "../../values/signal.ts";
import { ConnectedCoder } from "./connected.ts";
import type { CoderFlags } from "./flags.ts";
import { placeOf, storeOf } from "./place.ts";
import { baselineOf, idOf, type Request, requestsIn } from "./requests.ts";

export type CodeEvent = AgentEvent | CoderProgress;

export interface Setup {
  folder: string;
  session: string;
  flags: CoderFlags;
}

/** The terminal, an editor or a pipe. */
export interface Front {
  show(event: CodeEvent): void;
  /** `method` is `cell` or `network.connect`. */
  approve(request: ApprovalRequest): Promise<boolean | { approved: false; reason: string }>;
  /** Whether a person is there, to be asked about each host. */
  isAttended: boolean;
}

export const commands = {
  undo: "put the files back as they were before the last request",
  redo: "take back the last /undo",
  continue: "go on with a request that was interrupted",
};

export type Outcome = ({ type: "result" } & CoderResult) | { type: "undo" | "redo"; changes: Change[] };

/** A `Coder` and its saved session, for any front. */
export class Conversation {
  readonly coder: Coder;
  readonly #flags: CoderFlags;
  readonly #workspace: Workspace | undefined;
  readonly #environment: AsyncDisposable;
  #running: { controller: AbortController; ended: Promise<unknown> } | undefined;
  /** Steering that came before the model was given the request. */
  #early: (() => Promise<void>)[] | undefined = [];

  constructor({ folder, session, flags }: Setup, front: Front) {
    const approve: Front["approve"] = (request) =>
      untilAborted(front.approve(request), this.#running?.controller.signal).catch(() => false);
    const allows = async (request: ApprovalRequest): Promise<boolean> => (await approve(request)) === true;
    const { environment, workspace } = placeOf(folder, flags, front.isAttended ? allows : undefined);
    const { model, turns, seconds, tokens, usd, plan } = flags;
    const options: CoderOptions = {
      ...{ environment, workspace, model, session, approve, store: storeOf(folder, flags) },
      limits: { turns, seconds, tokens, usd },
      // A plan is many calls, and limits hold for each alone.
      budget: plan ? { tokens, usd } : undefined,
      sandbox: flags.env === "sandbox" || undefined,
      middleware: flags.confirm ? confirming(approve) : [],
      onProgress: (progress) => front.show(progress),
      onEvent: async (event) => {
        front.show(event);
        if (event.type !== "state" && event.type !== "request") return;
        const early = this.#early ?? [];
        this.#early = undefined;
        await Promise.all(early.map((send) => send()));
      },
    };
    this.coder = flags.mcp ? new ConnectedCoder(options, flags.mcp) : new Coder(options);
    this.#flags = flags;
    this.#workspace = workspace;
    this.#environment = environment;
  }

  get isWorking(): boolean {
    return this.#running !== undefined;
  }

  log(): Promise<LogEvent[]> {
    return this.coder.events.find();
  }

  /** The last request, if it was cut off. */
  async unfinished(): Promise<Request | undefined> {
    const last = requestsIn(await this.log()).done.at(-1);
    return last?.finished ? undefined : last;
  }

  /** Carries out a task, or one of the `commands`. */
  async submit(text: string): Promise<Outcome> {
    if (this.#running) throw new LacunaError("busy", "A request is still running. Interrupt it first.");
    const controller = new AbortController();
    const ended = this.#perform(text, controller.signal);
    this.#running = { controller, ended: ended.catch(() => {}) };
    try {
      return await ended;
    } finally {
      this.#running = undefined;
      // No call took them, so they wait in the log for the next.
      await Promise.allSettled(this.#early?.splice(0).map((send) => send()) ?? []);
      this.#early = [];
    }
  }

  async steer(text: string, id?: string): Promise<void> {
    const send = (): Promise<void> => this.coder.send(text, { id: id && `steer ${id}` });
    if (this.#early) this.#early.push(send);
    else await send();
  }

  interrupt(): void {
    this.#running?.controller.abort(new LacunaError("aborted", "Interrupted."));
  }

  async close(): Promise<void> {
    this.interrupt();
    await this.#running?.ended;
    await this.coder[Symbol.asyncDispose]().finally(() => this.#environment[Symbol.asyncDispose]());
  }

  async #perform(text: string, signal: AbortSignal): Promise<Outcome> {
    const command = text.trim();
    if (command === "/undo" || command === "/redo") return this.#travel(command === "/undo" ? "undo" : "redo");
    const { check, plan } = this.#flags;
    const request =
      command === "/continue"
        ? await this.unfinished()
        : { task: text, check, plan, key: idOf({ kind: "request", check, plan }) };
    if (!request) throw new LacunaError("invalid", "There is no unfinished request to go on with. Give a new task.");
    const since = baselineOf(requestsIn(await this.log()), request.key);
    const options = { since, key: request.key, check: check ?? request.check, plan: request.plan, signal };
    return { type: "result", ...(await this.coder.work(request.task, options)) };
  }

  async #travel(type: "undo" | "redo"): Promise<Outcome> {
    const workspace = this.#workspace;
    if (!workspace) throw new LacunaError("invalid", `/${type} needs checkpoints, which --no-checkpoints turned off.`);
    const { done, undone } = requestsIn(await this.log());
    const target = type === "undo" ? done.at(-1)?.start : undone.at(-1)?.replaced;
    if (!target) throw new LacunaError("invalid", `There is nothing to ${type}.`);
    const replaced = await workspace.rollback(target);
    const changes = await workspace.changes(replaced, target);
    const text =
      type === "undo"
        ? "I have undone my last request: the files are as they were before it. Do not do it again unless I ask."
        : "I have taken back my last undo: the files are as they were before it.";
    await this.coder.send(text, { id: idOf(type === "undo" ? { kind: type, replaced } : { kind: type }) });
    return { type, changes };
  }
}

function confirming(approve: Front["approve"]): Middleware {
  return {
    async cell({ code }, next) {
      const answer = await approve({ id: crypto.randomUUID(), method: "cell", args: [code] });
      if (answer === true) return next();
      const reason = answer ? ` The reason given: ${answer.reason}` : "";
      return { status: "refused", output: `The user declined this cell, so nothing ran.${reason}` };
    },
  };
}
