import { execFile } from "node:child_process";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { LacunaError } from "../../values/errors.ts";
import { clip } from "../../values/text.ts";

export interface Query {
  regexp: string;
  ignoresCase: boolean;
  /** The search stops after this many lines. */
  most: number;
}

/** The lines that match, each as `number:text`. */
export async function ripgrep(
  { regexp, ignoresCase, most }: Query,
  input: AsyncIterable<string>,
  signal: AbortSignal,
): Promise<string[]> {
  const { rgPath } = await import("@vscode/ripgrep").catch((cause: unknown) => {
    const message = "Searching needs ripgrep, which a bundle does not hold. Run: npm install @vscode/ripgrep";
    throw new LacunaError("unsupported", message, { cause });
  });
  const fixed = ["--no-config", "--text", "--encoding=none", "--crlf", "--engine=auto", "--line-number"];
  const flags = [...fixed, `--max-count=${most}`, ignoresCase ? "-i" : "-s", "-e", regexp, "-"];
  const running = promisify(execFile)(rgPath, flags, { env: {}, maxBuffer: 64 << 20, signal });
  // ripgrep may stop reading early, which breaks the pipe and is no failure.
  const fed = pipeline(input, running.child.stdin as Writable).catch((error) => {
    if (!/^(EPIPE|ECONNRESET|ERR_STREAM_)/.test(error?.code)) throw error;
  });
  const found = running.catch((error) => {
    if (error.code === 1) return { stdout: "" };
    if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
      throw new LacunaError("limit", "The search found too much. Narrow it, or name a folder or glob.");
    }
    const advice = "A string is searched for as it is, and a RegExp within one line.";
    const why = clip(String(error.stderr || error.message).trim(), 500);
    throw new LacunaError("invalid", `Could not search for /${regexp}/: ${why}\n${advice}`);
  });
  const [{ stdout }] = await Promise.all([found, fed]);
  return stdout.split("\n").slice(0, -1);
}
