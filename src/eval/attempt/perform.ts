import { defaultLimits, withOptions } from "../../agent/extend.ts";
import type { Environment } from "../../environment/environment.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { merged } from "../../values/merged.ts";
import { after, onAbort, untilAborted } from "../../values/signal.ts";
import { clip } from "../../values/text.ts";
import { noUsage } from "../../values/usage.ts";
import type { Outcome } from "../benchmark.ts";
import type { HarnessContext, HarnessTask } from "../harness.ts";
import { lacking, type Plan } from "../request/plan.ts";
import type { Feature, PreparedTask, RunResult } from "../types.ts";
import { trajectoryOf } from "./analysis.ts";
import { type Attempt, type Failure, failureOf, type Work } from "./attempt.ts";
import { Meter } from "./meter.ts";
import { asJson, asText, callTool, jsonIn } from "./outcome.ts";
import type { Scene } from "./scene.ts";
import type { Purse } from "./spending.ts";

const graceMs = 5000;
/** For each of preparing, starting the environment, collecting and grading. */
const stageSeconds = 2 * 60 * 60;

/** The agent ran out of something, or kept answering invalidly. That is its result, not a fault of the run. */
function isOwnDoing(error: unknown, purse: Purse): boolean {
  if (!(error instanceof LacunaError)) return false;
  if (error.code === "budget") return !purse.refusal();
  return error.retryable ? error.code === "invalid" : error.code === "limit";
}

/** Runs a stage of the benchmark's own code, until the run stops or the stage has taken too long. */
export async function bounded<T>(stop: AbortSignal, work: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
  const controller = new AbortController();
  const off = onAbort(stop, () => controller.abort(stop.reason));
  const cancel = after(stageSeconds * 1000, () => controller.abort(new Error(`It took over ${stageSeconds} seconds.`)));
  try {
    return await untilAborted(work(controller.signal), controller.signal);
  } finally {
    off();
    cancel();
  }
}

/** One attempt from its task to its outcome. */
export class Performance {
  readonly #scene: Scene<Plan>;
  readonly #controller = new AbortController();
  readonly #outcome: Outcome = { text: "", replies: [], calls: [] };
  #meter: Meter | undefined;
  #result: RunResult = {};
  #seconds = 0;
  /** The first fault that is not the agent's doing. A harness may have passed it on to the model as a tool's error. */
  #fault: { stage: Failure["stage"]; error: unknown } | undefined;

  constructor(scene: Scene<Plan>) {
    this.#scene = scene;
  }

  /** Rejects only if the run was stopped, or its budget is spent. */
  async run(): Promise<Work> {
    const { shared, unit, workspaces } = this.#scene;
    const started = Date.now();
    const off = onAbort(shared.signal, () => this.#controller.abort(shared.signal.reason));
    await this.#stages().catch((error) => this.#fail("prepare", error));
    off();
    const fault = this.#fault;
    if (fault) shared.signal.throwIfAborted();
    const overBudget = fault?.error instanceof LacunaError && fault.error.code === "budget" && shared.purse.refusal();
    if (overBudget) throw overBudget;

    const attempt: Attempt = {
      ...{ position: unit.position, id: unit.item.id, group: unit.item.group, repeat: unit.repeat },
      status: fault ? "error" : "ungraded",
      error: fault && failureOf(fault.stage, fault.error),
      ...{ stopped: this.#outcome.stopped, answer: clip(this.#outcome.text, 500), findings: [] },
      ...{ usage: this.#meter?.usage ?? noUsage, helperUsage: this.#scene.helperUsage },
      ...{ started, seconds: this.#seconds, usedEnvironment: workspaces.started },
    };
    const record = this.#result.record ?? { format: "events", events: this.#meter?.events ?? [] };
    return {
      attempt,
      outcome: fault ? undefined : this.#outcome,
      trajectory: trajectoryOf(record, shared.plan, attempt),
    };
  }

  #fail(stage: Failure["stage"], error: unknown): void {
    this.#fault ??= { stage, error };
    this.#controller.abort(error);
  }

  readonly #environment = (): Promise<Environment> =>
    this.#scene.environment(this.#controller.signal).catch((error) => {
      this.#fail("environment", error);
      throw error;
    });

  async #stages(): Promise<void> {
    const { plan, signal: stop } = this.#scene.shared;
    const { id } = this.#scene.unit.item;
    const prepared = await bounded(stop, () => this.#scene.prepare(this.#controller.signal));
    const { collect, environment, limits: _, ...shown } = prepared;
    const hasWorkspace = Boolean(
      environment ?? shown.files ?? plan.tasks.benchmark.part.needs?.includes("environment"),
    );
    const uses = {
      tools: shown.tools?.length,
      user: shown.user,
      media: shown.media?.length,
      environment: hasWorkspace,
      cells: shown.agent,
    };
    const used = (Object.keys(uses) as Feature[]).filter((feature) => uses[feature]);
    const lacks = lacking(plan.harness, used, `Task ${id}`);
    if (lacks) throw lacks;
    // Before the model is paid for, and outside the agent's time.
    const { needsEnvironment, model } = plan.harness.part;
    if (needsEnvironment || (hasWorkspace && model !== "none")) await bounded(stop, this.#environment);

    await this.#act({ ...shown, id, hasWorkspace, user: this.#user(prepared) }, prepared);
    if (this.#fault || !collect) return;
    const state = await bounded(stop, async () => asJson(await collect(this.#environment))).catch((error) =>
      this.#fail("environment", error),
    );
    if (state !== undefined) this.#outcome.state = state;
  }

  #user({ user, prompt }: PreparedTask): PreparedTask["user"] {
    let opens = prompt === "";
    return (
      user &&
      (async (answer) => {
        if (!opens || answer) this.#outcome.replies.push(answer);
        opens = false;
        try {
          return await user(answer);
        } catch (error) {
          if (!this.#controller.signal.aborted) this.#fail("environment", error);
          throw error;
        }
      })
    );
  }

  async #act(task: HarnessTask, prepared: PreparedTask): Promise<void> {
    const { plan, purse } = this.#scene.shared;
    const { signal } = this.#controller;
    const limits = merged([plan.request.limits, prepared.limits]);
    const meter = new Meter({ ...defaultLimits, ...limits }, purse, this.#controller);
    this.#meter = meter;
    // A benchmark's dollar limit must not refuse a model that has no price.
    const forcedLimits = { ...limits, usd: plan.request.limits?.usd };
    const forced = {
      ...{ model: plan.model && plan.setup.model, settings: plan.setup.settings, limits: forcedLimits },
      sandbox: plan.environment.part.confined || undefined,
      // With its own store, an agent would answer a repeat from the results and state of the attempt before.
      store: "",
      onEvent: meter.observe.bind(meter),
      signal,
    };

    const undo = [after(meter.limits.seconds * 1000, () => this.#controller.abort(meter.overLimit("seconds")))];
    const abandoned = new Promise<never>((_, reject) => {
      undo.push(onAbort(signal, () => undo.push(after(graceMs, () => reject(signal.reason)))));
    });
    const run = async (): Promise<RunResult> => plan.harness.part.run(task, this.#context(task, meter));
    try {
      const running = withOptions(forced, run);
      this.#result = (await Promise.race([running, abandoned])) ?? {};
    } catch (error) {
      this.#result = { error: error ?? new Error("The harness threw nothing.") };
    }
    for (const step of undo) step();
    this.#seconds = meter.seconds;
    this.#conclude(task, meter);
    // Whatever the harness left running must not go on spending.
    this.#controller.abort(ended);
  }

  #conclude({ schema }: HarnessTask, meter: Meter): void {
    const { signal } = this.#controller;
    const outcome = this.#outcome;
    const error = signal.aborted ? signal.reason : this.#result.error;
    const isOwn = isOwnDoing(error, this.#scene.shared.purse);
    const stopped = isOwn ? messageOf(error) : this.#result.stopped;
    if (error !== undefined) meter.logFailure(failureOf(this.#fault?.stage ?? "agent", error));
    if (error !== undefined && !isOwn) this.#fail("agent", error);
    if (stopped) outcome.stopped = stopped;
    try {
      const answer = asJson(this.#result.answer);
      outcome.text = asText(answer);
      if (answer !== undefined) outcome.answer = schema && typeof answer === "string" ? jsonIn(answer) : answer;
    } catch (cause) {
      this.#fail("agent", cause);
    }
  }

  #context({ tools }: HarnessTask, meter: Meter): HarnessContext {
    const { plan } = this.#scene.shared;
    const { signal } = this.#controller;
    const call: HarnessContext["call"] = (name, args) =>
      callTool({ tools, calls: this.#outcome.calls, signal }, name, args);
    const environment = this.#environment;
    const solve = async (): Promise<unknown> =>
      plan.tasks.benchmark.part.oracle?.(this.#scene.unit.item, { ...this.#scene.context(signal), call, environment });
    return {
      ...{ ...plan.setup, limits: meter.limits, signal, environment, call },
      log: (event) => meter.log(event),
      spend: (usage) => meter.spend(usage),
      send: async (prompt, settings) => {
        if (plan.model) return meter.send(plan.model, prompt, merged([plan.setup.settings, settings]));
        throw new LacunaError("invalid", `The harness ${plan.harness.name} has no model. Pass --model.`);
      },
      solve: plan.request.harness === "oracle" ? solve : undefined,
    };
  }
}

const ended = new LacunaError("aborted", "The attempt has ended.");
