import { createHash } from "node:crypto";
import { readdir, readlink, stat } from "node:fs/promises";
import { join } from "node:path";
import { sha256Of } from "../../values/transfer.ts";

/** The SHA-256 of a file, or of a folder's names, links and files, without `.git`. */
export async function checksum(path: string): Promise<string> {
  return (await stat(path)).isDirectory() ? ofFolder(path) : sha256Of(path);
}

async function ofFolder(path: string): Promise<string> {
  const hash = createHash("sha256");
  const entries = (await readdir(path, { withFileTypes: true })).filter(({ name }) => name !== ".git");
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const read = entry.isSymbolicLink() ? readlink : entry.isDirectory() ? ofFolder : entry.isFile() && sha256Of;
    if (read) hash.update(`${entry.name}\0${await read(join(path, entry.name))}\0`);
  }
  return hash.digest("hex");
}
