import type { Checker } from "../cells/check/index.ts";
import type { Cell, Executor, Outcome } from "../cells/executor.ts";
import type { CellStatus, NewEvent } from "../log/events.ts";
import { notes } from "../prompt/wording.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import type { Media } from "../values/media.ts";
import { follow, onAbort, untilAborted } from "../values/signal.ts";
import { type Gate, gateOf } from "./approval.ts";
import type { Call } from "./call.ts";
import { type CellFrame, currentFrame, within } from "./frame.ts";
import { intercept } from "./intercept.ts";
import { listJobs, newWork } from "./jobs.ts";
import { through } from "./resolve.ts";
import { judge, type Result } from "./result.ts";
import { saveFields } from "./saving.ts";
import { openScope } from "./scope.ts";
import { SavedVariables } from "./variables.ts";

/** A cell that ends this soon after a message arrives was computing, not waiting. */
const settleMs = 20;

type CellEnd = Extract<NewEvent, { type: "cell.end" }>;

interface Report {
  status: CellStatus;
  output: string;
}

const lines = (...texts: string[]): string => texts.filter(Boolean).join("\n");

/** Takes each of a call's cells from code to what the model is told: check, run, wait, judge, save. */
export class Cells {
  readonly #call: Call;
  readonly #executor: Executor;
  readonly #checker: Checker | undefined;
  readonly #variables: SavedVariables;
  readonly #gate: Gate;
  readonly #shown: Media[];
  #refusedCode: string | undefined;
  #finishRefused = false;
  #result: Result | undefined;

  static async open(call: Call): Promise<Cells> {
    const shown: Media[] = [];
    const { executor, checker } = await openScope(call, { shown, beforeFinish: () => cells.#beforeFinish() });
    const cells: Cells = new Cells(call, executor, checker, shown);
    return cells;
  }

  private constructor(call: Call, executor: Executor, checker: Checker | undefined, shown: Media[]) {
    this.#call = call;
    this.#executor = executor;
    this.#checker = checker;
    this.#shown = shown;
    this.#gate = gateOf(call);
    this.#variables = new SavedVariables(call, executor);
  }

  async resume(failure: string | undefined): Promise<void> {
    const lost = this.#variables.restore();
    this.#call.emit({ type: "note", text: notes.resumed(failure, this.#executor.names(), lost) });
  }

  /** The caller logs `end`, since it must go with the call's own end when there is a result. */
  async run(id: string, code: string): Promise<{ end: CellEnd; result: Result | undefined }> {
    const call = this.#call;
    this.#result = undefined;
    const wrappers = call.plan.options.middleware.map(
      (layer) =>
        layer.cell &&
        ((input: string, next: (changed?: string) => Promise<Report>) =>
          layer.cell?.({ callId: call.id, code: input }, next) ?? next()),
    );
    let report: Report;
    let logMedia = (): { media?: string[] } => ({});
    try {
      report = await untilAborted(
        through(wrappers, code, (last) => this.#attempt(id, last)),
        call.signal,
      );
      logMedia = await call.readMedia(this.#shown.splice(0));
    } catch (error) {
      call.signal.throwIfAborted();
      await call.session.log.flush();
      if (error instanceof LacunaError && error.code === "unsupported") throw error;
      report = { status: "error", output: messageOf(error) };
    }
    const result = report.status === "finished" ? this.#result : undefined;
    if (!result) await this.#variables.save();
    saveFields(call);
    const { status, output } = report;
    return { end: { type: "cell.end", id, status, output: output || notes.noOutput, ...logMedia() }, result };
  }

  async close(): Promise<void> {
    await Promise.all(this.#call.runningJobs().map((work) => work.stop()));
    // Only a call that failed can go on later, and needs its variables as they are now.
    if (!this.#result) await this.#variables.save().catch(() => {});
    await this.#executor.close();
  }

  async #attempt(id: string, code: string): Promise<Report> {
    const call = this.#call;
    const insists = code === this.#refusedCode;
    const refusal = insists ? undefined : await this.#checker?.check(code, this.#executor.names());
    this.#refusedCode = refusal === undefined ? undefined : code;
    if (refusal !== undefined) return { status: "refused", output: notes.refused(refusal) };
    // The reply did not know of the message, which may be "stop".
    if (call.inbox.has("message")) return { status: "refused", output: notes.overtaken };

    call.emit({ type: "cell.start", id, code });
    await call.session.log.flush();
    call.signal.throwIfAborted();
    intercept(call.core, call.plan.task.contract.agent.confirms, call.plan.task.values);
    const frame: CellFrame = { id, detached: false, invoked: 0 };
    const own = new AbortController();
    const { signal } = own;
    const inCell = { cell: frame, gate: this.#gate, signal, inMethod: undefined, inJob: false, approvalId: undefined };
    const cell = within(inCell, () => this.#executor.run(code));
    this.#checker?.ran(code);
    // This stays in force after the cell, since what the cell started may go on.
    follow(call.signal, own);
    const off = onAbort(signal, () => cell.stop(messageOf(signal.reason)));
    void cell.outcome.then(off);
    const outcome = await this.#wait(cell);
    if (!outcome) return this.#detach(cell, frame, own, code);
    await untilAborted(Promise.allSettled(this.#gate.asking), call.signal);
    if (outcome.status === "finished") return this.#finish(cell.takeOutput(), outcome.value);
    return { status: outcome.status, output: describe(cell, outcome) };
  }

  /** The cell's outcome, or undefined if it is still waiting when a user writes or a heartbeat is due. */
  async #wait(cell: Cell): Promise<Outcome | undefined> {
    const { inbox, signal, clock } = this.#call;
    let outcome: Outcome | undefined;
    void cell.outcome.then((ended) => {
      outcome = ended;
      inbox.poke();
    });
    const stirred = (): boolean => outcome !== undefined || inbox.has("message");
    while (!(await inbox.until(stirred, this.#call.heartbeatMs(), signal))) {
      if (clock.paused) continue;
      this.#call.beats++;
      return undefined;
    }
    await inbox.until(() => outcome !== undefined, settleMs, signal);
    return outcome;
  }

  #detach(cell: Cell, frame: CellFrame, own: AbortController, code: string): Report {
    frame.detached = true;
    const work = newWork(this.#call.core, this.#call, `cell: ${code.trim().split("\n")[0]?.slice(0, 80)}`);
    follow(work.controller.signal, own);
    work.joinCall(this.#call);
    work.run(async () => {
      const outcome = await cell.outcome;
      work.describe = () => describe(cell, outcome);
      if (outcome.status === "error") throw new Error(outcome.error);
      return outcome.value;
    });
    return { status: "running", output: lines(cell.takeOutput(), notes.stillRunning(work.job.id)) };
  }

  #beforeFinish(): void {
    const { cell, inJob } = currentFrame();
    if (inJob || cell?.detached) throw new Error(notes.jobCannotFinish);
  }

  async #finish(output: string, given: unknown): Promise<Report> {
    const call = this.#call;
    const value = await given;
    const running = call.runningJobs();
    if (running.length > 0 && !this.#finishRefused) {
      this.#finishRefused = true;
      return { status: "error", output: lines(output, notes.jobsRunning(listJobs(running))) };
    }
    this.#finishRefused = false;
    await Promise.all(running.map((work) => work.stop()));
    const result = await judge(call.plan, value, "live");
    if (typeof result === "string") return { status: "invalid", output: lines(output, notes.invalid(result)) };
    this.#result = result;
    return { status: "finished", output: lines(output, notes.finished) };
  }
}

function describe(cell: Cell, outcome: Outcome): string {
  return lines(
    cell.takeOutput(),
    outcome.status === "ok" ? outcome.preview : outcome.status === "error" ? outcome.error : "",
  );
}
