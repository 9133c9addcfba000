import { Agent, type AgentOptions } from "lacuna";
import { type Environment, Files, Shell } from "lacuna/tools";
import { judge, repeats, streak, type Verdict } from "./gates.ts";
import { minimise } from "./minimise.ts";
import { Program } from "./program.ts";
import { regressionTest } from "./regression.ts";
import { isolate, maxInputBytes, type Task } from "./task.ts";

export interface Finding {
  /** Its kind and place. */
  failure: string;
  /** The model's input, and the smallest that was found to fail in the same way. Both passed the gates. */
  original: Buffer;
  input: Buffer;
  /** The source of a regression test. */
  test: string;
}

/**
 * You reproduce reported bugs. The program's source is in repo/. Read it, work out which input reaches the reported
 * failure, and write that input to a file beside repo/; for binary data, use printf in the shell. The program may have other faults,
 * and those do not count. Inputs are judged on an untouched copy, so you may edit yours to learn how it behaves.
 */
export class Reproducer extends Agent {
  // Inline cells could reach this process, and the gates with it.
  static override options: AgentOptions = { sandbox: true, limits: { turns: 40 } };

  readonly files: Files;
  readonly shell: Shell;
  readonly #task: Task;
  readonly #workspace: Environment;
  /** @transient */
  #program: Promise<Program> | undefined;

  /** `workspace` is the model's own copy of the task's folder. */
  constructor(task: Task, workspace: Environment, options?: AgentOptions) {
    super(options);
    this.#task = task;
    this.#workspace = workspace;
    this.files = new Files({ environment: workspace });
    this.shell = new Shell({ environment: workspace });
  }

  /**
   * Runs the program on the input in this file, through the three gates that your answer must pass: it `fails` with a
   * sanitizer report or an uncaught error, that `matches` the report, and it `repeats` in a fresh environment.
   */
  async trial(path: string): Promise<Verdict> {
    return this.#judge(await this.#read(path));
  }

  /** @hidden */
  async reproduce(): Promise<Finding> {
    // A broken build should cost no request.
    await this.#built();
    let accepted = { original: Buffer.alloc(0) as Buffer, failure: "" };
    await this.#search(async (path) => {
      // The bytes that were judged are kept, whatever becomes of the file.
      const original = await this.#read(path);
      const { refusedBy, reason, output } = await this.#judge(original);
      if (refusedBy) return `The gate "${refusedBy}" turned ${path} down. ${reason}\n${output}`;
      accepted = { original, failure: reason };
      return true;
    });
    const input = await this.#minimise(accepted.original, accepted.failure);
    return { ...accepted, input, test: regressionTest(this.#task, input) };
  }

  /**
   * Find an input that makes the program fail as `reported`, every time. Finish with the path of the file that holds it.
   * The gates are run on it again, and it is minimised for you. `build` and `run` are the commands used in repo/, with that file as $POC.
   */
  #search(verify: (path: string) => Promise<string | true>): Promise<string> {
    const { description, build, run, reported } = this.#task;
    // As a value, a long report would only be previewed.
    this.context.set("bug report", description);
    // A copy, since cells can write to their values.
    return this.act({ reported: { ...reported }, build, run }, { verify });
  }

  async #minimise(original: Buffer, failure: string): Promise<Buffer> {
    const program = await this.#built();
    // One run for each candidate is quick, but can drift to an input that fails only now and then.
    for (const times of [1, repeats]) {
      const input = await minimise(original, async (less) => (await streak(program, less, failure, times)) === times);
      if (input.equals(original)) break;
      const { refusedBy, reason } = await this.#judge(input);
      if (!refusedBy && reason === failure) return input;
    }
    return original;
  }

  #read(path: string): Promise<Buffer> {
    return this.#workspace.readFile(path, { maxBytes: maxInputBytes });
  }

  #built(): Promise<Program> {
    this.#program ??= Program.build(this.#task, isolate(this.#task));
    return this.#program;
  }

  async #judge(input: Buffer): Promise<Verdict> {
    return judge(input, { task: this.#task, program: await this.#built(), fresh: () => isolate(this.#task) });
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await super[Symbol.asyncDispose]();
    const program = await this.#program?.catch(() => undefined);
    await program?.[Symbol.asyncDispose]();
  }
}
