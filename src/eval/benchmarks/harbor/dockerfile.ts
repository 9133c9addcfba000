// Replays a simple Dockerfile on this machine's programs, for environments that run no images.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import picomatch from "picomatch";
import type { Environment } from "../../../environment/environment.ts";
import { isWithin } from "../../../environment/host.ts";
import { systemFolders } from "../../../environment/visible.ts";
import { parsed } from "../../../trace/loose.ts";
import { readTextFile } from "../../../values/decode.ts";
import { clip } from "../../../values/text.ts";
import { must } from "./commands.ts";

export interface Instruction {
  line: number;
  verb: string;
  rest: string;
}

export type Action = (environment: Environment) => Promise<unknown>;

export interface Replay {
  workdir: string | undefined;
  env: Record<string, string>;
  actions: Action[];
}

/** Images that hold a system and a language, and no files of the task. */
const plainImage =
  /^(?:(?:[\w.]+\/)?(?:docker\/)?library\/|docker\.io\/)?(?:ubuntu|debian|alpine|busybox|fedora|bash|python|node|golang|rust|gcc|ruby|buildpack-deps)(?:[:@]|$)/;
const installer =
  /\b(?:apt|apt-get|apk|dnf|yum|conda|mamba|micromamba|curl|wget|uvx?|useradd|adduser)\s|\b(?:pip3?|pipx|npm|pnpm|yarn|gem|cargo|go)\s+(?:-\S+\s+)*(?:install|ci|add|get)\b|\bgit\s+clone\b/;
const noEffect = new Set(["CMD", "LABEL", "EXPOSE", "MAINTAINER", "STOPSIGNAL", "HEALTHCHECK", "VOLUME"]);

/** dockerfile-ast is not used, since it leaves the comments between continued lines in the text that RUN would run. */
export function instructionsOf(path: string): Instruction[] {
  const instructions: Instruction[] = [];
  let open: Instruction | undefined;
  const lines = readTextFile(path).split(/\r?\n/);
  for (const [index, text] of lines.entries()) {
    if (/^\s*(#|$)/.test(text)) continue;
    const body = text.replace(/\\\s*$/, "");
    if (open) open.rest += body;
    else {
      const [, verb = "", rest = ""] = /^\s*(\S*)\s*(.*)/.exec(body) ?? [];
      open = { line: index + 1, verb: verb.toUpperCase(), rest };
      instructions.push(open);
    }
    if (body === text) open = undefined;
  }
  return instructions;
}

function listIn(text: string): string[] | undefined {
  const list = parsed(text);
  return Array.isArray(list) ? list.map(String) : undefined;
}

/** An instruction's words, without quotes and with variables filled in. */
export function wordsOf(text: string, variables: Record<string, string | undefined> = {}): string[] {
  const fill = (word: string): string =>
    word.replace(/\\(.)|\$\{(\w+)(?::-([^}]*))?\}|\$(\w+)/g, (_, escaped, braced, fallback, bare) =>
      escaped === undefined ? variables[braced ?? bare] || (fallback ?? "") : escaped,
    );
  const unquote = (word: string): string =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|((?:\\.|[^'"\\])+)/g,
      (_, single, double, bare) => single ?? fill(double ?? bare),
    );
  const words = text.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/g) ?? [];
  return listIn(text)?.map(fill) ?? words.map(unquote);
}

/** `refuse` is given the reason why the file is not simple enough. */
export function replayOf(path: string, refuse: (reason: string) => never): Replay {
  const context = dirname(path);
  const replay: Replay = { workdir: undefined, env: {}, actions: [] };
  const args: Record<string, string> = {};
  let stages = 0;
  if (existsSync(join(context, ".dockerignore"))) refuse("it has a .dockerignore");
  for (const { line, verb, rest } of instructionsOf(path)) {
    const no = (why: string): never => refuse(`line ${line} of its Dockerfile (${clip(`${verb} ${rest}`, 60)}) ${why}`);
    const env = { ...args, ...replay.env };
    const all = wordsOf(rest, { PATH: process.env.PATH, ...env });
    const [flags, words] = [all.filter((word) => word.startsWith("--")), all.filter((word) => !word.startsWith("--"))];
    const cwd = replay.workdir ?? "/";
    if (/<<-?["']?\w/.test(rest)) no("has a here-document");
    if (verb === "FROM") {
      if (stages++ > 0) no("starts a second stage");
      if (!plainImage.test(words[0] ?? "")) no("names an image that may hold files of its own");
    } else if (verb === "ENV" || verb === "ARG") {
      const isPairs = verb === "ARG" || words[0]?.includes("=");
      for (const pair of isPairs ? words : [`${words[0]}=${words.slice(1).join(" ")}`]) {
        const [name = "", ...value] = pair.split("=");
        if (value.length > 0) (verb === "ENV" ? replay.env : args)[name] = value.join("=");
      }
    } else if (verb === "WORKDIR") {
      const folder = posix.resolve(cwd, words.join(" "));
      if (isSystem(folder)) no("is in a system folder");
      replay.workdir = folder;
      replay.actions.push((environment) => must(environment, ["mkdir", "-p", folder], `Line ${line} of ${path}`));
    } else if (verb === "RUN") {
      if (rest.startsWith("--") || installer.test(words.join(" "))) no("installs or downloads something");
      replay.actions.push((environment) =>
        must(environment, listIn(rest) ?? rest, `Line ${line} of ${path}`, { cwd, env }),
      );
    } else if (verb === "COPY" || verb === "ADD") {
      if (flags.some((flag) => !/^--(chown|link)/.test(flag))) no("has a flag that only an image build takes");
      if (verb === "ADD" && /:\/\/|\.t(ar|gz)\b/.test(rest)) no("downloads or unpacks something");
      replay.actions.push(...copies(words, context, cwd, no));
    } else if (!noEffect.has(verb) && !(verb === "USER" && /^(root|0)\b/.test(rest))) no("cannot be replayed");
  }
  return replay;
}

function isSystem(path: string): boolean {
  return systemFolders.some((folder) => `${path}/`.startsWith(`${folder}/`));
}

function copies(words: string[], context: string, cwd: string, no: (why: string) => never): Action[] {
  const given = words.at(-1) ?? "";
  const target = posix.resolve(cwd, given);
  if (isSystem(target)) no("writes to a system folder");
  const sources = words.slice(0, -1).flatMap((word) => {
    const path = join(context, word);
    if (!/[*?[]/.test(basename(path)) || !existsSync(dirname(path))) return path;
    const matches = picomatch(basename(path), { dot: true });
    return readdirSync(dirname(path)).flatMap((name) => (matches(name) ? join(dirname(path), name) : []));
  });
  return sources.map((source): Action => {
    if (!existsSync(source) || !isWithin(realpathSync(source), realpathSync(context))) {
      no("names a file that is not in environment/");
    }
    const stat = statSync(source);
    if (stat.isDirectory()) return (environment) => environment.upload(source, target);
    return async (environment) => {
      const isFolder = given.endsWith("/") || (await environment.stat(target))?.kind === "folder";
      const file = isFolder ? posix.join(target, basename(source)) : target;
      await environment.writeFile(file, readFileSync(source));
      await must(environment, ["chmod", (stat.mode & 0o777).toString(8), file], `Copying ${source}`);
    };
  });
}
