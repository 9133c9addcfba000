import { currentCall } from "../agent/extend.ts";
import type { Environment } from "../environment/environment.ts";
import { local } from "../environment/local.ts";
import { LacunaError } from "../values/errors.ts";
import { objectWith } from "../values/options.ts";

/** Fires when the cell, job or call behind the running code ends, even for a tool that is on no agent's field. */
export function runningSignal(): AbortSignal | undefined {
  return currentCall()?.signal;
}

/** Counts the agents that hold a tool, so that disposing a subagent does not close what its parent still uses. */
export function holders(close: () => Promise<void>): () => () => Promise<void> {
  let count = 0;
  return () => {
    count++;
    return async () => (--count === 0 ? close() : undefined);
  };
}

export const environmentOption = objectWith<Environment>(
  ["spawn"],
  'an Environment, such as local({ workspace: "./repo" })',
);

/** Where a tool works: the environment it was given, which its giver disposes, or else its own on the current folder. */
export class Site {
  readonly #given: Environment | undefined;
  readonly #folder = process.cwd();
  #own: Environment | undefined;

  constructor(given: Environment | undefined) {
    this.#given = given;
  }

  get environment(): Environment {
    if (this.#given) return this.#given;
    this.#own ??= local({ workspace: this.#folder });
    return this.#own;
  }

  async close(): Promise<void> {
    const own = this.#own;
    this.#own = undefined;
    await own?.[Symbol.asyncDispose]();
  }
}

export function checkText(name: string, value: unknown): asserts value is string {
  if (typeof value === "string") return;
  throw new LacunaError("invalid", `${name} must be a string, not ${value === null ? "null" : typeof value}.`);
}
