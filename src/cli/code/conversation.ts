import { type ApprovalRequest, type Middleware, withOptions } from "../../agent/extend.ts";
import type { Coder, CoderOptions, CoderProgress, CoderResult } from "../../coder/index.ts";
import { local } from "../../environment/local.ts";
import { Spending } from "../../eval/attempt/spending.ts";
import type { AgentEvent, LogEvent } from "../../log/events.ts";
import { resolveModel } from "../../models/index.ts";
import { Shell } from "../../tools/shell/shell.ts";
import type { Change } from "../../tools/workspace/tree.ts";
import type { Workspace } from "../../tools/workspace/workspace.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { Image } from "../../values/media.ts";
import { untilAborted } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { ConnectedCoder, WebCoder } from "./agents.ts";
import { Approvals, type Ask } from "./approvals.ts";
import { commandIn } from "./commands.ts";
import type { CoderFlags } from "./flags.ts";
import { placeOf, storeOf, usersVariables } from "./place.ts";
import { baselineOf, idOf, type Request, requestsIn } from "./requests.ts";
import { forget, remembered, rememberModel, settingsPath } from "./settings.ts";

export type CodeEvent = AgentEvent | CoderProgress | { type: "address"; address: string };

export interface Setup {
  folder: string;
  session: string;
  /** `/model` and approvals change them, so that a conversation which follows `/clear` keeps those. */
  flags: CoderFlags;
  /** About settings that were passed over. */
  warnings?: string[];
}

export function newSession(): string {
  return `code-${crypto.randomUUID().slice(0, 8)}`;
}

/** The terminal, an editor or a pipe. */
export interface Front {
  show(event: CodeEvent): void;
  approve: Ask;
  /** Whether a person is there, to be asked about each host. */
  isAttended: boolean;
}

/** What a command has to say. A `diff` is a unified one. */
export type Told = { type: "notice" | "diff" | "output"; text: string };

export type Outcome = ({ type: "result" } & CoderResult) | { type: "undo" | "redo"; changes: Change[] } | Told;

const notice = (text: string): Told => ({ type: "notice", text });

/** A `Coder` and its saved session, for any front. */
export class Conversation {
  readonly coder: Coder;
  readonly #folder: string;
  readonly #flags: CoderFlags;
  readonly #front: Front;
  readonly #approvals: Approvals;
  readonly #workspace: Workspace | undefined;
  readonly #environment: AsyncDisposable;
  #running: { controller: AbortController; ended: Promise<unknown> } | undefined;
  /** Steering that came before the model was given the request. */
  #early: (() => Promise<void>)[] | undefined = [];
  #spending = new Spending();
  /** A plan is many calls, and limits hold for each alone. This holds a request's calls to them together. */
  readonly #capped: Middleware = {
    request: async (_, next) => {
      const refusal = this.#spending.refusal();
      if (refusal) throw refusal;
      const reply = await next();
      this.#spending.charge(reply.usage);
      return reply;
    },
  };

  constructor({ folder, session, flags }: Setup, front: Front) {
    const ask: Ask = (request) =>
      untilAborted(front.approve(request), this.#running?.controller.signal).catch(() => false);
    const approvals = new Approvals(folder, flags, ask, front.isAttended);
    const { approve, middleware } = approvals;
    const allows = async (request: ApprovalRequest): Promise<boolean> => (await approve(request)) === true;
    const { environment, workspace } = placeOf(folder, flags, front.isAttended ? allows : undefined);
    const { model, turns, seconds, tokens, usd, plan } = flags;
    const options: CoderOptions = {
      ...{ environment, workspace, model, session, approve, store: storeOf(folder, flags) },
      limits: { turns, seconds, tokens, usd },
      budget: plan ? { tokens, usd } : undefined,
      sandbox: flags.env === "sandbox" || undefined,
      middleware: [this.#capped, ...middleware],
      onProgress: (progress) => front.show(progress),
      onEvent: async (event) => {
        front.show(event);
        if (event.type !== "state" && event.type !== "request") return;
        const early = this.#early ?? [];
        this.#early = undefined;
        await Promise.all(early.map((send) => send()));
      },
    };
    this.coder = flags.mcp ? new ConnectedCoder(options, flags, flags.mcp) : new WebCoder(options, flags);
    this.#folder = folder;
    this.#front = front;
    this.#approvals = approvals;
    this.#flags = flags;
    this.#workspace = workspace;
    this.#environment = environment;
  }

  get isWorking(): boolean {
    return this.#running !== undefined;
  }

  get model(): string | undefined {
    return this.#flags.model;
  }

  log(): Promise<LogEvent[]> {
    return this.coder.events.find();
  }

  /** The last request, if it was cut off. */
  async unfinished(): Promise<Request | undefined> {
    const last = requestsIn(await this.log()).done.at(-1);
    return last?.finished || last?.isRefused ? undefined : last;
  }

  /** Carries out a task, or one of the `commands`. */
  submit(text: string, images: Image[] = []): Promise<Outcome> {
    return this.#alone((signal) => withOptions({ model: this.model }, () => this.#perform(text, images, signal)));
  }

  /** Runs the user's own command as their shell would, unconfined. Unless it `isPrivate`, the model is told of it. */
  runCommand(command: string, isPrivate: boolean): Promise<Outcome> {
    return this.#alone(async (signal) => {
      await using environment = local({ workspace: this.#folder, env: usersVariables() });
      await using shell = new Shell({ environment });
      const { code, output, stopped } = await shell.run(command, { seconds: 3600, signal });
      const text = [output.trimEnd(), stopped, code !== 0 && `Exit code ${code}.`].filter(Boolean).join("\n");
      const told = `I ran this myself, outside your sandbox. It is no request.\n$ ${command}\n${clip(text, 20_000)}`;
      if (!isPrivate) await this.coder.send(told, { id: idOf({ kind: "shell", command }) });
      return { type: "output", text: text || "(no output)" };
    });
  }

  async #alone(work: (signal: AbortSignal) => Promise<Outcome>): Promise<Outcome> {
    if (this.#running) throw new LacunaError("busy", "A request is still running. Interrupt it first.");
    this.#spending = new Spending(this.#flags);
    const controller = new AbortController();
    const ended = work(controller.signal);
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

  async #perform(text: string, images: Image[], signal: AbortSignal): Promise<Outcome> {
    const { name, argument = "" } = commandIn(text) ?? {};
    const { check, plan } = this.#flags;
    const fresh = (task: string, plan: boolean | undefined): Promise<Outcome> =>
      this.#work({ task, check, plan, key: idOf({ kind: "request", check, plan }) }, images, signal);
    switch (name) {
      case undefined:
        return fresh(text, plan);
      case "plan":
        if (!argument) throw new LacunaError("invalid", "Give the task too, as in: /plan Split the parser in two");
        this.#checkpoints(name);
        return fresh(argument, true);
      case "continue": {
        const request = await this.unfinished();
        if (!request)
          throw new LacunaError("invalid", "There is no unfinished request to go on with. Give a new task.");
        return this.#work(request, await this.#imagesOf(request), signal);
      }
      case "undo":
      case "redo":
        return this.#travel(name);
      case "diff": {
        const workspace = this.#checkpoints(name);
        const start = requestsIn(await this.log()).done[0]?.start;
        const diff = start && (await workspace.diff(start));
        return diff ? { type: "diff", text: diff } : notice("No file has changed in this conversation.");
      }
      case "compact":
        return notice(`The conversation goes on from this summary:\n${await this.coder.compact(argument, { signal })}`);
      case "model":
        return argument
          ? this.#choose(argument)
          : notice(`The model is ${this.model ?? "not set"}. /model provider/name changes it.`);
      case "settings":
        if (argument && argument !== "forget") throw new LacunaError("invalid", "Type /settings, or /settings forget.");
        if (!argument) return notice(`From ${settingsPath()}:\n${JSON.stringify(remembered(this.#folder), null, 2)}`);
        await forget(this.#folder);
        return notice("This project's settings and approvals are forgotten, from the next start on.");
      case "login":
      case "logout":
        return this.#sign(name, argument || undefined, signal);
    }
  }

  async #work(request: Omit<Request, "start" | "finished">, images: Image[], signal: AbortSignal): Promise<Outcome> {
    const { key, plan, task } = request;
    const judge = plan ? this.#approvals.review : undefined;
    let verdict: unknown;
    const review: typeof judge = judge && (async (steps) => (verdict = await judge(steps)));
    const since = baselineOf(requestsIn(await this.log()), key);
    const options = { since, key, check: this.#flags.check ?? request.check, plan, review, images, signal };
    try {
      return { type: "result", ...(await this.coder.work(task, options)) };
    } catch (error) {
      if (verdict !== false || signal.aborted) throw error;
      await this.coder.send("I have refused your last plan. Do not carry it out.", { id: idOf({ kind: "refusal" }) });
      return notice(messageOf(error));
    }
  }

  /** A call goes on under its key only with the values that it began with. */
  async #imagesOf({ key }: Request): Promise<Image[]> {
    const { events } = this.coder;
    const after = (await events.find({ type: "message" })).find(({ id }) => id.startsWith(key))?.seq;
    const [task] = await events.find({ type: "task", after });
    const media = task?.media ? await events.find({ type: "media" }) : [];
    const parts = task?.media?.flatMap((hash) => media.find((event) => event.hash === hash)?.part ?? []) ?? [];
    return parts.map(({ data, name }) => new Image(Buffer.from(data, "base64"), name));
  }

  async #choose(model: string): Promise<Outcome> {
    // A wrong name or a missing key leaves the model as it was.
    await resolveModel(model);
    this.#flags.model = model;
    await rememberModel(this.#folder, model).catch((error: unknown) => process.emitWarning(messageOf(error)));
    return notice(
      `The model is now ${model}.${process.env.LACUNA_MODEL ? " At the next start, LACUNA_MODEL wins." : ""}`,
    );
  }

  async #sign(way: "login" | "logout", server: string | undefined, signal: AbortSignal): Promise<Outcome> {
    if (!(this.coder instanceof ConnectedCoder))
      throw new LacunaError("invalid", "No MCP server is named. Pass --mcp.");
    const show = (address: string): void => this.#front.show({ type: "address", address });
    await (way === "login" ? this.coder.mcp.signIn({ server, show, signal }) : this.coder.mcp.signOut(server));
    return notice(way === "login" ? "Signed in." : "Signed out.");
  }

  #checkpoints(command: string): Workspace {
    if (this.#workspace) return this.#workspace;
    throw new LacunaError("invalid", `/${command} needs checkpoints, which --no-checkpoints turned off.`);
  }

  async #travel(type: "undo" | "redo"): Promise<Outcome> {
    const workspace = this.#checkpoints(type);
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
