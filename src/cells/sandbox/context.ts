import { AsyncResource } from "node:async_hooks";
import type { Cell, Outcome } from "../executor.ts";
import { headline } from "../explain.ts";
import type { LooseWork } from "../loose.ts";
import { Output } from "../output.ts";
import { Halt, type Owner, owners, uncaught, warn } from "../unhandled.ts";

let lastId = 0;

/** The host's record of a cell that runs in the child. */
export class RemoteCell implements Cell {
  readonly id = ++lastId;
  readonly outcome: Promise<Outcome>;
  isRunning = true;
  /** Its output was taken while it ran, so it has been left to run as a job. */
  wasLeft = false;
  /** The host has agreed to its `finish`. */
  mayFinish = false;
  /** Its call has ended, so no model will read what it reports. */
  isOver = false;
  stopped: string | undefined;
  loose: LooseWork | undefined;
  onStop: (reason: string) => void = () => undefined;
  readonly #output: Output;
  readonly #late: Output;
  #resolve: (outcome: Outcome) => void = () => undefined;

  constructor(late: Output) {
    this.#late = late;
    this.#output = new Output(late.maxChars);
    this.outcome = new Promise((resolve) => {
      this.#resolve = resolve;
    });
  }

  write(text: string): void {
    (this.isRunning ? this.#output : this.#late).write(text);
  }

  takeOutput(): string {
    this.wasLeft ||= this.isRunning;
    return this.#output.takeWith(this.#late);
  }

  takeLoose(): LooseWork | undefined {
    const { loose } = this;
    this.loose = undefined;
    return loose;
  }

  settle(outcome: Outcome): void {
    this.isRunning = false;
    this.#resolve(outcome);
  }

  stop(reason: string): void {
    if (this.stopped !== undefined) return;
    this.stopped = reason;
    this.settle({ status: "error", error: reason });
    this.onStop(reason);
  }
}

/** The asynchronous context of a cell or of one of its jobs. All host code that the child sets off runs in one. */
export class CellContext implements Owner {
  readonly id = ++lastId;
  readonly cell: RemoteCell;

  readonly #resource: AsyncResource;

  constructor(cell: RemoteCell) {
    this.cell = cell;
    this.#resource = owners.run(this, () => new AsyncResource("LacunaCell"));
  }

  enter<T>(work: () => T): T {
    // Before Node 24, `AsyncLocalStorage.run` changes the resource it is in, and a nested request would see that.
    return this.#resource.runInAsyncScope(() => new AsyncResource("LacunaRequest").runInAsyncScope(work));
  }

  report(error: unknown): void {
    if (error instanceof Halt || (error instanceof Error && error.name === "Stopped")) return;
    if (this.cell.isOver) warn(error);
    else this.cell.write(`${uncaught} ${headline(error)}`);
  }
}
