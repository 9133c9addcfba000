import { Agent, type AgentOptions, type CallOptions, LacunaError, type Limits } from "../index.ts";
import {
  type Brief,
  type Environment,
  Files,
  Plan,
  Shell,
  Skills,
  type Step,
  Todos,
  Workspace,
} from "../tools/index.ts";
import { type CoderOptions, checkCoderOptions, checkWorkOptions, type WorkOptions } from "./options.ts";
import { type Answer, type CoderResult, prove, type Trial } from "./proof.ts";

const thread = "main";

/**
 * You are a software engineer, working in the user's project.
 *
 * - Follow the project's AGENTS.md, which is shown to you. A folder's own AGENTS.md holds for the files in it.
 * - Read the code before you change it. For a bug, reproduce it first, then mend its cause.
 * - Do what was asked and no more, in the style of the code around it. Never weaken a test to make it pass.
 * - Do several things in each cell. Log the text that you want to read, such as a command's `output`.
 * - Start a command that may take minutes as a job, and run the few tests that matter meanwhile.
 * - Leave no scratch files in the project. Do not commit unless you are asked to.
 * - If the user must decide something, finish with that question as your summary.
 */
export class Coder extends Agent {
  static override options: AgentOptions = { limits: { outputChars: 30_000 } };

  readonly shell: Shell;
  readonly files: Files;
  readonly skills: Skills;
  readonly todos = new Todos();
  readonly #workspace: Workspace | undefined;
  readonly #environment: Environment;
  readonly #ownsEnvironment: boolean;
  readonly #tell: Trial["tell"];
  /** @transient */
  #isWorking = false;

  constructor(options: CoderOptions = {}) {
    const { workspace, environment, onProgress = () => {}, ...rest } = checkCoderOptions(options);
    // By default a module in `imports` runs on the host, and `node:fs` would lead out of the workspace.
    super({ ...rest, sandbox: rest.sandbox ?? (rest.imports && true) });
    const folder = workspace ?? (environment ? undefined : ".");
    this.#workspace = typeof folder === "string" ? new Workspace(folder) : folder;
    this.#environment = environment ?? (this.#workspace as Workspace).environment();
    this.#ownsEnvironment = !environment;
    this.#tell = onProgress;
    const site = { environment: this.#environment };
    this.shell = new Shell(site);
    this.files = new Files({ ...site, onEdit: (edit) => onProgress({ type: "edit", ...edit }) });
    this.skills = new Skills(site);
  }

  /**
   * Does what the user asks, until its check passes. Each task goes on from the ones before it.
   * @hidden
   */
  async work(task: string, options: WorkOptions = {}): Promise<CoderResult> {
    const { check, plan, key = crypto.randomUUID(), signal } = checkWorkOptions(options);
    if (this.#isWorking) throw new LacunaError("busy", "This Coder is working. Await that, or steer it with send.");
    const workspace = this.#workspace;
    if (plan && !workspace) throw new LacunaError("invalid", "A plan rolls steps back, so it needs a workspace.");
    this.#isWorking = true;
    try {
      await this.#brief(check);
      // The message's id keeps the checkpoint of the original files across a restart.
      const told = (await this.events.find({ type: "message" })).flatMap((event) =>
        "id" in event ? `${event.id}` : [],
      );
      const start =
        told.find((id) => id.startsWith(`${key}@`))?.slice(key.length + 1) ?? (await workspace?.checkpoint());
      await this.send(task, { id: `${key}@${start ?? ""}` });
      const original = workspace && start ? { workspace, start } : undefined;
      const trial = { environment: this.#environment, original, fixed: check, tell: this.#tell };
      let outcome: CoderResult | string = "";
      const verify = async (answer: Answer): Promise<unknown> => (outcome = await prove(answer, trial));
      if (plan && workspace) await this.#follow(workspace, task, signal);
      await (plan ? this.report({ thread, key, signal, verify }) : this.respond({ thread, key, signal, verify }));
      return outcome as unknown as CoderResult;
    } finally {
      this.#isWorking = false;
    }
  }

  /**
   * Do what the user's message below asks.
   * When you finish, `check` is run for you in a new shell at the project's root, and then on a copy of the original
   * files, which lack your new tests. So choose a quick one that needs nothing outside the project, such as one test file.
   */
  private respond(options: CallOptions<Answer>): Promise<Answer> {
    return this.act({}, options);
  }

  /** Look at the project, then plan the steps that remain of the user's request. Change nothing yet. */
  private propose({ done, evidence }: Brief, options: CallOptions): Promise<Step[]> {
    return this.act({ done, evidence }, options as CallOptions<Step[]>);
  }

  /** Carry out this step and no other. `evidence` says why earlier attempts were rolled back. */
  private execute(step: Step, { evidence }: Brief, options: CallOptions): Promise<void> {
    return this.act({ step, evidence }, options as CallOptions<void>);
  }

  /** Every step of the plan has passed. Report on the user's request as a whole. `check` is run for you. */
  private report(options: CallOptions<Answer>): Promise<Answer> {
    return this.act({}, options);
  }

  async #follow(workspace: Workspace, task: string, signal: AbortSignal | undefined): Promise<void> {
    // A step that was cut off is rolled back, so its call must never go on: each gets a new key.
    const fresh = (): CallOptions => ({ thread, signal, key: crypto.randomUUID() });
    const plan = new Plan(workspace, { onProgress: (steps) => this.#tell({ type: "plan", steps }) });
    const propose = (brief: Brief): Promise<Step[]> => this.propose(brief, fresh());
    const execute = (step: Step, brief: Brief, limits: Limits): Promise<void> =>
      this.execute(step, brief, { ...fresh(), limits });
    await plan.run(task, { propose, execute }, { signal });
  }

  /** Functions, since fixed text is saved with the session, and would outlast the file and the check. */
  async #brief(check: string | undefined): Promise<void> {
    const exists = (await this.#environment.stat("AGENTS.md"))?.kind === "file";
    const rules = exists ? await new Files({ environment: this.#environment }).text("AGENTS.md") : "";
    // A block holds 8,000 characters.
    const parts = rules.match(/[\s\S]{1,7900}(?:\n|$)|[\s\S]{1,7900}/g) ?? [];
    if (parts.length > 4) parts[3] += "\n[It goes on. Read the rest in the file.]";
    for (const n of [0, 1, 2, 3]) this.context.set(`AGENTS.md${n ? `, part ${n + 1}` : ""}`, () => parts[n]);
    this.context.set("check", () => check && `The user has fixed the check, and it must pass: ${check}`);
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await super[Symbol.asyncDispose]().finally(() => this.#ownsEnvironment && this.#environment[Symbol.asyncDispose]());
  }
}
