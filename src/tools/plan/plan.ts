import { type Attachment, attach, type Host } from "../../agent/extend.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { abortSignal, callback, checkOptions, count, objectWith, optionsOf } from "../../values/options.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Run, type Setup } from "./run.ts";
import type { Lessons, Planner, PlanOptions, Progress } from "./types.ts";

const planOptions = optionsOf<PlanOptions>({
  attempts: count,
  plans: count,
  turns: count,
  memory: objectWith<Lessons>(["remember", "recall"], "a Memory"),
  onProgress: callback,
});
const runOptions = optionsOf({ signal: abortSignal });

/** The plan being followed. A step's checks are run for you when you finish it. */
export class Plan {
  readonly #setup: Omit<Setup, "signal">;
  #run: Run | undefined;
  #isRunning = false;
  #host: Host | undefined;

  constructor(workspace: Workspace, options: PlanOptions = {}) {
    if (!(workspace instanceof Workspace)) throw new LacunaError("invalid", "A Plan needs a Workspace to work in.");
    const { attempts = 2, plans = 3, turns = 30, memory, onProgress } = checkOptions(planOptions, options, "new Plan");
    const tell = async (): Promise<unknown> => onProgress?.(this.steps);
    const report = (): void =>
      void tell().catch((error: unknown) => process.emitWarning(`onProgress threw: ${messageOf(error)}`));
    this.#setup = { workspace, attempts, plans, turns, memory, report };
  }

  /**
   * The steps of the current or last run: those that have passed, then the rest of the latest plan.
   * @hidden
   */
  get steps(): Progress[] {
    return (this.#run?.items ?? []).map((item) => ({ ...item, failures: structuredClone(item.failures) }));
  }

  /**
   * Plans, executes and verifies until every step and all the workspace's checks have passed. `start` is a checkpoint
   * of the files before it. Throws `limit`, with the evidence, when the plans run out. `signal` stops its checks.
   * @hidden
   */
  async run(
    goal: string,
    planner: Planner,
    options: { signal?: AbortSignal | undefined } = {},
  ): Promise<{ start: string; steps: Progress[] }> {
    if (typeof goal !== "string" || typeof planner?.propose !== "function" || typeof planner.execute !== "function") {
      throw new LacunaError("invalid", "run takes a goal, and an object with the methods propose and execute.");
    }
    checkOptions(runOptions, options, "Plan.run");
    if (this.#isRunning) throw new LacunaError("busy", "This Plan is already running. Await it, or make another.");
    this.#isRunning = true;
    try {
      this.#run = new Run({ ...this.#setup, signal: () => options.signal ?? this.#host?.signal() }, goal, planner);
      return { start: await this.#run.complete(), steps: this.steps };
    } finally {
      this.#isRunning = false;
    }
  }

  [attach](host: Host): Attachment {
    this.#host = host;
    const line = ({ step, status }: Progress, index: number): string => `${index + 1}. [${status}] ${step.goal}`;
    return { context: () => this.steps.map(line).join("\n") };
  }
}
