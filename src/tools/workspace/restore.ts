import fs from "node:fs";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { readBlobs } from "./git.ts";
import { child, differences, type Entry, lineage, onDisk, type Path, parentOf, type Tree } from "./tree.ts";

/** A file is written under this name and then renamed. Scans always cover it, so the next restore clears a leftover. */
export const temporaryName = ".lacuna-restoring";

/**
 * Turns a folder that is in the state `from` into `to`. It touches only what differs, and follows no link.
 * Gives the folders that had to stay, since they hold what neither state covers.
 */
export async function restore(folder: string, store: string, from: Tree, to: Tree): Promise<Path[]> {
  const paths = differences(from, to);
  const at = (path: Path): string | Buffer => onDisk(folder, path);
  const isFolder = (path: Path): boolean => fs.lstatSync(at(path), { throwIfNoEntry: false })?.isDirectory() ?? false;
  const around = [...new Set(paths.flatMap(lineage))].sort();
  const opened = around.filter((path) => {
    const entry = from.entries.get(path);
    return entry?.kind === "folder" && (entry.mode & 0o700) !== 0o700;
  });
  try {
    for (const path of opened) fs.chmodSync(at(path), 0o700);
    const stay = new Set(
      paths.toReversed().filter((path) => !remove(at(path), from.entries.get(path), to.entries.get(path))),
    );
    for (const path of paths) {
      if (to.entries.get(path)?.kind !== "folder" || isFolder(path)) continue;
      // A socket or a pipe, which no scan lists, may be in the way.
      if (path) fs.rmSync(at(path), { force: true });
      fs.mkdirSync(at(path), { recursive: true, mode: 0o700 });
    }
    await write(folder, store, paths, to);
    for (const path of new Set([...paths, ...opened].sort().reverse())) {
      const isInPlace = lineage(path).every((part) => to.entries.get(part)?.kind === "folder" || stay.has(part));
      const entry = to.entries.get(path) ?? from.entries.get(path);
      if (entry && isInPlace) fs.chmodSync(at(path), entry.mode);
    }
    return [...stay];
  } catch (cause) {
    const message = `${folder} could be restored only in part (${messageOf(cause)}). Mend that and roll back again.`;
    throw new LacunaError("invalid", message, { cause });
  }
}

/** Clears the way for what is wanted. False if a folder has to stay. */
function remove(place: string | Buffer, old: Entry | undefined, wanted: Entry | undefined): boolean {
  if (!old || (wanted && (old.kind === "folder") === (wanted.kind === "folder"))) return true;
  try {
    if (old.kind === "folder") fs.rmdirSync(place);
    else fs.unlinkSync(place);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return true;
    if (code !== "ENOTEMPTY") throw error;
    // The folder holds what no checkpoint has, such as a repository. That is never deleted.
    if (!wanted) return false;
    fs.renameSync(place, Buffer.concat([Buffer.from(place), Buffer.from(`.kept-${Date.now()}`)]));
  }
  return true;
}

async function write(folder: string, store: string, paths: Path[], to: Tree): Promise<void> {
  const files = paths.flatMap((path) => {
    const entry = to.entries.get(path);
    return entry?.blob ? [{ path, ...entry }] : [];
  });
  const blobs = files.map(({ blob }) => blob);
  let fd: number | undefined;
  let target: Buffer[] = [];
  try {
    for await (const { index, bytes, isLast } of readBlobs(store, blobs)) {
      const { path, kind, mode } = files[index] as (typeof files)[number];
      const temporary = onDisk(folder, child(parentOf(path), temporaryName));
      if (kind === "link") {
        target.push(bytes);
        if (!isLast) continue;
        fs.symlinkSync(Buffer.concat(target), temporary);
        target = [];
      } else {
        fd ??= fs.openSync(temporary, "wx", 0o600);
        fs.writeFileSync(fd, bytes);
        if (!isLast) continue;
        fs.fchmodSync(fd, mode);
        fs.closeSync(fd);
        fd = undefined;
      }
      fs.renameSync(temporary, onDisk(folder, path));
    }
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}
