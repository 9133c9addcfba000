// Files are handled by small POSIX scripts that run inside the environment, so the host never follows a path or link
// that confined code could have chosen.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { LacunaError } from "../values/errors.ts";
import { checkOptions } from "../values/options.ts";
import type { Environment, ExecOptions, FileStat, Process } from "./environment.ts";
import { collect, defaultMaxBytes, type RawResult } from "./exec.ts";
import { findProgram, realFolder } from "./host.ts";
import { readOptions } from "./options.ts";
import { harmlessVariables } from "./variables.ts";

type Spawn = (argv: readonly string[]) => Promise<Process>;

const read = `
[ -e "$1" ] || { echo "there is no such file" >&2; exit 1; }
[ -f "$1" ] || { echo "it is not a regular file" >&2; exit 1; }
exec cat "$1"`;

// The size check keeps input that was cut short, as when the host is killed, from replacing the file.
// The second `cp` is for a file whose owner cannot be kept.
const write = `
set -e
file=$1
if [ -L "$file" ]; then file=$(readlink -f "$file"); fi
if [ -e "$file" ] && [ ! -f "$file" ]; then echo "it is not a regular file" >&2; exit 1; fi
[ -d "\${file%/*}/" ] || mkdir -p "\${file%/*}/"
draft=\${file%/*}/.lacuna-$3
trap '[ ! -e "$draft" ] || rm -f "$draft"' EXIT
if [ -e "$file" ]; then cp -p "$file" "$draft" 2>/dev/null || (rm -f "$draft"; umask 0; cp "$file" "$draft"); fi
cat > "$draft"
[ $(wc -c < "$draft") -eq "$2" ]
mv -f "$draft" "$file"`;

// The second form is BSD's.
const stat = `[ -e "$1" ] || exit 0; stat -L -c '%f %s' "$1" 2>/dev/null || stat -L -f '%Xp %z' "$1"`;

const unpack = `mkdir -p "$1" && cd "$1" && exec tar -xpof -`;

export function filesOver(start: Spawn): Pick<Environment, "readFile" | "writeFile" | "stat" | "upload"> {
  const script = (source: string, path: string, ...args: string[]): Promise<Process> =>
    start(["/bin/sh", "-c", source, "sh", path.startsWith("/") ? path : `./${path}`, ...args]);

  return {
    async readFile(path, options = {}): Promise<Buffer> {
      const { maxBytes = defaultMaxBytes } = checkOptions(readOptions, options, "readFile");
      // The margin leaves room for an error message under a small cap.
      const result = await collect(() => script(read, path), { maxBytes: maxBytes + 4096 });
      if (result.stopped === "maxBytes" || result.stdout.length > maxBytes) {
        throw new LacunaError("limit", `${path} is larger than ${maxBytes} bytes. Read a part of it with a command.`);
      }
      return checked(result, `read ${path}`).stdout;
    },

    async writeFile(path, data): Promise<void> {
      const options: ExecOptions = { input: data };
      const started = (): Promise<Process> => script(write, path, String(Buffer.byteLength(data)), randomUUID());
      checked(await collect(started, options), `write ${path}`);
    },

    async stat(path): Promise<FileStat | undefined> {
      const { stdout } = checked(await collect(() => script(stat, path), {}), `inspect ${path}`);
      const [hex, size] = stdout.toString().split(" ");
      if (!hex) return undefined;
      const mode = Number.parseInt(hex, 16);
      const kind = mode >> 12 === 8 ? "file" : mode >> 12 === 4 ? "folder" : "other";
      return { kind, size: Number(size), mode: mode & 0o7777 };
    },

    async upload(hostFolder, path): Promise<void> {
      const cwd = realFolder(hostFolder, "folder to upload");
      const target = await script(unpack, path);
      const tar = spawn(findProgram("tar") ?? "tar", ["-cf", "-", "."], {
        cwd,
        env: harmlessVariables(),
        stdio: ["ignore", "pipe", "pipe"],
      });
      let complaint = "";
      tar.stdout.pipe(target.stdin);
      target.stdout.resume();
      for (const stream of [tar.stderr, target.stderr]) {
        stream.on("data", (chunk: Buffer) => (complaint = (complaint + chunk).slice(-2000)));
      }
      tar.on("error", (error) => (complaint += error.message));
      const packed = new Promise((resolve) => tar.on("close", resolve));
      const code = await target.exited;
      if (code !== 0) tar.kill();
      tar.stdout.unpipe().resume();
      if ((await packed) === 0 && code === 0) return;
      throw (
        target.failure ?? new LacunaError("invalid", `Could not copy ${hostFolder} to ${path}: ${complaint.trim()}`)
      );
    },
  };
}

function checked(result: RawResult, action: string): RawResult {
  if (result.code === 0) return result;
  throw new LacunaError("invalid", `Could not ${action}: ${result.stderr.trim() || `exit code ${result.code}`}.`);
}
