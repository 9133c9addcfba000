import { z } from "zod";
import type { Executor, Scope } from "../../cells/executor.ts";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions, optionsOf, texts } from "../../values/options.ts";
import { onAbort } from "../../values/signal.ts";
import { currentFrame, within } from "../control/frame.ts";
import { defaultLimits } from "../control/limits.ts";
import type { Call } from "./call.ts";
import { enclosingCall } from "./enclosing.ts";

/** A process is kept this long, so that a loop does not start one for each round. */
const lingerMs = 500;

interface OpenSandbox {
  executor: Promise<Executor>;
  users: number;
  timer?: NodeJS.Timeout;
}

const kept = new Map<Call | undefined, OpenSandbox>();
let runs = 0;

interface ConfinedOptions {
  /** Runs it in a process that no other run shares. */
  alone?: boolean;
  /** More modules that it may `require`. */
  imports?: readonly string[];
}

const confinedOptions = optionsOf<ConfinedOptions>({ alone: z.boolean(), imports: texts });

/**
 * Runs the body of an async function in a sandbox, also for an agent whose cells run inline. It has the running call's
 * sandbox settings, imports and time limit, and reaches nothing of the agent but `args`. Runs for one call share a
 * process, unless one is `alone` or has `imports` of its own.
 */
export async function runConfined(
  body: string,
  args: readonly unknown[],
  options: ConfinedOptions = {},
): Promise<unknown> {
  const { imports = [], alone = false } = checkOptions(confinedOptions, options, "runConfined");
  const isShared = !alone && imports.length === 0;
  const { signal } = currentFrame();
  const call = enclosingCall.value;
  const sandbox: OpenSandbox = (isShared && kept.get(call)) || { executor: open(call, imports), users: 0 };
  if (isShared) kept.set(call, sandbox);
  const close = async (): Promise<void> => {
    if (kept.get(call) === sandbox) kept.delete(call);
    await sandbox.executor.then((executor) => executor.close()).catch(() => {});
  };
  clearTimeout(sandbox.timer);
  sandbox.users++;
  try {
    const executor = await sandbox.executor;
    const name = `args${++runs}`;
    executor.define(name, args);
    // The body runs as a cell's own code, so that the methods it invokes are logged and pass through middleware.
    const cell = within({ inMethod: undefined }, () => executor.run(`await (async (args) => {${body}\n})(${name})`));
    const off = onAbort(signal, () => cell.stop("It was stopped."));
    const outcome = await cell.outcome;
    off();
    executor.define(name, undefined);
    signal?.throwIfAborted();
    if (outcome.status !== "error") return outcome.value;
    // The quoted lines are of the wrapped code, which its author has not seen.
    const error = outcome.error.replace(/\n {2}at line \d.*/g, "");
    throw new LacunaError("invalid", [cell.takeOutput(), error].filter(Boolean).join("\n"));
  } finally {
    if (!isShared) await close();
    else if (--sandbox.users === 0) sandbox.timer = setTimeout(close, lingerMs);
  }
}

async function open(call: Call | undefined, imports: readonly string[]): Promise<Executor> {
  const refuse = (): never => {
    throw new Error("finish, say, doc, show and ask belong to cells, and cannot be used here.");
  };
  const scope: Scope = {
    self: {},
    variables: {},
    imports: [...(call?.plan.options.imports ?? []), ...imports],
    membersOf: call?.typing.membersOf ?? (() => undefined),
    ...(call && { typing: call.typing }),
    cellSeconds: (call?.limiter.limits ?? defaultLimits).cellSeconds,
    outputChars: defaultLimits.outputChars,
    ...{ say: refuse, doc: refuse, show: refuse, ask: refuse, beforeFinish: refuse },
  };
  if (call) return (await import("./sandbox.ts")).openConfined(call, scope, "process");
  return (await import("../../cells/sandbox/index.ts")).openSandbox(scope);
}
