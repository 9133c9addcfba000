import type { Case } from "../benchmark.ts";
import { Random } from "../random.ts";

/**
 * The cases in the order in which a growing sample takes them: one of each group, and then from each group in
 * proportion to its size. The order within a group depends only on the seed and the ids. Saved runs rely on it.
 */
export function sampleOrder<C extends Case>(cases: readonly C[], seed: number): C[] {
  const groups = new Map<string | undefined, { item: C; draw: number }[]>();
  for (const item of cases) {
    const members = groups.get(item.group) ?? [];
    members.push({ item, draw: new Random(`${seed} ${item.id}`).next() });
    groups.set(item.group, members);
  }
  const ranked = [...groups].flatMap(([name, members]) => {
    // Where the sample is too small for all groups, the larger are the likelier.
    const tie = -Math.log(new Random(`${seed} group ${name}`).next()) / members.length;
    return members.sort((a, b) => a.draw - b.draw).map(({ item }, at) => ({ item, share: at / members.length, tie }));
  });
  return ranked.sort((a, b) => a.share - b.share || a.tie - b.tie).map(({ item }) => item);
}
