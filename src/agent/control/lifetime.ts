import { LacunaError } from "../../values/errors.ts";
import { Pending } from "./pending.ts";

/** An agent's time from construction to disposal. */
export class Lifetime {
  /** The calls that disposal waits for. */
  readonly calls = new Pending();
  readonly #controller = new AbortController();
  /** Fires on disposal. */
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  end(): void {
    this.#controller.abort(new LacunaError("aborted", `${this.#name} was disposed.`));
  }
}
