// The repository around a workspace, and the user's settings for it.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { withoutCredentials, withoutUser } from "../addresses.ts";
import type { Mount } from "../environment.ts";
import { findProgram, isWithin, runOnHost } from "../host.ts";
import { secretFiles } from "../variables.ts";
import { isCredential } from "./credentials.ts";
import { configHome } from "./packages.ts";

export interface GitLoan {
  /** The top of the working tree, or else the workspace. */
  root: string;
  env: Record<string, string>;
  mounts: Required<Mount>[];
  files: [path: string, text: string][];
  readable: string[];
  repository: Repository | undefined;
  secrets: string[];
  forbidden: string[];
}

interface Repository {
  root: string;
  /** A worktree has a folder of its own inside the `common` one. */
  own: string;
  common: string;
}

interface Setting {
  scope: string;
  file: string;
  name: string;
  value: string;
}

/** No key is lent to sign with, and a collection would prune the worktrees that cannot be seen from inside. */
const overrides = { "commit.gpgsign": "false", "tag.gpgsign": "false", "gc.auto": "0", "maintenance.auto": "false" };

export async function gitLoan(workspace: string): Promise<GitLoan> {
  const repository = await repositoryOf(workspace);
  const root = repository?.root ?? workspace;
  const settings = await settingsAt(repository ? workspace : "/", "--list");
  const pathsOf = (pattern: RegExp, among: Setting[]): string[] =>
    among
      .filter(({ name }) => pattern.test(name))
      .map(({ value }) => resolve(root, value.replace(/^~(?=\/)/, homedir())));
  const personal = settings.filter(({ scope }) => scope === "system" || scope === "global");
  const local = settings.filter((setting) => !personal.includes(setting));
  const identity = Object.entries(process.env).filter(([name]) =>
    /^(GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL)|EMAIL)$/.test(name),
  );
  const forced = Object.entries(overrides).flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, name],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const loan: GitLoan = {
    root,
    env: Object.fromEntries([...identity, ...forced, ["GIT_CONFIG_COUNT", String(forced.length / 2)]]),
    mounts: [],
    files: [[join(homedir(), ".gitconfig"), configText(personal.filter(({ name }) => !/^include(if)?\./.test(name)))]],
    readable: [
      ...["ignore", "attributes"].map((name) => join(configHome(), "git", name)),
      ...pathsOf(/^(core\.(excludesfile|attributesfile|hookspath)|commit\.template|http\.sslcainfo)$/, personal),
    ],
    repository,
    secrets: [...new Set([root, workspace].flatMap((folder) => secretsUnder(folder, workspace, 3)))],
    forbidden: [],
  };
  if (!repository) return loan;

  const { own, common } = repository;
  const folders = [common, ...submodulesOf(common)];
  const isWritable = (path: string): boolean => isWithin(path, workspace) || isWithin(path, common);
  const hooks = [
    ...folders.map((folder) => join(folder, "hooks")),
    ...pathsOf(/^core\.hookspath$/, settings).filter(isWritable),
  ];
  for (const folder of hooks)
    if (isReal(dirname(folder)) && !lstatSync(folder, { throwIfNoEntry: false })) mkdirSync(folder);
  const configs = [
    ...new Set([...folders.map((folder) => join(folder, "config")), ...local.map(({ file }) => resolve(root, file))]),
  ];
  const fixed = [
    ...hooks.filter((folder) => folder !== workspace),
    ...configs.filter(isWritable),
    ...["commondir", "gitdir", "config.worktree"].map((name) => join(own, name)),
    ...foldersIn(join(common, "worktrees")).filter((folder) => folder !== own),
    ...(own === join(root, ".git") ? [] : [join(root, ".git")]),
  ].filter(isReal);
  // Each folder above a fixed path is a mount too, so that it cannot be moved aside.
  const above = (path: string): string[] =>
    isWritable(dirname(path)) && dirname(path) !== workspace ? [dirname(path), ...above(dirname(path))] : [];
  const writable = [...new Set([common, ...fixed.flatMap(above)])].filter(
    (path) => !fixed.some((other) => isWithin(path, other)),
  );
  loan.mounts = [
    ...(root === workspace ? [] : [{ from: root, to: root, write: false }]),
    ...writable.map((from) => ({ from, to: from, write: true })),
    ...fixed.map((from) => ({ from, to: from, write: false })),
  ];
  for (const path of configs.filter((each) => isWritable(each) && isReal(each))) {
    const held = await settingsAt("/", "--list", "--file", path);
    if (held.some(holdsSecret)) loan.files.push([path, configText(held)]);
  }
  loan.forbidden = [own, ...folders]
    .flatMap((folder) => ["commondir", "config.worktree"].map((name) => join(folder, name)))
    .filter((path) => !existsSync(path));
  return loan;
}

/** A link could lead anywhere. */
const isReal = (path: string): boolean => existsSync(path) && realpathSync(path) === path;

/** A command may have written a `.git` file, so the folder that it names must name it in turn. */
async function repositoryOf(root: string): Promise<Repository | undefined> {
  // A repository of the user's home would show all of it.
  if (isWithin(existsSync(homedir()) ? realpathSync(homedir()) : homedir(), root)) return undefined;
  const marker = join(root, ".git");
  const stat = lstatSync(marker, { throwIfNoEntry: false });
  if (!stat) return repositoryOf(dirname(root));
  if (stat.isDirectory()) return existsSync(join(marker, "HEAD")) ? { root, own: marker, common: marker } : undefined;
  const follow = (folder: string, path = ""): string | undefined =>
    path && existsSync(resolve(folder, path)) ? realpathSync(resolve(folder, path)) : undefined;
  const own = stat.isFile() ? follow(root, /^gitdir: (.+)/.exec(readFileSync(marker, "utf8"))?.[1]) : undefined;
  if (!own || isWithin(own, root)) return undefined;
  if (existsSync(join(own, "gitdir"))) {
    const isOurs = follow(own, readFileSync(join(own, "gitdir"), "utf8").trim()) === marker;
    const common = dirname(dirname(own));
    return isOurs && dirname(own).endsWith("/worktrees") && existsSync(join(common, "HEAD"))
      ? { root, own, common }
      : undefined;
  }
  const tree = (await settingsAt("/", "--list", "--file", join(own, "config"))).find(
    ({ name }) => name === "core.worktree",
  );
  return follow(own, tree?.value) === root ? { root, own, common: own } : undefined;
}

/** `git config` runs nothing that the settings name. */
async function settingsAt(folder: string, ...args: string[]): Promise<Setting[]> {
  const git = findProgram("git");
  const { output } = git
    ? await runOnHost(git, ["-C", folder, "config", "-z", "--show-scope", "--show-origin", ...args])
    : { output: "" };
  return [...output.matchAll(/(\w+)\0file:([^\0]*)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)].map(
    ([, scope = "", file = "", name = "", value = "true"]) => ({ scope, file, name, value }),
  );
}

function isSecret({ name }: Setting): boolean {
  const isHarmless = /^(alias|color|gpg)\.|^user\.signingkey$/.test(name);
  return (
    /^(credential|sendemail|imap)\./.test(name) || withoutUser(name) !== name || (!isHarmless && isCredential(name))
  );
}

/** The path of a repository's address is its name, however odd it looks. */
function harmlessValue({ name, value }: Setting): string {
  return /^(remote|submodule|url)\./.test(name) ? withoutUser(value) : withoutCredentials(value);
}

const holdsSecret = (setting: Setting): boolean => isSecret(setting) || harmlessValue(setting) !== setting.value;

function configText(settings: Setting[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = settings
    .filter((setting) => !isSecret(setting) && !/^http\.(.*\.)?proxy$|^core\.fsmonitor$/.test(setting.name))
    .map((setting) => {
      const [, section, sub, key] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(setting.name) ?? [];
      return `[${section}${sub === undefined ? "" : ` ${quoted(sub)}`}]\n\t${key} = ${quoted(harmlessValue(setting))}\n`;
    });
  return lines.join("");
}

function foldersIn(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
  } catch {
    // A command could not list it either.
    return [];
  }
}

function submodulesOf(gitFolder: string): string[] {
  const within = (folder: string): string[] =>
    foldersIn(folder).flatMap((each) =>
      existsSync(join(each, "HEAD")) ? [each, ...submodulesOf(each)] : within(each),
    );
  return within(join(gitFolder, "modules"));
}

/** The `.env` files of every package. A repository inside the workspace is left as its own git knows it. */
function secretsUnder(folder: string, workspace: string, depth: number): string[] {
  const isPackage = (path: string): boolean =>
    !/\/(\.[^/]*|node_modules|target|venv)$/.test(path) &&
    !(isWithin(path, workspace) && existsSync(join(path, ".git")));
  const below = depth > 0 ? foldersIn(folder).filter(isPackage) : [];
  return [...secretFiles(folder), ...below.flatMap((path) => secretsUnder(path, workspace, depth - 1))];
}
