import { setImmediate as nextTask } from "node:timers/promises";
import type { Process } from "../../../environment/environment.ts";
import { quote } from "../../../environment/host.ts";
import { LacunaError } from "../../../values/errors.ts";
import { onAbort } from "../../../values/signal.ts";
import { tail } from "../../../values/text.ts";
import type { Launch } from "./program.ts";

/** What is kept of a program's output, and read of its record. */
export const mostBytes = 64 * 2 ** 20;
const floodChars = 1_000_000;

export interface Started {
  process: Process;
  /** Once the process has ended: why that counts as a failure, if it does. */
  failure: Promise<LacunaError | undefined>;
}

export async function start(
  { environment, context, env: passed }: Launch,
  args: readonly string[],
  env: Record<string, string>,
): Promise<Started> {
  const { command } = context.options;
  const process = await environment.spawn([command, ...args.map(quote)].join(" "), { env: { ...env, ...passed } });
  let complaint = "";
  process.stdin.on("error", () => {});
  process.stderr.setEncoding("utf8").on("data", (text: string) => (complaint = tail(complaint + text, 2000)));
  const failure = process.exited.then(async (code) => {
    await nextTask();
    if (code === 0) return undefined;
    const message = `${command} ended with exit code ${code}. ${complaint.trim()}`;
    if (code !== 126 && code !== 127) return new LacunaError("failed", message);
    const advice = "If the environment lacks the program, set the harness's option install or mount.";
    return new LacunaError("unsupported", `${message}\n${advice}`, { retryable: true });
  });
  return { process, failure };
}

/** Runs the program to its end, or until it is stopped. */
export async function runToEnd(
  launch: Launch,
  { args = [], env, input = "" }: { args?: readonly string[]; env: Record<string, string>; input?: string | undefined },
): Promise<{ output: string; failure: LacunaError | undefined }> {
  const { process, failure } = await start(launch, args, env);
  const off = onAbort(launch.signal, () => process.kill());
  let output = "";
  let flood: LacunaError | undefined;
  const take = (text: string): void => {
    output += text;
    if (output.length <= mostBytes) return;
    flood = new LacunaError("limit", `The program wrote over ${mostBytes / 2 ** 20} MiB of output, and was stopped.`);
    // The first whole lines are enough to see what went wrong.
    output = output.slice(0, output.lastIndexOf("\n", floodChars) + 1);
    process.stdout.off("data", take);
    process.kill();
  };
  process.stdout.setEncoding("utf8").on("data", take);
  process.stdin.end(input);
  const failed = await failure;
  off();
  // A server that the agent started may hold the output open. It has to go on, for the grader.
  process.stdout.off("data", take).resume();
  return { output, failure: flood ?? failed };
}
