// The host's side of a candidate's environment. Files are not lent: commands inside it read and write them.
import { PassThrough, type Writable } from "node:stream";
import { setImmediate as nextTask } from "node:timers/promises";
import { z } from "zod";
import type { Environment, Process } from "../../../environment/environment.ts";
import { ripgrep } from "../../../tools/files/ripgrep.ts";
import type { Link } from "./link.ts";

const id = z.number();
const launch = z.object({ id, argv: z.array(z.string()), cwd: z.string(), env: z.record(z.string(), z.string()) });
const search = z.object({ id, regexp: z.string(), ignoresCase: z.boolean(), most: z.int().positive() });
const input = z.object({ id, data: z.string().optional() });
const kill = z.object({ id, signal: z.enum(["SIGKILL", "SIGTERM", "SIGINT"]).optional() });

/** What a candidate's process must know of the environment. */
export interface Lent {
  workspace: string;
  bash: string | undefined;
}

export async function describe(environment: Environment): Promise<Lent> {
  const { stdout } = await environment.exec(["/bin/sh", "-c", "command -v bash"]);
  return { workspace: await environment.workspace(), bash: stdout.trim() || undefined };
}

/** The requests that `borrow` makes. */
export function lend(
  environment: Environment,
  signal: AbortSignal,
): Record<string, (argument: unknown, link: Link) => unknown> {
  const processes = new Map<number, Process>();
  const inputs = new Map<number, Writable>();
  return {
    async launch(given, link) {
      const { id, argv, cwd, env } = launch.parse(given);
      const process = await environment.spawn(argv, { cwd, env });
      inputs.set(
        id,
        process.stdin.on("error", () => {}),
      );
      processes.set(id, process);
      void forward(id, process, link);
    },
    input(given) {
      const { id, data } = input.parse(given);
      const stdin = inputs.get(id);
      if (data === undefined || !stdin?.writable) return void stdin?.end();
      return new Promise<void>((resolve) => {
        stdin.once("close", resolve).write(Buffer.from(data, "base64"), () => {
          stdin.off("close", resolve);
          resolve();
        });
      });
    },
    // ripgrep opens no file: it reads only what the candidate sends.
    search(given) {
      const { id, ...query } = search.parse(given);
      const text = new PassThrough().setEncoding("utf8").on("error", () => {});
      inputs.set(id, text);
      return ripgrep(query, text, AbortSignal.any([signal, AbortSignal.timeout(60_000)])).finally(() => text.destroy());
    },
    kill(given) {
      const { id, signal } = kill.parse(given);
      processes.get(id)?.kill(signal);
    },
  };
}

/** A command waits while its output is not read. Once the candidate has gone, it runs on for the grader. */
async function forward(id: number, process: Process, link: Link): Promise<void> {
  let isDraining = false;
  const names = ["stdout", "stderr"] as const;
  for (const name of names) {
    const stream = process[name];
    const resume = (): void => void stream.resume();
    stream.on("end", () => link.tell("output", { id, name }));
    stream.on("data", (bytes: Buffer) => {
      if (!isDraining) stream.pause();
      link.call("output", { id, name, data: bytes.toString("base64") }).then(resume, resume);
    });
  }
  const code = await process.exited;
  isDraining = true;
  for (const name of names) process[name].resume();
  await nextTask();
  isDraining = false;
  link.tell("exit", { id, code });
}
