// The workspace with some files as they were, at its own path and with its ignored files, for the time of one command.
import { lstatSync, lutimesSync } from "node:fs";
import type { Environment } from "../../environment/environment.ts";
import { scratchFolder, undoStack } from "../../environment/host.ts";
import { LacunaError } from "../../values/errors.ts";
import { readWhole } from "./git.ts";
import type { History } from "./history.ts";
import { putObject } from "./objects.ts";
import { restore } from "./restore.ts";
import {
  type Change,
  changesOf,
  differences,
  type Entry,
  lineage,
  onDisk,
  type Path,
  same,
  shown,
  type Tree,
} from "./tree.ts";

/** The paths that are to differ from the workspace's: each as it was, or with this text. */
export type Variant = Map<string, "original" | { text: string }>;

/** A text is absent where there is no file, or one that is not UTF-8. */
export interface FileChange extends Change {
  old: string | undefined;
  now: string | undefined;
}

export interface Variants {
  changes: Change[];
  files: FileChange[];
  within<T>(variant: Variant, environment: Environment, work: (environment: Environment) => Promise<T>): Promise<T>;
}

const mostTextBytes = 2 << 20;

export async function variantsOf(history: History, since: string): Promise<Variants> {
  const { store } = history.at;
  const old = await history.read(since);
  const now = await history.scan(old);
  const paths = differences(old, now).filter((path) => old.entries.get(path)?.blob || now.entries.get(path)?.blob);
  const blobs = [
    ...new Set(paths.flatMap((path) => [old, now].flatMap(({ entries }) => entries.get(path)?.blob || []))),
  ];
  const texts = new Map((await readWhole(store, blobs)).map((bytes, index) => [blobs[index], textOf(bytes)]));
  const files = paths.map((path): FileChange => {
    const [before, after] = [old, now].map(({ entries }) => entries.get(path)?.blob);
    const kind = before ? (after ? "modified" : "deleted") : "added";
    return { path: shown(path), kind, old: texts.get(before), now: texts.get(after) };
  });

  /** `base` with the variant's paths put in. */
  const applied = (base: Tree, variant: Variant): Tree => {
    const entries = new Map(base.entries);
    // What the check itself has left behind goes, or the original would find the changed code's results.
    for (const path of differences(now, base)) put(entries, path, now.entries.get(path), now);
    for (const path of paths) {
      const wanted = variant.get(shown(path));
      const entry = old.entries.get(path);
      if (wanted === "original") put(entries, path, entry, old);
      else if (wanted && entry)
        put(entries, path, { ...entry, blob: putObject(store, "blob", Buffer.from(wanted.text)) }, old);
    }
    return { ...base, entries };
  };
  return {
    changes: changesOf(old, now),
    files,
    within: (variant, environment, work) =>
      history.exclusive(async () => {
        const base = await history.scan(old);
        const target = applied(base, variant);
        if (!environment.throwaway) return inPlace(history, base, target, () => work(environment));
        await using view = environment.throwaway();
        await bring(view, history, base, target);
        return await work(view);
      }),
  };
}

function textOf(bytes: Buffer): string | undefined {
  const text = bytes.length <= mostTextBytes ? bytes.toString() : "\0";
  return text.includes("\0") || !Buffer.from(text).equals(bytes) ? undefined : text;
}

/** Sets or removes one path, with the folders that `source` has above it. */
function put(entries: Map<Path, Entry>, path: Path, entry: Entry | undefined, source: Tree): void {
  if (entries.get(path)?.kind === "folder" && entry?.kind !== "folder") {
    for (const other of entries.keys()) if (other.startsWith(`${path}/`)) entries.delete(other);
  }
  if (!entry) return void entries.delete(path);
  for (const above of lineage(path).slice(1)) {
    if (entries.get(above)?.kind !== "folder") entries.set(above, source.entries.get(above) as Entry);
  }
  entries.set(path, entry);
}

const timeOf = (folder: string, path: Path): number =>
  lstatSync(onDisk(folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Python takes a file with the same size and the same whole second for the one that it has compiled. */
function dateAfter(folder: string, times: ReadonlyMap<Path, number>): void {
  for (const [path, earlier] of times) {
    const seconds = Math.max(Date.now(), earlier + 1000) / 1000;
    if (timeOf(folder, path) > 0) lutimesSync(onDisk(folder, path), seconds, seconds);
  }
}

const timesOf = (folder: string, paths: Path[]): Map<Path, number> =>
  new Map(paths.map((path) => [path, timeOf(folder, path)]));

/** Turns a throw-away view of the folder from `base` into `target`. */
async function bring(view: Environment, { at }: History, base: Tree, target: Tree): Promise<void> {
  const paths = differences(base, target);
  const isFolder = ({ entries }: Tree, path: Path): boolean => entries.get(path)?.kind === "folder";
  const gone = paths.filter((path) => base.entries.has(path) && !(isFolder(base, path) && isFolder(target, path)));
  const input = Buffer.from(gone.map((path) => `./${path}\0`).join(""), "latin1");
  const { code, stderr } = await view.exec("xargs -0 rm -rf", { input });
  if (code !== 0) throw new LacunaError("invalid", `The original files could not be put in place: ${stderr.trim()}`);
  const wanted = paths.filter((path) => target.entries.has(path));
  if (wanted.length === 0) return;
  const undo = undoStack();
  try {
    const folder = `${scratchFolder(undo.defer)}/files`;
    const entries = new Map(wanted.flatMap(lineage).map((path) => [path, target.entries.get(path) as Entry]));
    await restore(folder, at.store, { entries: new Map(), skipped: new Set() }, { entries, skipped: new Set() });
    dateAfter(folder, timesOf(at.folder, wanted));
    await view.upload(folder, ".");
  } finally {
    await undo.run();
  }
}

/** For an environment with no throw-away view. If the process dies meanwhile, the next one puts the files back. */
async function inPlace<T>(history: History, base: Tree, target: Tree, work: () => Promise<T>): Promise<T> {
  const { folder, store } = history.at;
  // Only the files that are swapped are touched, since the user may be editing others.
  const paths = differences(base, target);
  if (paths.length === 0) return work();
  const swap = async (from: Tree, to: Tree): Promise<void> => {
    const times = timesOf(folder, paths);
    await restore(folder, store, from, to);
    dateAfter(folder, times);
  };
  return history.pledged(history.save(base, "before a check of the original"), async () => {
    try {
      await swap(base, target);
      return await work();
    } finally {
      const found = await history.scan(base);
      const entries = new Map(found.entries);
      for (const path of paths)
        if (base.entries.has(path) || entries.get(path)?.blob) put(entries, path, base.entries.get(path), base);
      if (paths.some((path) => !same(found.entries.get(path), target.entries.get(path)))) {
        history.save(found, "changed during a check of the original");
      }
      await swap(found, { ...found, entries });
    }
  });
}
