import { posix } from "node:path";
import { type Trajectory, textOf } from "../../../trace/atif.ts";
import { LacunaError } from "../../../values/errors.ts";
import { tail } from "../../../values/text.ts";
import type { Harness } from "../../harness.ts";
import type { Awaitable } from "../../types.ts";
import { programHarness } from "./harness.ts";
import type { Target } from "./model.ts";
import { runToEnd } from "./process.ts";
import type { Ending, Launch, Program, ProgramOptions } from "./program.ts";

export interface Invocation {
  args: string[];
  env: Record<string, string>;
  /** Standard input. */
  input?: string;
  /** Written into `home` first, by relative path. One that is undefined is left out. */
  files?: Record<string, string | undefined>;
}

type Started = Launch & { target: Target };

/** A known agent: how to start it without a terminal. What it did is read from the gateway. */
export interface Preset extends Required<Pick<Program, "usual" | "apis">>, Omit<Program, "usual" | "apis" | "run"> {
  invoke(launch: Started): Invocation;
  /** For an agent that hands in its answer by other means than its last text. */
  answer?(trajectory: Trajectory, launch: Launch): Awaitable<string | undefined>;
}

export function presetHarness(preset: Preset): Harness<ProgramOptions> {
  return programHarness({ ...preset, run: (launch) => run(preset, launch as Started) });
}

async function run(preset: Preset, launch: Started): Promise<Ending> {
  const invocation = preset.invoke(launch);
  for (const [path, text] of Object.entries(invocation.files ?? {})) {
    if (text !== undefined) await launch.environment.writeFile(posix.join(launch.home, path), text);
  }
  const { output, failure } = await runToEnd(launch, invocation);
  const trajectory = await launch.finish();
  if (trajectory)
    return { answer: (await preset.answer?.(trajectory, launch)) ?? lastText(trajectory), error: failure };
  // The model has had no say, so this is no result of its own.
  const said = [failure?.message, tail(output.trim(), 1000)].filter(Boolean).join("\n");
  const message = `${preset.usual.command} ended without asking its model. ${said || "Its release may be too new or too old."}`;
  return { error: new LacunaError("unsupported", message) };
}

function lastText({ steps }: Trajectory): string | undefined {
  return steps.flatMap(({ source, message }) => (source === "agent" && textOf(message)) || []).at(-1);
}

/** A flag with its value, or nothing if there is no such setting. */
export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}
