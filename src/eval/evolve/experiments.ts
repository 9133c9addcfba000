import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Budget } from "../../agent/extend.ts";
import { type AgentEvent, spentBy } from "../../log/events.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { untilAborted } from "../../values/signal.ts";
import { addUsage, type Usage } from "../../values/usage.ts";
import type { Attempt } from "../attempt/attempt.ts";
import { Spending, tokensOf } from "../attempt/spending.ts";
import { openRun, runsIn, type SavedRun } from "../folder/saved.ts";
import type { Harness } from "../harness.ts";
import { runEval } from "../run.ts";
import type { RunOptions } from "../runner.ts";
import { confinedHarness } from "./confined/harness.ts";
import type { Stage } from "./confined/stage.ts";
import { isAccepted, type Measure } from "./decision.ts";
import type { State } from "./folder.ts";
import { evidenceIn, Proposer } from "./proposer.ts";
import type { Setup } from "./request.ts";
import { type Experiments, invalid, type Round, type Split, type Version } from "./search.ts";

export interface Parts {
  setup: Setup;
  state: State;
  stage: Stage;
  out: string;
  options: RunOptions;
  save(): void;
}

function reading<T>(folder: string, read: (run: SavedRun) => T): T {
  using run = openRun(folder);
  return read(run);
}

/** Counted as 0, an outage during one version's run would look like a gain for the next. */
const isOutage = ({ error }: Attempt): boolean =>
  error?.retryable === true && (error.stage !== "grade" || error.code !== "error");

/** Any other unscored attempt counts as 0, or a candidate could gain by failing on the hard tasks. */
function measuresOf(attempts: readonly Attempt[], repeats: number): Measure[] {
  const byId = new Map<string, Measure>();
  for (const { id, score = 0, usage, status } of attempts) {
    const measure = byId.get(id) ?? { id, score: 0, tokens: 0, usd: 0 };
    measure.score += score / repeats;
    measure.tokens += tokensOf(usage) / repeats;
    measure.usd += (usage.usd ?? 0) / repeats;
    if (status !== "scored") measure.unscored = (measure.unscored ?? 0) + 1;
    byId.set(id, measure);
  }
  return [...byId.values()];
}

/** With the original's byte order mark and line ends, so that the diff shows only what was meant. */
function styledLike(original: string, source: string): string {
  const lines = `${source.trim()}\n`.replace(/\r?\n/g, original.includes("\r\n") ? "\r\n" : "\n");
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + lines;
}

/** Measures versions by ordinary runs, each in a folder of its own, which resume as any run does. */
export class RunExperiments implements Experiments {
  readonly #parts: Parts;
  readonly #harnesses = new Map<number, Promise<Harness>>();
  readonly #measures = new Map<string, Measure[]>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  save(): void {
    this.#parts.save();
  }

  spent(except?: string): Usage {
    const runs = runsIn(join(this.#parts.out, "runs")).filter(
      (folder) => folder !== except && existsSync(join(folder, "results.db")),
    );
    return runs
      .map((folder) => reading(folder, (run) => run.totals().spent))
      .reduce(addUsage, this.#parts.state.proposing);
  }

  fault(version: Version): Promise<string | undefined> {
    return this.#harness(version).then(
      () => undefined,
      (error: unknown) => {
        this.#stopIfAsked();
        return `It does not load. ${messageOf(error)}`;
      },
    );
  }

  async measure(version: Version, split: Split): Promise<Measure[]> {
    const { setup, options } = this.#parts;
    const [tasks, out] = [setup.splits[split], this.#folder(version, split)];
    const known = tasks.length === 0 ? [] : this.#measures.get(out);
    if (known) return known;
    this.#stopIfAsked();
    const request = { ...setup.run, harness: await this.#harness(version), tasks, out, budget: this.#left(out) };
    const { pending, halted } = await runEval(request, options);
    const attempts = reading(out, (run) => [...run.attempts()]);
    const outage = attempts.find(isOutage)?.error;
    if (pending > 0 || outage) {
      this.#stopIfSpent();
      const message = `The run ${out} is not complete: ${outage?.message ?? halted} The same --out resumes it.`;
      throw new LacunaError("provider", message, { retryable: true });
    }
    const measures = measuresOf(attempts, setup.run.repeats ?? 1);
    this.#measures.set(out, measures);
    return measures;
  }

  async affords(best: Version): Promise<boolean> {
    const { setup, state } = this.#parts;
    const { training, validation, test, protected: guarded } = setup.splits;
    await this.measure(best, "training");
    // Not the measures, which leave out the judge and the simulated user.
    const [spent, made] = reading(this.#folder(best, "training"), (run) => [run.totals().spent, run.count()] as const);
    const unmeasured = this.#measures.has(this.#folder(best, "validation")) || best.number > 0 ? 1 : 2;
    const tasks = training.length + unmeasured * (validation.length + guarded.length) + 2 * test.length;
    const attempts = tasks * (setup.run.repeats ?? 1);
    const rounds = Math.max(1, state.history.length);
    const { tokens = Infinity, usd = Infinity } = this.#left();
    return (
      (attempts * tokensOf(spent)) / made + tokensOf(state.proposing) / rounds < tokens &&
      (attempts * (spent.usd ?? 0)) / made + (state.proposing.usd ?? 0) / rounds < usd
    );
  }

  async propose(best: Version, earlier: readonly Round[]): Promise<Omit<Round, "number">> {
    const { setup, state, options } = this.#parts;
    await this.measure(best, "training");
    const attempts = reading(this.#folder(best, "training"), (run) => evidenceIn(run, earlier.length));
    const tries = earlier.map(
      ({ reason, verdict }) => `${isAccepted(verdict) ? "Accepted" : "Rejected"}: ${reason} ${verdict?.feedback}`,
    );
    const onEvent = (event: AgentEvent): void => {
      const usage = spentBy(event);
      if (!usage) return;
      state.proposing = addUsage(state.proposing, usage);
      this.save();
    };
    const proposer = new Proposer({ model: setup.proposer, budget: this.#left(), store: "", onEvent });
    try {
      const entry = `${setup.target.name}.${setup.target.method}`;
      const { reason, source } = await untilAborted(
        proposer.propose(best.source, entry, attempts, tries),
        options.signal,
      );
      return { reason, source: styledLike(state.original, source) };
    } catch (error) {
      this.#stopIfAsked();
      this.#stopIfSpent();
      if (!(error instanceof LacunaError && error.code === "invalid" && error.retryable)) throw error;
      return { reason: "No candidate was written.", source: "", verdict: invalid(error.message) };
    } finally {
      await proposer[Symbol.asyncDispose]();
    }
  }

  #harness({ number, source }: Version): Promise<Harness> {
    const { stage, setup } = this.#parts;
    const target = { ...setup.target, file: basename(setup.target.file) };
    const harness =
      this.#harnesses.get(number) ??
      stage.add(source).then((staged) => confinedHarness(staged, target, setup.hasWorkspace));
    this.#harnesses.set(number, harness);
    return harness;
  }

  #folder({ number }: Version, split: Split): string {
    return join(this.#parts.out, "runs", `${number}-${split}`);
  }

  /** A run counts what it spent before it was resumed, so the spending of `except` is not taken off. */
  #left(except?: string): Budget {
    const { tokens, usd } = this.#parts.setup.run.budget ?? {};
    const spent = this.spent(except);
    return {
      ...(tokens !== undefined && { tokens: Math.max(0, tokens - tokensOf(spent)) }),
      ...(usd !== undefined && { usd: Math.max(0, usd - (spent.usd ?? 0)) }),
    };
  }

  #stopIfSpent(): void {
    const refusal = new Spending(this.#parts.setup.run.budget, this.spent()).refusal();
    if (refusal) throw new LacunaError("budget", `${refusal.message} --out ${this.#parts.out} resumes the evolution.`);
  }

  #stopIfAsked(): void {
    const { options, out } = this.#parts;
    if (options.signal?.aborted)
      throw new LacunaError("aborted", `The evolution was interrupted. --out ${out} resumes it.`);
  }
}
