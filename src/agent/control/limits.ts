import { LacunaError } from "../../values/errors.ts";
import { addUsage, noUsage, type Usage } from "../../values/usage.ts";
import { type Account, tokensOf } from "./budget.ts";
import { Clock } from "./clock.ts";

/** What one call may use. What its subagents and `ask` use counts too. `Infinity` lifts a limit. */
export interface Limits {
  /** Model requests. Default: 500. */
  turns?: number;
  /** Time from start to end, less downtime and waiting for approvals. Default: 14,400 (four hours). */
  seconds?: number;
  /** How long one cell may compute. Waiting is not counted. Default: 30. */
  cellSeconds?: number;
  /** How much the model is shown of one cell's log, or of one job's result. Default: 10,000 characters. */
  outputChars?: number;
  /** Input and output tokens, cached ones included. Default: 20,000,000. */
  tokens?: number;
  /** US dollars. Default: 10, where the model's price is known. Setting it for another model is an error. */
  usd?: number;
  /** Levels of calls beneath this one. Default: 5. */
  depth?: number;
}

/** The limits of a call that sets none. */
export const defaultLimits: Readonly<Required<Limits>> = Object.freeze({
  turns: 500,
  seconds: 4 * 60 * 60,
  cellSeconds: 30,
  outputChars: 10_000,
  tokens: 20_000_000,
  usd: 10,
  depth: 5,
});

interface Used {
  turns: number;
  usage: Usage;
}

/** An agent whose budget a call spends. */
export interface Payer {
  account: Account;
  logged(): Usage;
}

interface Terms {
  /** The call's name, for errors. */
  name: string;
  /** The limits that were set, without the defaults. */
  limits: Limits;
  parent: Limiter | undefined;
  payers: readonly Payer[];
  signal: AbortSignal;
  /** What the log holds of the call and those beneath it. */
  logged(): Used;
  onTimeUp(error: LacunaError): void;
}

/** Holds one call to its limits, to those of the calls above it, and to all their agents' budgets. */
export class Limiter {
  readonly limits: Readonly<Required<Limits>>;
  readonly clock: Clock;
  readonly #terms: Terms;
  /** This limiter, then those above it. */
  readonly #lineage: readonly Limiter[];
  readonly #payers: readonly Payer[];

  constructor(terms: Terms) {
    this.#terms = terms;
    this.limits = { ...defaultLimits, ...terms.limits };
    this.clock = new Clock(this.limits.seconds, () => terms.onTimeUp(this.#reached("seconds")));
    this.#lineage = [this, ...(terms.parent ? terms.parent.#lineage : [])];
    const payers = this.#lineage.flatMap((limiter) => limiter.#terms.payers);
    this.#payers = payers.filter(({ account }, at) => payers.findIndex((other) => other.account === account) === at);
  }

  get hasDollarCap(): boolean {
    const caps = [...this.#lineage.map((above) => above.#terms.limits), ...this.#payers.map((it) => it.account.budget)];
    return caps.some(({ usd }) => Number.isFinite(usd));
  }

  checkDepth(): void {
    const tooDeep = this.#lineage.find((above, levels) => levels > above.limits.depth);
    if (tooDeep) throw tooDeep.#reached("depth");
  }

  /** Throws unless there is something left for one more request, once `unlogged` is counted too. */
  check(unlogged: Used = { turns: 0, usage: noUsage }): void {
    for (const above of this.#lineage) {
      above.#terms.signal.throwIfAborted();
      const { limits, clock } = above;
      const logged = above.#terms.logged();
      const usage = addUsage(logged.usage, unlogged.usage);
      // The timer alone would miss this while scripted replies and quick cells keep the event loop busy.
      if (clock.seconds >= limits.seconds) throw above.#reached("seconds");
      if (logged.turns + unlogged.turns >= limits.turns) throw above.#reached("turns");
      if (tokensOf(usage) >= limits.tokens) throw above.#reached("tokens");
      if ((usage.usd ?? 0) >= limits.usd) throw above.#reached("usd");
    }
    for (const { account, logged } of this.#payers) account.check(logged(), unlogged.usage);
  }

  charge(usage: Usage): void {
    for (const { account } of this.#payers) account.charge(usage);
  }

  /** Stops the clocks of this call and those above it, until the function that it returns is called. */
  pause(): () => void {
    for (const { clock } of this.#lineage) clock.pause();
    return () => {
      for (const { clock } of this.#lineage) clock.resume();
    };
  }

  #reached(limit: keyof Limits): LacunaError {
    const message = `${this.#terms.name} reached limits.${limit} (${this.limits[limit]}). Raise it to go further.`;
    return new LacunaError("limit", message);
  }
}
