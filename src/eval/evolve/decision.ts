import { type PairedDifference, pairedDifference } from "../report/statistics.ts";

/** One task, as the mean of its repeats. */
export interface Measure {
  id: string;
  score: number;
  tokens: number;
  usd: number;
  /** How many of its attempts have no score, and count as 0. */
  unscored?: number;
}

/** A later version against an earlier one, on the same tasks. */
export interface Paired extends PairedDifference {
  tasks: number;
  before: number;
  after: number;
  /** Whether any of the attempts has no score, and counts as 0. */
  incomplete?: boolean;
}

export interface Decision {
  result: "better" | "cheaper" | "invalid" | "worse in training" | "breaks protected" | "not proven";
  /** For the report. */
  why: string;
  /** For the proposer, so it tells of nothing but the source and the training tasks. */
  feedback: string;
  validation?: Paired;
}

/** How a round's part of `alpha` is shared between the two ways to be accepted. */
const shares = { better: 0.8, cheaper: 0.2 };
const leastSaving = 0.1;
const largestLoss = 0.05;

export const isAccepted = (verdict: Decision | undefined): boolean =>
  verdict?.result === "better" || verdict?.result === "cheaper";

export const meanOf = (measures: readonly Measure[], name: "score" | "tokens" | "usd"): number =>
  measures.reduce((sum, measure) => sum + measure[name], 0) / measures.length;

export const percent = (share: number): string => `${(share * 100).toFixed(1)}%`;

/** Bonferroni's correction: the levels of all the tests that a run can make add up to `alpha`. */
export function levelsOf({ alpha, rounds }: { alpha: number; rounds: number }): typeof shares {
  return { better: (shares.better * alpha) / rounds, cheaper: (shares.cheaper * alpha) / rounds };
}

/** Both lists hold the same tasks in the same order. */
function changes(
  before: readonly Measure[],
  after: readonly Measure[],
  of: (a: Measure, b: Measure) => number,
): number[] {
  return before.map((measure, index) => of(measure, after[index] as Measure));
}

export function paired(before: readonly Measure[], after: readonly Measure[]): Paired {
  const difference = pairedDifference(changes(before, after, (a, b) => b.score - a.score));
  const incomplete = [...before, ...after].some(({ unscored }) => unscored);
  const means = { before: meanOf(before, "score"), after: meanOf(after, "score") };
  return { tasks: before.length, ...means, ...difference, ...(incomplete && { incomplete }) };
}

/** One-sided: the chance of so large a gain if there is none. */
const pOfGain = ({ difference, p }: PairedDifference): number => (difference > 0 ? p / 2 : 1);

export function regressed(before: readonly Measure[], after: readonly Measure[]): string[] {
  return before.filter(({ score }, index) => (after[index]?.score ?? 0) < score - 1e-9).map(({ id }) => id);
}

/** Decides on the validation tasks. */
export function decide(
  before: readonly Measure[],
  after: readonly Measure[],
  levels: typeof shares,
): Omit<Decision, "feedback"> {
  const validation = paired(before, after);
  const p = pOfGain(validation);
  const gain = `p = ${p.toPrecision(2)} for a gain, where ${levels.better.toPrecision(2)} is needed`;
  if (p <= levels.better) return { result: "better", why: `${gain}.`, validation };

  const unit = meanOf(before, "usd") > 0 ? "usd" : "tokens";
  const saving = pairedDifference(changes(before, after, (a, b) => (1 - leastSaving) * a[unit] - b[unit]));
  if (pOfGain(saving) > levels.cheaper) return { result: "not proven", why: `${gain}.`, validation };
  const saved = `It costs ${percent(1 - meanOf(after, unit) / meanOf(before, unit))} less in ${unit}`;
  const bounded = validation.difference >= 0 && validation.interval[0] >= -largestLoss;
  // Where nothing is solved, doing nothing would be the cheapest.
  const noLoss = validation.after > 0 && (bounded || regressed(before, after).length === 0);
  if (noLoss) return { result: "cheaper", why: `${saved}, at no loss.`, validation };
  return { result: "not proven", why: `${saved}, but may be worse.`, validation };
}
