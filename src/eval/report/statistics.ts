// Saved summaries and evolutions hold these figures. A library's t quantile and erfc would change their last digits.

export type Interval = [low: number, high: number];

const z = 1.959964;

/** A running mean and variance, by Welford's method. */
export class Moments {
  n = 0;
  #sum = 0;
  #squares = 0;

  add(value: number, weight = 1): void {
    const before = this.mean;
    this.n += weight;
    this.#sum += value * weight;
    this.#squares += weight * (value - before) * (value - this.mean);
  }

  get mean(): number {
    return this.n === 0 ? 0 : this.#sum / this.n;
  }

  /** The standard error of the mean. One value has none. */
  get stderr(): number | null {
    return this.n > 1 ? Math.sqrt(Math.max(0, this.#squares) / (this.n - 1) / this.n) : null;
  }
}

/** The 97.5th percentile of Student's t. Beyond the table, a Cornish-Fisher expansion is right to three decimals. */
export function tQuantile(df: number): number {
  const expansion =
    z +
    (z ** 3 + z) / (4 * df) +
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * df ** 2) +
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / (384 * df ** 3);
  return [12.706, 4.303, 3.182, 2.776, 2.571][df - 1] ?? expansion;
}

/**
 * A 95% interval for the mean of scores from 0 to 1. It is Wilson's where every score is 0 or 1, or all are equal,
 * since Student's would then be too narrow or have no width at all.
 */
export function meanInterval({ n, mean, stderr }: Moments, binary: boolean): Interval {
  if (!binary && stderr && stderr > 1e-9) return around(mean, tQuantile(n - 1) * stderr, 0);
  const shrink = 1 + z ** 2 / n;
  const half = z * Math.sqrt((mean * (1 - mean)) / n + z ** 2 / (4 * n ** 2));
  const [low, high] = around((mean + z ** 2 / (2 * n)) / shrink, half / shrink, 0);
  return [Math.min(low, mean), Math.max(high, mean)];
}

const around = (centre: number, half: number, least: number): Interval => [
  Math.max(least, centre - half),
  Math.min(1, centre + half),
];

/** The chance that `k` attempts, drawn from `n` without replacement, are all among `some` of them. */
export function allAmong(some: number, n: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, some - drawn) / (n - drawn);
  return chance;
}

export interface PairedDifference {
  difference: number;
  stderr: number | null;
  /** 95%. */
  interval: Interval;
  /** Two-sided, from the sign-flip test. For scores of 0 and 1 that is McNemar's exact test. */
  p: number;
}

/** The mean of differences between paired scores, one for each task. */
export function pairedDifference(differences: readonly number[]): PairedDifference {
  const moments = new Moments();
  for (const difference of differences) moments.add(difference);
  const { mean, stderr, n } = moments;
  const changed = differences.filter((difference) => Math.abs(difference) > 1e-12);
  // Agresti and Min's half an observation in each cell, scaled to the data, keeps a few like changes from looking sure.
  const largest = changed.reduce((most, difference) => Math.max(most, Math.abs(difference)), 0) || 1;
  for (const padding of [largest, -largest, 0, 0]) moments.add(padding, 0.5);
  const [low, high] = around(moments.mean, tQuantile(n + 1) * (moments.stderr ?? 0), -1);
  return {
    difference: mean,
    stderr,
    interval: [Math.min(low, mean), Math.max(high, mean)],
    p: signFlip(changed, largest),
  };
}

function signFlip(changes: readonly number[], largest: number): number {
  const sum = Math.abs(changes.reduce((total, change) => total + change, 0));
  if (changes.every((change) => largest - Math.abs(change) < 1e-12)) {
    const fewer = Math.round((changes.length - sum / largest) / 2);
    let logTerm = -changes.length * Math.LN2;
    let tail = 0;
    for (let k = 0; k <= fewer; logTerm += Math.log((changes.length - k) / ++k)) tail += Math.exp(logTerm);
    return Math.min(1, 2 * tail);
  }
  if (changes.length <= 16) {
    const sums = changes.reduce((all, change) => all.flatMap((total) => [total + change, total - change]), [0]);
    return sums.filter((total) => Math.abs(total) >= sum - 1e-9).length / sums.length;
  }
  // The normal approximation, with half the smallest step as a correction for continuity.
  const step = changes.reduce((least, change) => Math.min(least, Math.abs(change)), largest);
  const spread = Math.sqrt(changes.reduce((total, change) => total + change ** 2, 0));
  return erfc(Math.max(0, sum - step) / spread / Math.SQRT2);
}

/** Abramowitz and Stegun 7.1.26, which is within 1.5e-7. */
function erfc(x: number): number {
  const t = 1 / (1 + 0.3275911 * x);
  const terms = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592];
  return terms.reduce((sum, term) => (sum + term) * t, 0) * Math.exp(-x * x);
}
