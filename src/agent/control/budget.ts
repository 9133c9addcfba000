import { LacunaError } from "../../values/errors.ts";
import { addUsage, noUsage, type Usage } from "../../values/usage.ts";

/** What an agent and its subagents may spend over all calls and, with a store, all restarts. */
export interface Budget {
  /** Input and output tokens, cached ones included. */
  tokens?: number;
  /** US dollars. Setting it for a model whose price is not known is an error. */
  usd?: number;
}

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens;

/** What one agent has spent in this process, in any session, and its budget. */
export class Account {
  readonly budget: Readonly<Budget>;
  readonly #owner: string;
  #spent = noUsage;

  constructor(owner: string, budget: Budget = {}) {
    this.#owner = owner;
    this.budget = budget;
  }

  get spent(): Usage {
    return this.#spent;
  }

  charge(usage: Usage): void {
    this.#spent = addUsage(this.#spent, usage);
  }

  /** Throws once the budget is spent. `logged` is the session's count, which holds other processes' requests too. */
  check(logged: Usage, unlogged: Usage): void {
    const { tokens = Infinity, usd = Infinity } = this.budget;
    for (const spent of [addUsage(this.#spent, unlogged), addUsage(logged, unlogged)]) {
      const cap = tokensOf(spent) >= tokens ? `${tokens} tokens` : (spent.usd ?? 0) >= usd ? `$${usd}` : undefined;
      if (cap) throw new LacunaError("budget", `${this.#owner} has spent its budget of ${cap}.`);
    }
  }
}
