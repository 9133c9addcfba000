import { remarks } from "../../prompt/wording.ts";
import { LacunaError } from "../../values/errors.ts";
import { fingerprint, sha256 } from "../../values/fingerprint.ts";
import { clip } from "../../values/text.ts";
import type { CellReport } from "../control/middleware.ts";
import { isService } from "../session/fields.ts";
import type { Call } from "./call.ts";

/** A call ends when this many turns in a row have brought nothing new, but not before `fewestTurns`. */
const mostIdleTurns = 7;
const fewestTurns = 10;
const comments = /(?<=^|[\s;])\/\/.*|^\s*\/\*[\s\S]*?\*\/|\s/gm;

type Owner = Pick<Call, "name" | "model" | "place" | "task">;

/**
 * Ends a call that goes round in circles. A cell makes progress if its code or output is new, if it meets a new fault, or
 * if it leaves the agent's fields or the values in a state that they have not been in. One that fails exactly as it did
 * before makes none, since a method may count or log its failures.
 */
export class Progress {
  readonly #seen = new Set<string>();
  readonly #states = new Set<string>();
  readonly #call: Owner;
  #turns = 0;
  #idleTurns = 0;
  #hasMoved = false;
  #lastOutput = "";

  constructor(call: Owner) {
    this.#call = call;
  }

  /** Notes how a cell has ended, and gives what the model should be told of it. */
  note(code: string, { status, output }: CellReport): string[] {
    const isFault = status !== "ok" && status !== "running";
    const isNewRun = this.#isNew(`${code.replace(comments, "")}\0${output}`);
    const isNew = isFault ? this.#isNew(kindOfFault(output)) : isNewRun;
    const mayHaveWorked = !isFault || (isNewRun && status !== "refused");
    this.#lastOutput = output;
    this.#hasMoved ||= isNew || (mayHaveWorked && this.#hasChanged());
    return this.#hasMoved ? [] : [remarks.repeated(this.#call.task.result)];
  }

  /** Something has come from outside: a message, or a job's news. */
  hadNews(): void {
    this.#hasMoved = true;
  }

  /** Throws if the call is to end. */
  endTurn(): void {
    this.#idleTurns = this.#hasMoved ? 0 : this.#idleTurns + 1;
    this.#hasMoved = false;
    if (++this.#turns < fewestTurns || this.#idleTurns < mostIdleTurns) return;
    const who = `${this.#call.name}: ${this.#call.model.id}`;
    const last = clip(this.#lastOutput, 500) || "no output";
    throw new LacunaError("limit", `${who} made no progress in ${this.#idleTurns} turns. Its last cell gave: ${last}`);
  }

  #isNew(text: string): boolean {
    const hash = sha256(text);
    return !this.#seen.has(hash) && Boolean(this.#seen.add(hash));
  }

  /** This reads all the data, so it is asked only of a cell that has shown nothing new. */
  #hasChanged(): boolean {
    const { place, task } = this.#call;
    const known = this.#states.size;
    const state = fingerprint([place.fields.all(), task.values], { membersOf: place.fields.membersOf, isService });
    return this.#states.add(state).size > known && known > 0;
  }
}

/** Faults that differ only in the lines that they quote or in numbers are one, and so are all syntax errors. */
function kindOfFault(output: string): string {
  return `fault ${output.replace(/^SyntaxError.*|^ {2}.*|\d+/gm, "")}`;
}
