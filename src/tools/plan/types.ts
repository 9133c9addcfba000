import type { Limits } from "../../agent/extend.ts";
import type { Failure } from "../workspace/checks.ts";

/** One part of a plan. Checks are shell commands that must exit with 0. They are fixed before the step runs. */
export interface Step {
  /**
   * What to do.
   * @minLength 1
   */
  goal: string;
  /** Must pass before the step. */
  pre?: string[];
  /**
   * Must pass after it, or it is rolled back. Choose checks that fail until the step is done.
   * @minItems 1
   */
  post: string[];
  /** Must pass before it, after it and after each later step. */
  invariants?: string[];
  /**
   * The replies that one attempt may take.
   * @integer
   * @minimum 1
   */
  turns?: number;
}

/** Where the work stands. */
export interface Brief {
  goal: string;
  /** The steps that have passed. Their changes are in place. */
  done: string[];
  /** What has gone wrong since. The changes of a failed attempt are gone. */
  evidence: string[];
  /** Failures and fixes from earlier work. */
  lessons: string[];
  /** What `review` wants changed in the plan that was just proposed. */
  feedback?: string;
}

/** What a plan needs of its agent. */
export interface Planner {
  /** The steps that remain. Whatever this does to the files is undone. */
  propose(brief: Brief): Promise<readonly Step[]>;
  /** One attempt at a step. Pass `limits` to `act`: they are the step's budget. */
  execute(step: Step, brief: Brief, limits: Limits): Promise<unknown>;
  /** Judges each plan before it runs: `true`, other steps in its place, feedback for a new one, or `false` to abort. */
  review?: ((steps: readonly Step[]) => Promise<boolean | string | readonly Step[]>) | undefined;
}

export interface Progress {
  step: Step;
  status: "waiting" | "running" | "done" | "failed";
  /** Why its last attempt failed. */
  failures: Failure[];
}

/** The part of `Memory` that a plan uses. */
export interface Lessons {
  remember(text: string, options: { kind: string; tags: string[] }): Promise<unknown>;
  recall(query: string, options: { tag: string; limit: number }): Promise<readonly { text: string }[]>;
}

export interface PlanOptions {
  /** Attempts at one step before the model plans again. Default: 2. */
  attempts?: number | undefined;
  /** Plans for one goal, the first included. Default: 3. */
  plans?: number | undefined;
  /** The most turns that a step may ask for, and what it gets if it does not ask. Default: 30. */
  turns?: number | undefined;
  /** Keeps each failure with its fix, and recalls them for later goals. */
  memory?: Lessons | undefined;
  /** Told whenever a step's status changes. A throw becomes a process warning. */
  onProgress?: ((steps: Progress[]) => unknown) | undefined;
}
