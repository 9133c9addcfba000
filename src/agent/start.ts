import { classContractOf, schemaType } from "../contract/index.ts";
import type { CallContract } from "../contract/types.ts";
import type { Task } from "../prompt/task.ts";
import { LacunaError } from "../values/errors.ts";
import { onAbort, untilAborted } from "../values/signal.ts";
import { addUsage, noUsage, type Usage } from "../values/usage.ts";
import { isPlain } from "../values/walk.ts";
import type { Plan } from "./call.ts";
import { type Core, newId, type Place, placeOf } from "./core.ts";
import { currentCall, currentFrame, type Frame } from "./frame.ts";
import type { AgentOptions, Given } from "./options.ts";
import { checkOptions, resolveOptions, through } from "./resolve.ts";
import { judge } from "./result.ts";
import { runCall } from "./run.ts";
import { traced } from "./tracing.ts";
import type { Work } from "./work.ts";

/** A `predict` or `act` as the developer made it. */
export interface Asked {
  kind: Task["kind"];
  values: object | undefined;
  given: Given | undefined;
}

/** Runs a call, and ties it to what may end it: its signal, the code above it, and the agent's life. */
export function startCall(core: Core, asked: Asked, contract: Promise<CallContract>): Promise<unknown> {
  const jobs = asked.kind === "act" ? [...core.looseJobs] : [];
  for (const work of jobs) core.looseJobs.delete(work);
  const values = { ...asked.values };
  return supervise(core, asked.given?.signal, jobs, async (signal) => {
    const declared = await contract;
    const where = `${declared.owner}.${declared.method}`;
    checkOptions(asked.given, where);
    checkValues(asked.values, where);
    core.declared = declared.agent.membersOf;
    const task = { kind: asked.kind, contract: declared, values, result: declared.result(asked.given?.schema) };
    const plan = planCall(core, task, declared.shapes, asked.given ?? {}, jobs);
    return traced(plan, (final) => throughMiddleware(final, signal));
  });
}

/** A `predict` whose task is written at run time, by a cell or an attached object. */
export function ask(core: Core, prompt: string, values: unknown, given: Given): Promise<unknown> {
  return supervise(core, given.signal, [], async (signal) => {
    if (typeof prompt !== "string" || !prompt.trim())
      throw new TypeError("ask takes a prompt, then optional values and schema.");
    const named = values === undefined || values === null ? {} : isNamed(values) ? { ...values } : { value: values };
    const { membersOf } = core;
    const name = classContractOf(core.agent)?.name ?? core.agent.constructor.name;
    const agent = { name, role: "", declarations: "", confirms: false, waits: false, membersOf, doc: () => undefined };
    const contract = { agent, owner: name, method: "ask", doc: prompt, values: {}, declarations: "" };
    const task = { kind: "predict", contract, values: named, result: schemaType(given.schema), oneShot: true } as const;
    return traced(planCall(core, task, undefined, given, []), (final) => throughMiddleware(final, signal));
  });
}

const isNamed = (values: unknown): values is object => typeof values === "object" && values !== null && isPlain(values);

function checkValues(values: unknown, where: string): void {
  if (values === undefined || isNamed(values)) return;
  throw new LacunaError(
    "invalid",
    `${where}: values must be a plain object that names each one, as in this.act({ message }).`,
  );
}

function supervise(
  core: Core,
  given: AbortSignal | undefined,
  jobs: readonly Work[],
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<unknown> {
  const parent = currentCall();
  const controller = new AbortController();
  const above = currentFrame().call?.ended && !currentFrame().cell ? undefined : currentFrame().signal;
  const stops = [given instanceof AbortSignal ? given : undefined, above, core.life.signal].map((signal) =>
    onAbort(signal, () => controller.abort(abortError(signal?.reason))),
  );
  const result = work(controller.signal).finally(() => {
    for (const stop of stops) stop();
    for (const job of jobs) job.cancel();
    core.unsettled.delete(result);
    parent?.children.delete(result);
  });
  core.unsettled.add(result);
  parent?.children.add(result);
  return result;
}

function abortError(reason: unknown): LacunaError {
  if (reason instanceof LacunaError) return new LacunaError(reason.code, reason.message, { cause: reason });
  const why = reason instanceof Error && reason.name !== "AbortError" ? `: ${reason.message}` : ".";
  return new LacunaError("aborted", `The call was aborted${why}`, { cause: reason });
}

function planCall(core: Core, task: Task, shapes: Plan["shapes"], given: Given, jobs: readonly Work[]): Plan {
  const parent = currentCall();
  const { forced, callers: entered = [] }: Frame = currentFrame();
  const callers = entered.filter((caller) => caller !== core);
  const id = newId();
  const payers: Place[] = [];
  for (const agent of [...callers, core]) payers.push(placeOf(agent, payers.at(-1) ?? parent?.plan.place, id));
  const inherited = [...callers.toReversed().map((caller) => caller.options), parent?.plan.options];
  // Work that a sandboxed cell left behind stays confined, though its call has ended.
  inherited.push({ sandbox: currentFrame().call?.plan.options.sandbox });
  const fromEnvironment: AgentOptions = { model: process.env.LACUNA_MODEL || undefined };
  const listeners = [
    ...[given.onEvent, forced?.onEvent].flatMap((listener) => listener ?? []),
    ...[core, ...callers].flatMap((agent) => agent.listeners()),
    ...(parent?.plan.listeners ?? []),
  ];
  return {
    id,
    task,
    shapes,
    place: payers.at(-1) as Place,
    parent,
    cell: parent && currentFrame().cell?.id,
    payers,
    options: resolveOptions([forced, given, core.options, ...inherited, fromEnvironment]),
    given,
    listeners: new Set(listeners),
    jobs,
  };
}

async function throughMiddleware(plan: Plan, signal: AbortSignal): Promise<unknown> {
  if (!plan.options.middleware.some((layer) => layer.call)) return runCall(plan, signal);
  const { kind, contract, values } = plan.task;
  const about = { agent: plan.place.core.agent, kind, method: contract.method, values };
  const wrappers = plan.options.middleware.map(
    (layer) =>
      layer.call && ((_: undefined, next: () => Promise<unknown>) => layer.call?.(about, () => next()) ?? next()),
  );
  const valid = new Set<unknown>();
  const runs: Promise<unknown>[] = [];
  let usage = noUsage;
  const onEnd = (used: Usage): void => {
    usage = addUsage(usage, used);
  };
  const next = async (): Promise<unknown> => {
    // A middleware that tries again makes a call of its own each time.
    runs.push(runCall({ ...plan, id: runs.length > 0 ? newId() : plan.id, onEnd }, signal));
    const result = await runs.at(-1);
    valid.add(result);
    return result;
  };
  try {
    const value = await untilAborted(through(wrappers, undefined, next), signal);
    const result = valid.has(value) ? { value } : await judge(plan, value, "live");
    if (typeof result !== "string") return result.value;
    throw new LacunaError("invalid", `A middleware gave ${contract.method} a result that is not valid:\n${result}`);
  } catch (error) {
    if (signal.aborted) await Promise.allSettled(runs);
    if (error instanceof LacunaError) error.usage = usage;
    throw error;
  }
}
