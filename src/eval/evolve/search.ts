import {
  type Decision,
  decide,
  isAccepted,
  levelsOf,
  type Measure,
  type Paired,
  paired,
  percent,
  regressed,
} from "./decision.ts";

export type Split = "training" | "validation" | "test" | "protected";

/** The original is number 0, and each round's candidate has the round's number. */
export interface Version {
  number: number;
  source: string;
}

export interface Round extends Version {
  /** What the proposer meant to change. */
  reason: string;
  /** Absent while the candidate is being tried. */
  verdict?: Decision;
}

/** All that a search has decided. It goes on from any state that was saved. */
export interface Search {
  alpha: number;
  /** The most rounds. */
  rounds: number;
  original: string;
  history: Round[];
  /** Set before the test split is touched. No candidate comes after that. */
  ended?: "rounds" | "budget";
  test?: Paired;
}

/** What a search asks of the world. */
export interface Experiments {
  propose(best: Version, earlier: readonly Round[]): Promise<Omit<Round, "number">>;
  /** Why the version cannot run, if it cannot. */
  fault(version: Version): Promise<string | undefined>;
  /** Each version is run once on a split. Asking again gives the same measures. */
  measure(version: Version, split: Split): Promise<Measure[]>;
  /** Whether the budget is likely to cover another round, and then the test split. */
  affords(best: Version): Promise<boolean>;
  save(): void;
}

export function bestOf({ original, history }: Search): Version {
  return history.findLast(({ verdict }) => isAccepted(verdict)) ?? { number: 0, source: original };
}

export async function search(state: Search, experiments: Experiments): Promise<void> {
  const { history } = state;
  while (!state.ended) {
    const [best, last] = [bestOf(state), history.at(-1)];
    if (last && !last.verdict) last.verdict = await evaluate(state, best, last, experiments);
    else if (history.length >= state.rounds) state.ended = "rounds";
    else if (!(await experiments.affords(best))) state.ended = "budget";
    else history.push({ ...(await experiments.propose(best, history)), number: history.length + 1 });
    experiments.save();
  }
  const original = { number: 0, source: state.original };
  state.test ??= paired(await experiments.measure(original, "test"), await experiments.measure(bestOf(state), "test"));
  experiments.save();
}

export const invalid = (why: string): Decision => ({ result: "invalid", why, feedback: why });

async function evaluate(state: Search, best: Version, candidate: Version, experiments: Experiments): Promise<Decision> {
  const earlier = [state.original, ...state.history.slice(0, -1).map(({ source }) => source)];
  if (earlier.some((source) => source.trim() === candidate.source.trim()))
    return invalid("It repeats an earlier version.");
  const fault = await experiments.fault(candidate);
  if (fault) return invalid(fault);
  const both = async (split: Split): Promise<[Measure[], Measure[]]> => [
    await experiments.measure(best, split),
    await experiments.measure(candidate, split),
  ];

  const training = paired(...(await both("training")));
  const feedback = `In training it went from ${percent(training.before)} to ${percent(training.after)}.`;
  if (training.difference < 0 && training.p < 0.05) return { result: "worse in training", why: feedback, feedback };
  const broken = regressed(...(await both("protected")));
  if (broken.length > 0) return { result: "breaks protected", why: `It is worse on ${broken.join(", ")}.`, feedback };
  const verdict = decide(...(await both("validation")), levelsOf(state));
  return { ...verdict, why: `${verdict.why} ${feedback}`, feedback };
}
