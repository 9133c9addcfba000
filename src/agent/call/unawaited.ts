import { types } from "node:util";
import type { Cell } from "../../cells/executor.ts";
import { Loose } from "../../cells/loose.ts";
import { uncaught } from "../../cells/unhandled.ts";
import { messageOf } from "../../values/errors.ts";
import { follow, onAbort } from "../../values/signal.ts";
import { type CellFrame, currentFrame, type Invocation } from "../control/frame.ts";
import type { JobRunner } from "./job.ts";
import type { CallJobs } from "./job-lists.ts";

/**
 * What one cell has started and not awaited. The executor knows of the cell's own code and of the promises that it made.
 * Methods are followed here as well, since a cell can invoke one without ever holding its promise.
 */
export class Unawaited {
  /** The frame to run the cell in. */
  readonly frame: CellFrame;
  readonly #failures: string[] = [];
  readonly #methods = new Loose((error) => this.#failures.push(`${uncaught} ${messageOf(error)}`));
  #runner: JobRunner | undefined;

  constructor(frame: CellFrame, isInternal: (invocation: Invocation) => boolean) {
    const invoke: CellFrame["invoke"] = (invocation, member, run) => {
      const result = frame.invoke(invocation, member, run);
      // Following a package's own kind of promise could start its work, or use up its reply.
      const isWork = types.isPromise(result) && Object.getPrototypeOf(result) === Promise.prototype;
      if (isWork && !currentFrame().inJob && !isInternal(invocation))
        this.#methods.note(result, `${invocation.name}(…)`);
      return result;
    };
    this.frame = { ...frame, invoke };
  }

  /** Makes a job of the work, if there is any that has none, and says whether it did. `seen` passes what the job shows. */
  async turnIntoJob(
    jobs: CallJobs,
    cell: Cell,
    controller: AbortController,
    seen: (output: string) => string,
  ): Promise<boolean> {
    if (controller.signal.aborted) return false;
    const own = cell.takeLoose();
    if (!own && this.#runner?.isRunning) return false;
    const methods = await this.#methods.names();
    const names = own?.names ?? methods;
    if (names.length === 0) return false;
    const runner = jobs.create(`not awaited: ${names.join("; ")}`);
    this.#runner = runner;
    follow(runner.signal, controller);
    onAbort(runner.signal, () => cell.stop(messageOf(runner.signal.reason)));
    jobs.adopt(runner);
    const work = async (): Promise<void> => {
      await own?.done;
      await this.#methods.done();
    };
    runner.run(work, () => {
      const failures = this.#failures.splice(0);
      // The cell reports the failures of the promises that it holds.
      return runner.job.status === "done" ? seen(cell.takeOutput() || (own ? "" : failures.join("\n"))) : undefined;
    });
    return true;
  }
}
