import { LacunaError } from "../../values/errors.ts";
import type { Call } from "./call.ts";

const mostInARow = 4;

/** Counts replies that got a call nowhere, and ends the call after several in a row. */
export class UnusableReplies {
  readonly #call: Pick<Call, "name" | "model">;
  #count = 0;

  constructor(call: Pick<Call, "name" | "model">) {
    this.#call = call;
  }

  /** `problem` is what the model is told of the reply. */
  add(problem: string): void {
    if (++this.#count < mostInARow) return;
    const { name, model } = this.#call;
    const message = `${name}: ${model.id} gave ${mostInARow} unusable replies in a row. It was last told: ${problem}`;
    throw new LacunaError("invalid", message, { retryable: true });
  }

  clear(): void {
    this.#count = 0;
  }
}
