import type { ModelReply } from "../../models/model.ts";
import { LacunaError } from "../../values/errors.ts";

const mostInARow = 4;

/** Counts replies that got a call nowhere, and ends the call after several in a row. */
export class UnusableReplies {
  readonly #who: string;
  #count = 0;

  constructor(callName: string, modelId: string) {
    this.#who = `${callName}: ${modelId}`;
  }

  /** `problem` is what the model is told of the reply. */
  add(problem: string, reply: ModelReply): void {
    if (reply.finish === "filter") throw new LacunaError("provider", `${this.#who} refused to answer.`);
    if (++this.#count < mostInARow) return;
    const message = `${this.#who} gave ${mostInARow} unusable replies in a row. It was last told: ${problem}`;
    throw new LacunaError("invalid", message, { retryable: true });
  }

  clear(): void {
    this.#count = 0;
  }
}
