import distance from "damerau-levenshtein";

/** The known name that `name` is most likely a misspelling of, if any is close. Case is ignored. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  if (name.length < 2 || name.length > 80) return undefined;
  let best: string | undefined;
  let fewest = name.length < 7 ? 2 : 3;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) >= fewest) continue;
    const { steps } = distance(name.toLowerCase(), candidate.toLowerCase());
    if (steps < fewest) [best, fewest] = [candidate, steps];
  }
  return best;
}
