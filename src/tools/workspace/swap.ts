// Some of a folder's files are swapped for others for a while. Whatever is written meanwhile outlasts the swap.
import { lstatSync, lutimesSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { mergeFile } from "./combine.ts";
import { restore, temporaryName } from "./restore.ts";
import { differences, type Entry, lineage, nameOf, onDisk, type Path, same, shown, type Tree } from "./tree.ts";

export interface Place {
  folder: string;
  store: string;
  /** Holds `kept`, with each version of a file that had to give way. */
  state: string;
}

export interface Swap {
  /** What the folder held, and is to hold again. */
  base: Tree;
  /** What it holds meanwhile. */
  standIn: Tree;
}

/** Sets or removes one path, with the folders that `source` has above it. */
export function put(entries: Map<Path, Entry>, path: Path, entry: Entry | undefined, source: Tree): void {
  if (entries.get(path)?.kind === "folder" && entry?.kind !== "folder") {
    for (const other of entries.keys()) if (other.startsWith(`${path}/`)) entries.delete(other);
  }
  if (!entry) return void entries.delete(path);
  for (const above of lineage(path).slice(1)) {
    if (entries.get(above)?.kind !== "folder") entries.set(above, source.entries.get(above) as Entry);
  }
  entries.set(path, entry);
}

const timeOf = (folder: string, path: Path): number => {
  try {
    return lstatSync(onDisk(folder, path)).mtimeMs;
  } catch {
    // It is absent, or a file stands where its folder would.
    return 0;
  }
};

export const timesOf = (folder: string, paths: Path[]): Map<Path, number> =>
  new Map(paths.map((path) => [path, timeOf(folder, path)]));

/** Python takes a file with the same size and the same whole second for the one that it has compiled. */
export function dateAfter(folder: string, times: ReadonlyMap<Path, number>, now = Date.now()): void {
  for (const [path, earlier] of times) {
    const seconds = Math.max(now, earlier + 1000) / 1000;
    if (timeOf(folder, path) > 0) lutimesSync(onDisk(folder, path), seconds, seconds);
  }
}

/** Like `restore`, and builds notice the change. */
export async function exchange({ folder, store }: Place, from: Tree, to: Tree): Promise<void> {
  const times = timesOf(folder, differences(from, to));
  await restore(folder, store, from, to);
  dateAfter(folder, times);
}

/** Writes some of a tree's paths to a new folder. */
export async function writeOut(folder: string, store: string, tree: Tree, paths: Path[]): Promise<void> {
  const entries = new Map(paths.flatMap(lineage).map((path) => [path, tree.entries.get(path) as Entry]));
  await restore(folder, store, { entries: new Map(), skipped: new Set() }, { entries, skipped: new Set() });
}

/**
 * Ends a swap in a folder that is in the state `found`, however far the swap or its end had come. An edit to a swapped
 * file is merged. Where it cannot be, the side that `prefers` names stays, and the other is written out. Gives a
 * sentence about those, if there are any.
 */
export async function swapBack(
  place: Place,
  { base, standIn }: Swap,
  found: Tree,
  prefers: "base" | "found",
): Promise<string | undefined> {
  const entries = new Map([...found.entries].filter(([path]) => nameOf(path) !== temporaryName));
  const clashes = new Set<Path>();
  const swapped = differences(base, standIn);
  for (const path of swapped) {
    const [wanted, lent, now] = [base, standIn, found].map((tree) => tree.entries.get(path));
    if (same(now, wanted)) continue;
    const merged = same(now, lent) ? undefined : await mergeFile(place.store, lent, wanted, now);
    if (merged && !merged.hasMarkers) {
      put(entries, path, merged.entry, found);
      continue;
    }
    const isHalfMade = now?.kind === "folder" && wanted?.kind === "folder";
    const isEdited = !same(now, lent) && !isHalfMade && Boolean(now?.blob || lent?.blob);
    // What is written into a swapped folder, or in its place, would go with it.
    const inTheWay = [...lineage(path).slice(1), ...(now?.kind === "folder" ? below(found, path) : [])].filter(
      (other) => found.entries.get(other)?.blob && !same(found.entries.get(other), standIn.entries.get(other)),
    );
    if (!wanted && now?.kind === "folder" && inTheWay.length > 0) continue;
    const edits = [...(isEdited ? [path] : []), ...(wanted && wanted.kind !== now?.kind ? inTheWay : [])];
    for (const each of edits.length > 0 && prefers === "found" ? [path] : edits) clashes.add(each);
    if (edits.length === 0 || prefers === "base") put(entries, path, wanted, base);
  }
  const other = prefers === "base" ? found : base;
  const kept = [...clashes].filter((path) => other.entries.get(path)?.blob);
  const aside = join(place.state, "kept", `${Date.now()}-${crypto.randomUUID().slice(0, 4)}`);
  if (kept.length > 0) {
    mkdirSync(join(place.state, "kept"), { recursive: true, mode: 0o700 });
    await writeOut(aside, place.store, other, kept);
  }
  await exchange(place, found, { ...found, entries });
  if (kept.length === 0) return undefined;
  const which = prefers === "base" ? "What was written meanwhile" : "What they held before";
  return `These files were changed while they were swapped for a check, and could not be merged: ${kept.map(shown).join(", ")}. ${which} is in ${aside}.`;
}

const below = ({ entries }: Tree, folder: Path): Path[] =>
  [...entries.keys()].filter((path) => path.startsWith(`${folder}/`));
