import type { Typing } from "../contract/typing/typing.ts";
import type { MembersOf } from "../values/declared.ts";
import type { Media } from "../values/media.ts";
import type { LooseWork } from "./loose.ts";

/** What the cells of one call can reach. */
export interface Scope {
  /** `this` in a cell. */
  self: object;
  /** The variables that the first cell starts with. */
  variables: Readonly<Record<string, unknown>>;
  /** The modules that a cell may import, by name. */
  imports: readonly string[];
  /** The classes that are in scope by their names. Unlike variables, they are not saved. */
  classes?: Readonly<Record<string, unknown>>;
  membersOf: MembersOf;
  /** The declared types of what cells reach, which `membersOf` then goes by. Without it, all values are `unknown`. */
  typing?: Typing;
  /** The longest a cell may compute. Time spent waiting is not counted. */
  cellSeconds: number;
  /** The most that is shown of what a cell logs, and again of its last expression. */
  outputChars: number;
  say(text: string): void;
  doc(subject: unknown): string;
  show(media: Media): void;
  ask(prompt: string, values?: Record<string, unknown>, schema?: unknown): Promise<unknown>;
  /**
   * Runs on the host when a cell calls `finish`, or `fail` with this `reason`, in the cell's asynchronous context. A throw
   * refuses it, as an ordinary error in the cell.
   */
  beforeFinish(reason?: string): void;
  /** Whether the running code is a job's. */
  isInJob?(): boolean;
}

export type Outcome =
  /** `preview` shows the last expression or `return`, and is empty when that is undefined. */
  | { status: "ok"; preview: string; value: unknown }
  | { status: "finished"; value: unknown }
  /** `error` is for the model: the message, and the cell's own line. */
  | { status: "error"; error: string };

export interface Cell {
  /** Never rejects. */
  readonly outcome: Promise<Outcome>;
  /** What the cell has logged since this was last asked, bounded, with its head and tail kept. */
  takeOutput(): string;
  /** Gives, once, the work that it had not awaited when a cell finished. That goes on until the cell is stopped. */
  takeLoose(): LooseWork | undefined;
  /** Ends the cell: none of its code runs after this, even when what it awaits settles. */
  stop(reason: string): void;
}

/** Runs the cells of one call. Several may be under way at once, since a waiting cell can be left running. */
export interface Executor {
  /** Host code that the cell calls runs in the asynchronous context of this `run`. */
  run(code: string): Cell;
  /** The variables that exist now. */
  names(): string[];
  /** Sets a variable for later cells. */
  define(name: string, value: unknown): void;
  /** The variables and their values, for saving. */
  variables(): Promise<Record<string, unknown>>;
  /** Stops every cell and clears their timers. */
  close(): Promise<void>;
}
