// A benchmark's pinned upstream files, kept in the user's cache.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFile, mkdir, readFile, rm } from "node:fs/promises";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { cacheFolder } from "../../values/cache.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { withLock } from "../../values/lock.ts";
import { sha256Of, transfer } from "../../values/transfer.ts";
import type { About } from "../benchmark.ts";

type Pinned = NonNullable<About["files"]>[number];

/** In the format of `sha256sum`. A file is listed once it is whole and unpacked. */
const sumsFile = "SHA256SUMS";

/**
 * Gives the folder that holds the files, and fetches those that are missing or damaged. A file without a `sha256` is
 * held to the one that it first had. A `.tar.gz` is also unpacked there, less its top folder.
 */
export async function download(name: string, files: readonly Pinned[]): Promise<string> {
  // Other pins get another folder, so that two versions never mix.
  const pins = createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 12);
  const folder = join(cacheFolder(), "data", name.replace(/[^\w-]/g, "_"), pins);
  const outside = files.find(({ path }) => /^(\.\.([/\\]|$)|$)/.test(relative(folder, join(folder, path))));
  if (outside) throw new LacunaError("invalid", `The path "${outside.path}" of ${name}'s data must lie in its folder.`);
  try {
    await mkdir(folder, { recursive: true });
    await withLock(`${folder}.lock`, async () => {
      const sums = (await readFile(join(folder, sumsFile), "utf8").catch(() => "")).split("\n");
      for (const file of files) {
        const recorded = sums.find((line) => line.slice(66) === file.path)?.slice(0, 64);
        if (recorded && recorded === (await sha256Of(join(folder, file.path)).catch(() => ""))) continue;
        await fetchFile(name, file, folder, recorded);
      }
    });
    return folder;
  } catch (cause) {
    if (cause instanceof LacunaError) throw cause;
    const message = `Cannot store ${name}'s data in ${folder}: ${messageOf(cause)}. LACUNA_CACHE names another folder.`;
    throw new LacunaError("provider", message, { cause });
  }
}

async function fetchFile(name: string, file: Pinned, folder: string, recorded: string | undefined): Promise<void> {
  const target = join(folder, file.path);
  const label = `${name}/${file.path}`;
  process.stderr.write(`Fetching ${label} from ${file.url}\n`);
  const advice = "Check the network, or fetch the data yourself and pass --data.";
  await transfer({ url: file.url, advice, label, sha256: file.sha256 ?? recorded }, target);
  if (file.path.endsWith(".tar.gz")) await unpack(file, folder);
  if (!recorded) await appendFile(join(folder, sumsFile), `${await sha256Of(target)}  ${file.path}\n`);
}

async function unpack({ url, path }: Pinned, folder: string): Promise<void> {
  try {
    await promisify(execFile)("tar", ["-xzf", `./${path}`, "--strip-components=1", "--no-same-owner"], { cwd: folder });
  } catch (cause) {
    await rm(join(folder, path));
    const message = `tar could not unpack ${url}: ${messageOf(cause).trim()}. Unpack it yourself and pass --data.`;
    throw new LacunaError("provider", message, { cause });
  }
}
