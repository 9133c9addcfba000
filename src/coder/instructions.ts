// What a project tells its coding agents.
import { posix } from "node:path";
import { type Environment, local } from "../tools/index.ts";
import { decodeText, withLineFeeds } from "../values/decode.ts";
import { messageOf } from "../values/errors.ts";

/** In each folder, the first of these that says anything is used. */
const names = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
const mostParts = 4;

/**
 * Context blocks by name, from the repository's root down to the workspace. `hostFolder` is the workspace on this
 * machine, if it has one there: an environment need not show the folders above it.
 */
export async function instructionsOf(environment: Environment, hostFolder?: string): Promise<Map<string, string>> {
  await using host = hostFolder === undefined ? undefined : local({ workspace: hostFolder });
  const outside = host ?? environment;
  const above = await foldersAbove(outside);
  const blocks = new Map<string, string>();
  for (const folder of [...above, "."]) {
    for (const path of names.map((name) => posix.join(folder, name))) {
      const text = await (folder === "." ? read(environment, path) : read(outside, path, above[0]));
      if (!text.trim()) continue;
      // A block holds 8,000 characters.
      const parts = text.match(/[\s\S]{1,7900}(?:\n|$)|[\s\S]{1,7900}/gu) ?? [];
      if (parts.length > mostParts) parts[mostParts - 1] += "\n[It goes on. Read the rest in the file.]";
      for (const [n, part] of parts.slice(0, mostParts).entries())
        blocks.set(n ? `${path}, part ${n + 1}` : path, part);
      break;
    }
  }
  return blocks;
}

/** As `../..` and `..`, the repository's root first. Outside a repository there are none. */
async function foldersAbove(environment: Environment): Promise<string[]> {
  const depth = (await environment.workspace()).split("/").filter(Boolean).length;
  const folders: string[] = [];
  for (let folder = "."; !(await environment.stat(`${folder}/.git`)); folders.unshift(folder)) {
    if (folders.length === depth) return [];
    folder = posix.join(folder, "..");
  }
  return folders;
}

/** Empty if there is no such file. With a `root`, a link is followed only within it, since it could name a key. */
async function read(environment: Environment, path: string, root?: string): Promise<string> {
  try {
    if ((await environment.stat(path))?.kind !== "file") return "";
    if (root !== undefined) {
      const [top, real] = (await environment.exec(["realpath", root, path])).stdout.split("\n");
      if (!real?.startsWith(posix.join(`${top}`, "/"))) throw new Error("It links to a file outside the repository.");
    }
    return withLineFeeds(decodeText(await environment.readFile(path), path));
  } catch (error) {
    return `[This file could not be read, so tell the user. ${messageOf(error)}]`;
  }
}
