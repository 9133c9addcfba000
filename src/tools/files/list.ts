import { posix } from "node:path";
import type { Environment } from "../../environment/environment.ts";
import { LacunaError } from "../../values/errors.ts";
import { Rules } from "../ignore-rules.ts";
import { runningSignal } from "../site.ts";

const maxFiles = 500_000;
const neverListed = new Set([".git", "node_modules"]);

// Prints records that end in NUL: for each folder that it is given, the text of its ignore files after an `i`, and then
// the name of each file after an `f` and of each folder after a `d`. With `rules` it prints only the first record.
const lister = String.raw`
what=$1; shift
for folder; do
  printf i
  for file in "$folder/.git/info/exclude" "$folder/.gitignore" "$folder/.ignore" "$folder/.rgignore"; do
    [ ! -f "$file" ] || { tr -d '\0' <"$file"; echo; }
  done
  printf '\0'
  [ $what = rules ] || for path in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
    if [ -L "$path" ]; then continue; elif [ -d "$path" ]; then kind=d; elif [ -f "$path" ]; then kind=f; else continue; fi
    printf '%s\0' "$kind$path"
  done
done 2>/dev/null`;

/** An absolute path, with the ignore rules that hold above it. */
interface Folder {
  path: string;
  rules: Rules;
}

/** A path as results show it: from the workspace if it is inside, else absolute. */
export async function shortPath(environment: Environment, path: string): Promise<string> {
  const workspace = await environment.workspace();
  const absolute = posix.resolve(workspace, path);
  const relative = posix.relative(workspace, absolute) || ".";
  return relative.split("/")[0] === ".." ? absolute : relative;
}

/** The files that a file, folder or glob stands for, sorted, without ignored ones. */
export async function listFiles(environment: Environment, where: string): Promise<string[]> {
  const path = await shortPath(environment, where);
  // What exists comes first, since `app/[id]` is a folder as well as a glob.
  const found = await environment.stat(path);
  if (found) return found.kind === "folder" ? filesUnder(environment, path) : [path];
  const { default: picomatch } = await import("picomatch");
  const { base, glob, isGlob, negated } = picomatch.scan(path);
  const folder = negated ? "." : base || ".";
  if (!isGlob || (await environment.stat(folder))?.kind !== "folder") {
    throw new LacunaError(
      "invalid",
      `There is no file or folder ${isGlob ? folder : path}. Paths start at the workspace.`,
    );
  }
  const fits = picomatch(negated ? path : glob, { dot: true, basename: !where.includes("/") });
  const skipped = folder === "." ? 0 : folder.replace(/\/?$/, "/").length;
  return (await filesUnder(environment, folder)).filter((file) => fits(file.slice(skipped)));
}

/** Goes down one level at a time, so that an ignored folder is never entered, however large it is. */
async function filesUnder(environment: Environment, folder: string): Promise<string[]> {
  const top = posix.resolve(await environment.workspace(), folder);
  const files: string[] = [];
  let level: Folder[] = [{ path: top, rules: await rulesAbove(environment, top) }];
  while (level.length > 0) {
    const below: Folder[] = [];
    const listings = await listingsOf(
      environment,
      "all",
      level.map(({ path }) => path),
    );
    for (const [index, { path: parent, rules: above }] of level.entries()) {
      const [ignoreText = "", ...entries] = listings[index] ?? [];
      const rules = ignoreText ? above.within(parent.slice(1), ignoreText) : above;
      for (const entry of entries) {
        const [isFolder, path] = [entry[0] === "d", posix.normalize(entry.slice(1))];
        if (neverListed.has(posix.basename(path)) || rules.ignores(path.slice(1), isFolder)) continue;
        if (isFolder) below.push({ path, rules });
        else files.push(posix.join(folder, path.slice(top.length)));
      }
    }
    if (files.length + below.length > maxFiles) throw tooManyFiles();
    level = below;
  }
  return files.sort();
}

/** The rules that the folders above `top` set. Those that ignore `top` itself are dropped, since it was asked for. */
async function rulesAbove(environment: Environment, top: string): Promise<Rules> {
  const names = top.split("/").filter(Boolean);
  const parents = names.map((_, depth) => names.slice(0, depth).join("/"));
  const listings = await listingsOf(
    environment,
    "rules",
    parents.map((parent) => `/${parent}`),
  );
  let rules = new Rules();
  for (const [depth, parent] of parents.entries()) {
    rules = rules.within(parent, listings[depth]?.[0] ?? "");
    if (rules.ignores(names.slice(0, depth + 1).join("/"), true)) rules = new Rules();
  }
  return rules;
}

/** For each folder, the text of its ignore files and then its entries. */
async function listingsOf(environment: Environment, what: "all" | "rules", folders: string[]): Promise<string[][]> {
  const options = { input: folders.join("\0"), seconds: 60, maxBytes: 64 << 20, signal: runningSignal() };
  const command = ["xargs", "-0", "/bin/sh", "-c", lister, "sh", what];
  const { stdout, stderr, code, stopped } = await environment.exec(command, options);
  if (stopped) throw tooManyFiles();
  if (code !== 0) throw new LacunaError("invalid", `Could not list ${folders[0]}: ${stderr.trim()}`);
  const listings: string[][] = [];
  for (const record of stdout.split("\0").slice(0, -1)) {
    if (record[0] === "i") listings.push([record.slice(1)]);
    else listings.at(-1)?.push(record);
  }
  return listings;
}

function tooManyFiles(): LacunaError {
  return new LacunaError("limit", "There are too many files to list. Name a folder further down.");
}
