// The workspace with some files as they were, at its own path and with its ignored files, for the time of one command.
import type { Environment } from "../../environment/environment.ts";
import { scratchFolder, undoStack } from "../../environment/host.ts";
import { LacunaError } from "../../values/errors.ts";
import { readWhole } from "./git.ts";
import type { History } from "./history.ts";
import { putObject } from "./objects.ts";
import { dateAfter, put, timesOf, writeOut } from "./swap.ts";
import { type Change, changesOf, differences, type Path, shown, type Tree } from "./tree.ts";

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
        if (!environment.throwaway) return history.swapped({ base, standIn: target }, () => work(environment));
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

/** Turns a throw-away view of the folder from `base` into `target`. */
async function bring(view: Environment, { at }: History, base: Tree, target: Tree): Promise<void> {
  const paths = differences(base, target);
  const isFolder = ({ entries }: Tree, path: Path): boolean => entries.get(path)?.kind === "folder";
  const gone = paths.filter((path) => base.entries.has(path) && !(isFolder(base, path) && isFolder(target, path)));
  const input = Buffer.from(gone.map((path) => `./${path}\0`).join(""), "latin1");
  const { code, stderr } = await view.exec("LC_ALL=C xargs -0 rm -rf", { input });
  // A file that is covered for its secret is a mount, and looks the same in every state.
  const covered = [...stderr.matchAll(/^rm: .* '\.\/(.*)': (?:Device or r|R)esource busy\n/gm)];
  if (code !== 0 && (covered.length === 0 || covered.map(([line]) => line).join("") !== stderr))
    throw new LacunaError("invalid", `The original files could not be put in place: ${stderr.trim()}`);
  const wanted = paths.filter((path) => target.entries.has(path) && !covered.some(([, name]) => name === path));
  if (wanted.length === 0) return;
  const undo = undoStack();
  try {
    const folder = `${scratchFolder(undo.defer)}/files`;
    await writeOut(folder, at.store, target, wanted);
    // tar drops the fraction of a second, and a file that seems older than the last build would not be built.
    dateAfter(folder, timesOf(at.folder, wanted), Date.now() + 1000);
    await view.upload(folder, ".");
  } finally {
    await undo.run();
  }
}
