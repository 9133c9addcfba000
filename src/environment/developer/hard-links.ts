import { constants, existsSync, readFileSync } from "node:fs";
import { copyFile, lstat, rename, utimes } from "node:fs/promises";
import { join } from "node:path";
import { findProgram, runOnHost } from "../host.ts";

/**
 * pnpm and uv install a file as a hard link to their cache, so a write in the workspace would change it for every
 * project. Each such file becomes a copy, once.
 */
export async function unshareInstalled(workspace: string): Promise<void> {
  const isUvs = (folder: string): boolean =>
    existsSync(join(folder, "pyvenv.cfg")) && /^uv = /m.test(readFileSync(join(folder, "pyvenv.cfg"), "utf8"));
  const folders = [
    ...[join(workspace, "node_modules")].filter((folder) => existsSync(join(folder, ".pnpm"))),
    ...[".venv", "venv"].map((name) => join(workspace, name)).filter(isUvs),
  ];
  if (folders.length === 0) return;
  // `find` follows no link, so all that it names is in the workspace.
  const { output } = await runOnHost(findProgram("find") ?? "find", [
    ...folders,
    "-type",
    "f",
    "-links",
    "+1",
    "-print0",
  ]);
  const paths = output.split("\0").slice(0, -1);
  const work = async (): Promise<void> => {
    for (let path = paths.pop(); path; path = paths.pop()) {
      const copy = `${path}.${crypto.randomUUID().slice(0, 8)}`;
      const { atimeMs, mtimeMs } = await lstat(path);
      await copyFile(path, copy, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      await utimes(copy, atimeMs / 1000, mtimeMs / 1000);
      await rename(copy, path);
    }
  };
  await Promise.all(Array.from({ length: 8 }, work));
}
