import { types } from "node:util";
import { type Account, charge, computing, type Meter, thenRest } from "./clock.ts";
import type { Cell, Outcome, Scope } from "./executor.ts";
import { headline, type Source, trace, withCallee } from "./explain.ts";
import { Loose, type LooseWork, nextTask } from "./loose.ts";
import { Output } from "./output.ts";
import type { TimerOwner, Timers } from "./timers.ts";
import { Halt, type Owner, owners, uncaught, warn } from "./unhandled.ts";

/** What the cells of one call have in common. */
export interface Shared {
  readonly scope: Scope;
  readonly meter: Meter;
  readonly timers: Timers;
  readonly sources: Map<string, Source>;
  /** What cells log after their outcome. It comes out with the next output taken from any cell. */
  readonly lateOutput: Output;
  /** The cells that have no outcome yet. */
  readonly running: Set<Run>;
  /** The cells that have started work without awaiting it. */
  readonly starters: Set<Run>;
  /** Waits for the host's news, where that comes by message. */
  readonly catchUp: (() => Promise<unknown>) | undefined;
  /** Told just before a cell that is out of time is thrown out of its stack, however deep that is. */
  readonly beforeHalt: (() => void) | undefined;
  /** Takes what cells log, in place of their own outputs. */
  readonly write: ((cell: Cell, line: string) => void) | undefined;
  isClosed: boolean;
}

export const closedReason = "The call that this cell belongs to has ended, so its code no longer runs.";

const finishedReason = "The cell has called finish.";

/** One cell, and all the work it starts. Code counts as the cell's that runs it, whichever cell defined it. */
export class Run implements Cell, Account, Owner, TimerOwner {
  readonly outcome: Promise<Outcome>;
  readonly shared: Shared;
  readonly source: Source;
  readonly meter: Meter;
  spentMs = 0;
  /** The top-level line that was reached last. */
  line: number | undefined;
  hasFinished = false;
  /** The thenables that it has thrown away, with the code that made each. */
  readonly dropped = new Map<unknown, string>();
  readonly #output: Output;
  #resolve: (outcome: Outcome) => void = () => undefined;
  /** Why none of its code may run. */
  #stopped: string | undefined;
  /** The throw of `finish` is on its way up the stack. */
  isUnwinding = false;
  /** Set while that throw passes through promises, and lists the other work that is stopped meanwhile. */
  #cut: string[] | undefined;
  readonly #loose = new Loose((error) => this.report(error));
  /** What was under way at a `finish`, from then until it is done. */
  #left: { work: LooseWork; isTaken: boolean } | undefined;

  constructor(shared: Shared, source: Source) {
    this.shared = shared;
    this.#output = new Output(shared.scope.outputChars);
    this.source = source;
    this.meter = shared.meter;
    this.outcome = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  get isStopped(): boolean {
    return this.#stopped !== undefined || this.shared.isClosed;
  }

  takeOutput(): string {
    return this.#output.takeWith(this.shared.lateOutput);
  }

  stop(reason: string): void {
    this.settle({ status: "error", error: reason });
    this.#stopped ??= reason;
    this.meter.fuel = -1;
    this.shared.timers.stop(this);
    this.#loose.clear();
  }

  takeLoose(): LooseWork | undefined {
    const left = this.#left;
    if (!left || left.isTaken) return undefined;
    left.isTaken = true;
    return left.work;
  }

  /** Where to note the work that the running code starts. A job's work is the job's. */
  get loose(): Loose | undefined {
    if (this.shared.scope.isInJob?.()) return undefined;
    this.shared.starters.add(this);
    return this.#loose;
  }

  /** Gives what a function should await in place of `value`. */
  awaiting(value: unknown, name: string): unknown {
    return this.loose?.awaiting(value, name, () => this.#cut?.push(`${name}, which finish has stopped`)) ?? value;
  }

  /** The first outcome stands. */
  settle(outcome: Outcome): void {
    for (const name of new Set(this.dropped.values())) {
      this.write(`${uncaught} ${name} may not have run, since it starts only when it is awaited.`);
    }
    this.dropped.clear();
    this.shared.running.delete(this);
    this.#resolve(outcome);
  }

  write(line: string): void {
    if (this.shared.write) this.shared.write(this, line);
    else (this.shared.running.has(this) ? this.#output : this.shared.lateOutput).write(line);
  }

  explain(error: unknown, line?: number): string {
    const { scope, sources } = this.shared;
    return withCallee(headline(error, scope.membersOf) + trace(error, this.source, sources, line));
  }

  report(error: unknown): void {
    if (error instanceof Halt) return;
    if (this.shared.isClosed) warn(error);
    else this.write(`${uncaught} ${this.explain(error)}`);
  }

  callBack(callback: () => unknown): void {
    owners.run(this, thenRest, () => {
      try {
        this.check();
        callback();
      } catch (error) {
        this.report(error);
      }
    });
  }

  /** Throws unless the cell may go on. */
  check(isTopLevel = false): void {
    if (this.isStopped) throw new Halt(this.#stopped ?? closedReason);
    this.isUnwinding &&= computing() === this;
    const isHeld = this.#cut && !this.shared.scope.isInJob?.();
    if (this.isUnwinding || isHeld || (isTopLevel && this.hasFinished)) throw new Halt(finishedReason);
    charge(this);
    if (this.spentMs <= this.shared.scope.cellSeconds * 1000) return;
    // On a full stack the next call can overflow. With no fuel, the guard one frame up tries again.
    this.meter.fuel = -1;
    this.#timeOut();
  }

  /** Stops the code that led here. What else the cell has started goes on, since the finish may yet be refused for it. */
  finish(value: unknown, isTopLevel: boolean, failure?: string): never {
    this.check(true);
    if (!this.shared.running.has(this)) {
      throw new Error("finish was called after its cell had ended. Await the work in a cell, then call finish there.");
    }
    this.shared.scope.beforeFinish(failure);
    this.hasFinished = true;
    this.isUnwinding = !isTopLevel;
    this.meter.fuel = -1;
    void this.#conclude(value, isTopLevel);
    throw new Halt(finishedReason);
  }

  async #conclude(value: unknown, isTopLevel: boolean): Promise<void> {
    const { starters, running, catchUp } = this.shared;
    const mayLeave = (): Run[] =>
      [...starters].filter((run) => !run.isStopped && !run.#left && (run === this || !running.has(run)));
    // Work that ends a moment from now still came too late for the value.
    let early = new Map(mayLeave().map((run) => [run, run.#loose.known()]));
    if (types.isPromise(value)) {
      early = new Map();
      await value.catch(() => {});
    } else if (!isTopLevel) {
      // The functions that await this one are no loose work, and must not catch the throw.
      this.#cut = [];
      early.set(this, this.#cut);
      queueMicrotask(() =>
        process.nextTick(() => {
          this.#cut = undefined;
        }),
      );
    }
    await nextTask();
    if (catchUp && mayLeave().some((run) => run.#loose.mayHaveWork)) {
      // It fails if the cell has been stopped meanwhile, which has settled it.
      await catchUp().catch(() => {});
      await nextTask();
    }
    for (const run of mayLeave()) await run.#leave(early.get(run) ?? []);
    this.settle({ status: "finished", value });
  }

  async #leave(early: string[]): Promise<void> {
    const names = [...new Set([...early, ...(await this.#loose.names())])];
    if (names.length === 0) return;
    const done = this.#loose.done().then(() => {
      this.#left = undefined;
    });
    this.#left = { work: { names, done }, isTaken: false };
  }

  #timeOut(): never {
    const reason = `The cell computed for more than ${this.shared.scope.cellSeconds} s, the limit (cellSeconds).`;
    const halt = new Halt(`${reason} Its variables are kept. Look for an endless loop, or do less in one cell.`);
    this.shared.beforeHalt?.();
    // The stack may be too full to do more here.
    queueMicrotask(() => {
      const error = this.explain(halt, this.line);
      if (!this.shared.running.has(this)) this.write(error);
      this.stop(error);
    });
    this.#stopped = reason;
    throw halt;
  }
}
