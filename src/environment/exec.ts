import { LacunaError } from "../values/errors.ts";
import type { ExecOptions, ExecResult, Process } from "./environment.ts";

export const defaultMaxBytes = 16 << 20;

export type RawResult = Omit<ExecResult, "stdout"> & { stdout: Buffer };

/** Starts a process, feeds it, and gathers its output within the limits. */
export async function collect(start: () => Promise<Process>, options: ExecOptions): Promise<RawResult> {
  const { input, signal, seconds = 600, maxBytes = defaultMaxBytes } = options;
  throwIfAborted(signal);
  const child = await start();
  const kill = (): void => child.kill();
  let stopped: ExecResult["stopped"];
  const stop = (limit: "seconds" | "maxBytes"): void => {
    if (!stopped) kill();
    stopped ??= limit;
  };
  let room = maxBytes;
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (chunk: Buffer) => {
      if (room > 0) chunks[name].push(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) stop("maxBytes");
    });
  }
  const timer = setTimeout(stop, Math.min(seconds * 1000, 2 ** 31 - 1), "seconds");
  signal?.addEventListener("abort", kill);
  if (signal?.aborted) kill();
  child.stdin.end(input);

  const code = await child.exited;
  clearTimeout(timer);
  signal?.removeEventListener("abort", kill);
  // A server left in the background may go on writing, and must neither block nor be stopped.
  for (const stream of [child.stdout, child.stderr]) stream.removeAllListeners("data").resume();
  throwIfAborted(signal);
  if (child.failure) throw child.failure;
  const stderr = Buffer.concat(chunks.stderr).toString();
  return { code, stdout: Buffer.concat(chunks.stdout), stderr, ...(stopped && { stopped }) };
}

function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new LacunaError("aborted", "The command was aborted.", { cause: signal.reason });
}
