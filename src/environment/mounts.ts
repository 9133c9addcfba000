import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix } from "node:path";
import { LacunaError } from "../values/errors.ts";
import type { ConfinedOptions, Mount } from "./environment.ts";
import { isWithin, realFolder, realPath } from "./host.ts";

export function resolveMounts(mounts: readonly Mount[] = []): Required<Mount>[] {
  return mounts.map(({ from, to, write = false }) => ({
    from: realPath(from, "mounted path"),
    to: posix.resolve(to ?? from),
    write,
  }));
}

/** The workspace as a mount, unless none is shared. */
export function resolveWorkspace({ workspace, workdir }: ConfinedOptions): Required<Mount> | undefined {
  if (workspace === false) return undefined;
  const from = realFolder(workspace ?? ".", "workspace");
  if (from === "/" || (workspace === undefined && isWithin(homedir(), from))) {
    throw new LacunaError(
      "invalid",
      `The workspace would be ${from}, which holds your home folder. Set \`workspace\`.`,
    );
  }
  return { from, to: posix.resolve(workdir ?? from), write: true };
}

/** The user's own git runs what the hooks and settings name. `.git` is mounted too, so that it cannot be moved aside. */
export function gitMounts(folder: string): Mount[] {
  const mounts = [{ from: ".git", write: true }, { from: ".git/hooks" }, { from: ".git/config" }];
  // A link could lead anywhere.
  return mounts
    .map((mount) => ({ ...mount, from: join(folder, mount.from) }))
    .filter(({ from }) => existsSync(from) && realpathSync(from) === from);
}
