import { head } from "../values/text.ts";

let segmenter: Intl.Segmenter | undefined;

/** Words without their endings, so that "parsing" finds `parseDate`. */
function stems(text: string): Set<string> {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  const words = [...segmenter.segment(spaced.replace(/[_:.]/g, " "))];
  return new Set(
    words.flatMap(({ segment, isWordLike }) => (isWordLike ? segment.replace(/(?<=...)(ing|ed|es|e|s)$/, "") : [])),
  );
}

/** The items that share words with a query, best first. A word counts for more in a name, and when few items have it. */
export function ranked<T>(
  query: string,
  items: readonly T[],
  textsOf: (item: T) => [name: string, about: string],
): T[] {
  const scored = items.map((item) => ({ item, texts: textsOf(item).map((text) => [...stems(text)]), score: 0 }));
  for (const word of stems(head(query, 4000))) {
    // "repo" finds "repository", while "to" does not find "token".
    const has = (words: string[] = []): number =>
      Number(words.some((other) => (word.length < 4 ? other === word : other.includes(word))));
    const weights = scored.map(({ texts: [name, about] }) => 2 * has(name) + has(about));
    const rarity = Math.log(1 + items.length / (weights.filter(Boolean).length || 1));
    for (const [index, entry] of scored.entries()) entry.score += (weights[index] ?? 0) * rarity;
  }
  const matches = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  return matches.map(({ item }) => item);
}
