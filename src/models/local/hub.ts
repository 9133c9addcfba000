// Files of a Hugging Face repository, kept in the user's cache.
import { mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { cacheFolder } from "../../values/cache.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { withLock } from "../../values/lock.ts";
import { get, sizeOf, transfer } from "../../values/transfer.ts";

interface HubFile {
  type: string;
  path: string;
  size: number;
  /** Present for large files; `oid` is their SHA-256. */
  lfs?: { oid: string };
}

/** The hub answers 401 for a misspelt name too, so as not to reveal private repositories. */
const advice = "Check the name, the network and HF_ENDPOINT; a gated or private model needs HF_TOKEN.";

/** Where a repository's files are kept, without their subfolders. */
export function folderOf(repo: string): string {
  return join(cacheFolder(), "models", repo);
}

/** Fetches the files that `choose` picks from the repository's paths, unless they are here, and gives their new paths. */
export async function fetchFiles(repo: string, choose: (paths: string[]) => readonly string[]): Promise<string[]> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const token = readToken();
  const listing = await get({ url: `${hub}/api/models/${repo}/tree/main?recursive=true`, token, advice });
  const entries = (await listing.json().catch(() => undefined)) as HubFile[] | undefined;
  if (!Array.isArray(entries)) {
    throw new LacunaError("provider", `${hub} sent no list of files for ${repo}. Check HF_ENDPOINT.`);
  }
  const files = entries.filter(({ type, path }) => type === "file" && !/(^|\/)\.\.(\/|$)|\\/.test(path));
  const chosen = choose(files.map(({ path }) => path)).map((path) => {
    const file = files.find((candidate) => candidate.path === path);
    if (file) return file;
    const remedy = `Set HF_ENDPOINT to a hub that has it, or save it in ${folderOf(repo)} as ${basename(path)}.`;
    throw new LacunaError("provider", `${hub} has no ${path} in ${repo}. ${remedy}`);
  });

  const folder = folderOf(repo);
  const targetOf = ({ path }: HubFile): string => join(folder, basename(path));
  try {
    await mkdir(folder, { recursive: true });
    await withLock(join(folder, "lock"), async () => {
      for (const file of chosen) {
        const { path, size, lfs } = file;
        if ((await sizeOf(targetOf(file))) === size) continue;
        const url = `${hub}/${repo}/resolve/main/${path.split("/").map(encodeURIComponent).join("/")}`;
        await transfer({ url, token, advice, label: `${repo}/${path}`, size, sha256: lfs?.oid }, targetOf(file));
      }
    });
  } catch (cause) {
    if (cause instanceof LacunaError) throw cause;
    const message = `Cannot store ${repo} in ${folder}: ${messageOf(cause)}. LACUNA_CACHE names another folder.`;
    throw new LacunaError("provider", message, { cause });
  }
  return chosen.map(targetOf);
}

function readToken(): string | undefined {
  const token = process.env.HF_TOKEN?.trim();
  // `fetch` would quote such a token in its error.
  if (token && /[^!-~]/.test(token)) throw new LacunaError("invalid", "HF_TOKEN holds a character that no token has.");
  return token;
}
