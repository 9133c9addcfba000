// Asking Node for each comparison would make a sort slow. So once a run of code has asked often, Node ranks all the
// strings that the run has compared, and later comparisons of those are answered here.
import { native } from "./native.ts";

const maxRankedChars = 2 ** 23;
const maxRankedStrings = 2 ** 19;

class Ranking {
  readonly #recipe: string;
  /** The rank is undefined for a string that came after the last ranking. */
  readonly #ranks = new Map<string, number | undefined>();
  #chars = 0;
  #questionsLeft = 16;

  constructor(recipe: string) {
    this.#recipe = recipe;
  }

  compare(a: string, b: string): number {
    const first = this.#ranks.get(a);
    const second = this.#ranks.get(b);
    if (first !== undefined && second !== undefined) return Math.sign(first - second);
    const order = native("compare", this.#recipe, a, b);
    this.#note(a);
    this.#note(b);
    if (--this.#questionsLeft === 0) this.#rank();
    return order;
  }

  #note(string: string): void {
    const isFull = this.#chars + string.length > maxRankedChars || this.#ranks.size >= maxRankedStrings;
    if (isFull || this.#ranks.has(string)) return;
    this.#ranks.set(string, undefined);
    this.#chars += string.length;
  }

  #rank(): void {
    const strings = [...this.#ranks.keys()];
    const ranks = native("rank", this.#recipe, strings);
    for (let at = 0; at < strings.length; at++) this.#ranks.set(strings[at] as string, ranks[at]);
    // Waiting in proportion to the size keeps the cost of all rankings linear in the number of comparisons.
    this.#questionsLeft = 16 + (strings.length >> 1);
  }
}

const rankings = new Map<string, Ranking>();

/** Compares as the `Intl.Collator` of this recipe does. */
export function collate(recipe: string, a: string, b: string): number {
  let ranking = rankings.get(recipe);
  if (!ranking) {
    ranking = new Ranking(recipe);
    rankings.set(recipe, ranking);
    // The strings are let go when the running code ends or waits.
    void Promise.resolve().then(() => rankings.delete(recipe));
  }
  return ranking.compare(a, b);
}
