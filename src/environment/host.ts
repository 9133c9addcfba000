import { type ChildProcess, execFile } from "node:child_process";
import { accessSync, constants, mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join, sep } from "node:path";
import { LacunaError } from "../values/errors.ts";

/** Registers a step to undo when the environment ends or fails to start. Steps run last to first. */
export type Defer = (undo: () => unknown) => void;

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function pathFolders(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
}

/** Prefers the system's copy, since PATH often starts in a workspace that confined commands can write to. */
export function findProgram(name: string): string | undefined {
  const candidates = pathFolders().filter((folder) => !folder.includes("node_modules"));
  const system = candidates.filter((folder) => isWithin(folder, "/usr"));
  return [...system, ...candidates].map((folder) => join(folder, name)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function realPath(path: string, role: string): string {
  try {
    return realpathSync(path);
  } catch (cause) {
    throw new LacunaError("invalid", `The ${role} ${path} does not exist or cannot be read. Check the path.`, {
      cause,
    });
  }
}

export function realFolder(path: string, role: string): string {
  const real = realPath(path, role);
  if (!statSync(real).isDirectory()) throw new LacunaError("invalid", `The ${role} ${path} is a file. Name a folder.`);
  return real;
}

/** Runs one of the host's own programs. A failure is a result, with the program's words in `error`. */
export function runOnHost(program: string, args: readonly string[]): Promise<{ output: string; error?: string }> {
  return new Promise((resolve) => {
    execFile(program, args, { maxBuffer: 64 << 20 }, (failure, output, stderr) => {
      resolve(failure ? { output, error: stderr.trim().slice(-2000) || failure.message } : { output });
    });
  });
}

/** Whether a child and its pipes keep the host alive. */
export function hold(child: ChildProcess, held: boolean): void {
  for (const handle of [child, ...(child.stdio as (Socket | null)[])]) handle?.[held ? "ref" : "unref"]?.();
}

/** A prefix for things that a killed host would leave behind; `leftovers` finds them by it. */
export function ownedPrefix(): string {
  return `lacuna-env-${process.pid}-`;
}

export function leftovers(folder: string): string[] {
  const dead = (name: string): boolean => {
    const owner = /^lacuna-env-(\d+)-/.exec(name)?.[1];
    try {
      return owner !== undefined && !process.kill(Number(owner), 0);
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "ESRCH";
    }
  };
  return readdirSync(folder)
    .filter(dead)
    .map((name) => join(folder, name));
}

let swept = false;

/** A private folder for sockets and mount points. The first use removes those of hosts that have died. */
export function scratchFolder(defer: Defer): string {
  // A socket's path may have about 100 bytes.
  const parent = tmpdir().length > 55 ? "/tmp" : tmpdir();
  for (const path of swept ? [] : leftovers(parent)) {
    const stat = statSync(path, { throwIfNoEntry: false });
    // The age protects a host in another container that shares this folder, whose process id means nothing here.
    const stale = stat && stat.uid === process.getuid?.() && Date.now() - stat.mtimeMs > 86_400_000;
    if (stale) rmSync(path, { recursive: true, force: true });
  }
  swept = true;
  const folder = realpathSync(mkdtempSync(join(parent, ownedPrefix())));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/**
 * Collects steps to undo, since Node 20 has no AsyncDisposableStack. `run` does each once, and goes on past a failure
 * so that nothing later is left behind.
 */
export function undoStack(): { defer: Defer; run(): Promise<void> } {
  const steps: (() => unknown)[] = [];
  return {
    defer: (undo) => void steps.push(undo),
    async run(): Promise<void> {
      for (let step = steps.pop(); step; step = steps.pop())
        await Promise.resolve()
          .then(step)
          .catch(() => {});
    },
  };
}

/** One word for a POSIX shell. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** Source that calls a self-contained function in another Node process, so that no file has to survive bundling. */
export function callSource<T>(main: (require: NodeJS.Require, argument: T) => void, argument: T): string {
  // Bundlers that keep names wrap inner functions in `__name`.
  return `{ const __name = (f) => f; (${main})(require, ${JSON.stringify(argument)}); }`;
}
