import { types } from "node:util";
import { type Account, charge, computing, type Meter, thenRest } from "./clock.ts";
import type { Cell, Outcome, Scope } from "./executor.ts";
import { headline, type Source, trace, withCallee } from "./explain.ts";
import { Output } from "./output.ts";
import type { TimerOwner, Timers } from "./timers.ts";
import { Halt, type Owner, owners, warn } from "./unhandled.ts";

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
  /** Takes what cells log, in place of their own outputs. */
  readonly write: ((cell: Cell, line: string) => void) | undefined;
  isClosed: boolean;
}

export const closedReason = "The call that this cell belongs to has ended, so its code no longer runs.";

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
  readonly #output: Output;
  #resolve: (outcome: Outcome) => void = () => undefined;
  /** Why none of its code may run. */
  #stopped: string | undefined;
  /** The throw of `finish` is on its way up the stack. */
  #isUnwinding = false;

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
  }

  /** The first outcome stands. */
  settle(outcome: Outcome): void {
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
    else this.write(`Uncaught, in work that was not awaited: ${this.explain(error)}`);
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
    this.#isUnwinding &&= computing() === this;
    if (this.#isUnwinding || (isTopLevel && this.hasFinished)) throw new Halt("The cell has called finish.");
    charge(this);
    if (this.spentMs <= this.shared.scope.cellSeconds * 1000) return;
    // On a full stack the next call can overflow. With no fuel, the guard one frame up tries again.
    this.meter.fuel = -1;
    this.#timeOut();
  }

  finish(value: unknown): never {
    this.check(true);
    if (!this.shared.running.has(this)) {
      throw new Error("finish was called after its cell had ended. Await the work in a cell, then call finish there.");
    }
    this.shared.scope.beforeFinish();
    this.settle({ status: "finished", value });
    this.hasFinished = true;
    this.#isUnwinding = true;
    this.meter.fuel = -1;
    const stop = (): void => this.stop("The cell has called finish.");
    // The cell's own functions may be what settles a promise, so they last until it has.
    if (types.isPromise(value)) value.then(stop, stop);
    else stop();
    throw new Halt("The cell has called finish.");
  }

  #timeOut(): never {
    const reason = `The cell computed for more than ${this.shared.scope.cellSeconds} s, the limit (cellSeconds).`;
    const halt = new Halt(`${reason} Its variables are kept. Look for an endless loop, or do less in one cell.`);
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
