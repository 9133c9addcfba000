import { posix } from "node:path";
import { z } from "zod";
import type { Agent } from "../../agent/agent.ts";
import { type Attachment, attach, currentCall, type Host, type Job } from "../../agent/extend.ts";
import type { Environment } from "../../environment/environment.ts";
import { quote } from "../../environment/host.ts";
import { LacunaError } from "../../values/errors.ts";
import { abortSignal, checkOptions, optionsOf, positive } from "../../values/options.ts";
import { onAbort } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { savedState } from "../saved.ts";
import { checkText, environmentOption, holders, runningSignal, Site } from "../site.ts";
import { Capture, execute, maxOutputBytes, scratchPath } from "./command.ts";
import { shownOutput } from "./shown.ts";
import { type Report, type SavedState, State } from "./state.ts";

const outputChars = 1_000_000;
const keptFiles = 8;

export interface ShellOptions {
  /** Where commands run. Default: a sandbox on the current folder. */
  environment?: Environment | undefined;
}

export interface RunOptions {
  /** Time limit. Default: 300 for run, 3600 for start. */
  seconds?: number;
  /** Standard input. Default: none. */
  input?: string;
  /** @hidden */
  signal?: AbortSignal | undefined;
}

const shellOptions = optionsOf<ShellOptions>({ environment: environmentOption });
const runOptions = optionsOf<RunOptions>({ seconds: positive, input: z.string(), signal: abortSignal });

export interface ShellResult {
  code: number;
  /** stdout and stderr together. */
  output: string;
  /** Why it was killed, if it was. */
  stopped?: string;
  /** Holds the whole output, if that was too long to return. */
  file?: string;
}

/** bash, with no terminal. */
export class Shell implements AsyncDisposable {
  readonly #site: Site;
  readonly #state = new State();
  readonly #hold = holders(() => this[Symbol.asyncDispose]());
  readonly #agents = new Set<Agent>();
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #captures = new WeakMap<Job, Capture>();
  readonly #files: string[] = [];
  #fresh: Report | undefined;

  constructor(options: ShellOptions = {}) {
    checkOptions(shellOptions, options, "new Shell");
    this.#site = new Site(options.environment);
  }

  /** Runs a command to its end. `cd` and variables carry over to later commands. A non-zero code does not throw. */
  async run(command: string, options: RunOptions = {}): Promise<ShellResult> {
    check(command, options);
    return this.#run(command, { seconds: options.seconds ?? 300 }, options, runningSignal());
  }

  /**
   * Starts a slow command or a server as a job, beside other work. Do not await or poll it: its result wakes you.
   * A job ends with your task. To leave a server running after that, `run` it with `> /tmp/log 2>&1 &`.
   */
  start(command: string, options: RunOptions = {}): Job<ShellResult> {
    check(command, options);
    const [holder] = this.#agents;
    const agent = currentCall()?.agent ?? holder;
    if (!agent) throw new LacunaError("invalid", "start makes a job, which needs an agent's call. Here, use run.");
    const capture = new Capture();
    const job = agent.jobs.start(command.trim().split("\n")[0] ?? "", (signal) =>
      this.#run(command, { seconds: options.seconds ?? 3600, capture }, options, signal).finally(() => {
        // The result holds the output from here on, and at most a part of it.
        if (job.status === "running") this.#captures.delete(job);
      }),
    );
    this.#captures.set(job, capture);
    return job;
  }

  /** What a job from `start` has printed so far. */
  output(job: Job<ShellResult>): string {
    const bytes = this.#captures.get(job)?.bytes();
    const text = bytes ? shownOutput(bytes, true) : job?.value?.output;
    if (text === undefined) throw new LacunaError("invalid", "output takes a job that this shell's start returned.");
    return clip(text, outputChars);
  }

  /** A job brings its own `capture`, and leaves the shell's state alone: it would change at no set time. */
  async #run(
    command: string,
    { seconds, capture }: { seconds: number; capture?: Capture },
    { input, signal }: RunOptions,
    ambient: AbortSignal | undefined,
  ): Promise<ShellResult> {
    const controller = new AbortController();
    const offs = [signal, ambient].map((given) => onAbort(given, () => controller.abort(given?.reason)));
    const work = async (): Promise<ShellResult> => {
      const { environment } = this.#site;
      this.#fresh ??= await freshReport(environment);
      const { setup, commit } = this.#state.prepare(this.#fresh);
      const output = capture ?? new Capture();
      const ending = await execute(environment, { setup, command, seconds, input, output, signal: controller.signal });
      if (ending.report && !capture) commit(ending.report);
      const bytes = output.bytes();
      const text = shownOutput(bytes, ending.stopped !== undefined);
      const file = text.length > outputChars ? await this.#spill(bytes) : undefined;
      const reasons = {
        seconds: `It ran over ${seconds} seconds. If it needs longer, pass { seconds } or use start.`,
        output: `It printed over ${maxOutputBytes >> 20} MiB. Redirect or filter its output.`,
      };
      return {
        code: ending.stopped ? ending.code || 137 : ending.code,
        ...(ending.stopped && { stopped: reasons[ending.stopped] }),
        // A slice would keep the whole text in memory.
        output: text.length > outputChars ? structuredClone(clip(text, outputChars)) : text,
        ...(file && { file }),
      };
    };
    const result = work();
    this.#running.set(controller, result);
    return result.finally(() => {
      this.#running.delete(controller);
      for (const off of offs) off();
    });
  }

  /** Undefined if the disk is full, which must not cost the command its result. */
  async #spill(bytes: Buffer): Promise<string | undefined> {
    const { environment } = this.#site;
    const path = await scratchPath(environment);
    this.#files.push(path);
    await this.#remove(this.#files.splice(0, this.#files.length - keptFiles));
    const { code } = await environment.exec(`umask 077; cat > ${quote(path)}`, { input: bytes });
    return code === 0 ? path : undefined;
  }

  async #remove(paths: string[]): Promise<void> {
    // The environment may have been disposed first.
    if (paths.length > 0) await this.#site.environment.exec(["rm", "-f", ...paths]).catch(() => {});
  }

  [attach]({ agent }: Host): Attachment {
    const release = this.#hold();
    this.#agents.add(agent);
    return {
      context: async () => {
        const { cwd } = this.#state;
        const inside = cwd && posix.relative(await this.#site.environment.workspace(), cwd);
        return `cwd: ${(inside && !inside.startsWith("..") ? inside : cwd) ?? "the workspace"}`;
      },
      save: () => this.#state.save(),
      restore: (saved) => this.#state.restore(savedState<SavedState>("Shell", saved)),
      dispose: () => {
        this.#agents.delete(agent);
        return release();
      },
    };
  }

  /** Cancels running commands and removes spilled output. An environment that was given is left open. */
  async [Symbol.asyncDispose](): Promise<void> {
    for (const controller of this.#running.keys()) controller.abort();
    await Promise.allSettled(this.#running.values());
    await this.#remove(this.#files.splice(0));
    await this.#site.close();
  }
}

function check(command: string, options: RunOptions): void {
  checkText("The command", command);
  if (command.includes("\0")) throw new LacunaError("invalid", "A command cannot hold NUL. Pass such data as input.");
  checkOptions(runOptions, options, "A command");
}

async function freshReport(environment: Environment): Promise<Report> {
  const output = new Capture();
  const { code, report } = await execute(environment, { setup: "", command: "", seconds: 60, output });
  if (report) return report;
  throw new LacunaError(
    "unsupported",
    `The environment has no working bash or sh (exit code ${code}). ${clip(String(output.bytes()), 500)}`,
  );
}
