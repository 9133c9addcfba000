import { posix } from "node:path";
import { type Trajectory, textOf } from "../../../trace/atif.ts";
import { type Loose, objects, parsed } from "../../../trace/loose.ts";
import { LacunaError } from "../../../values/errors.ts";
import type { Harness } from "../../harness.ts";
import { programHarness } from "./harness.ts";
import type { Target } from "./model.ts";
import { mostBytes, runToEnd } from "./process.ts";
import type { Ending, Launch, Program, ProgramOptions } from "./program.ts";

export interface Invocation {
  args: string[];
  env: Record<string, string>;
  /** Standard input. */
  input?: string;
  /** Written into `home` first, by relative path. */
  files?: Record<string, string>;
  /** A shell command that is run in `home` afterwards, and prints JSON Lines or JSON that the program saved there. */
  saved?: string;
}

export interface Output {
  prompt: string;
  target: Target;
  /** The lines of standard output that were kept, and the JSON objects among them. */
  lines: string[];
  events: Loose[];
  /** What the `saved` command printed. */
  saved: Loose[];
}

/** A known agent: how to start it without a terminal, and how to read what it did. */
export interface Preset extends Required<Pick<Program, "summary" | "usual" | "apis">>, Pick<Program, "settings"> {
  invoke(launch: Launch & { target: Target }): Invocation;
  /** Picks the lines of output that `read` needs. */
  keep?: RegExp;
  /** `answer` defaults to the last text of the agent. */
  read(output: Output): Ending;
}

export function presetHarness(preset: Preset): Harness<ProgramOptions> {
  return programHarness({ ...preset, run: (launch) => run(preset, launch as Launch & { target: Target }) });
}

async function run(preset: Preset, launch: Launch & { target: Target }): Promise<Ending> {
  const { environment, home, prompt, target } = launch;
  const invocation = preset.invoke(launch);
  for (const [path, text] of Object.entries(invocation.files ?? {})) {
    await environment.writeFile(posix.join(home, path), text);
  }
  const { lines, failure } = await runToEnd(launch, invocation, (line) => (preset.keep ?? /^\{/).test(line));
  const dump = invocation.saved
    ? await environment.exec(invocation.saved, { cwd: home, maxBytes: mostBytes })
    : undefined;
  const text = dump?.stdout ?? "";
  const saved = objects([parsed(text) ?? text.split("\n").map(parsed)].flat());
  const ending = preset.read({ prompt, target, lines, events: objects(lines.map(parsed)), saved });
  const answer = ending.answer ?? lastText(ending.trajectory);
  if (ending.stopped || ending.error || failure)
    return { ...ending, answer, error: ending.stopped ? undefined : (ending.error ?? failure) };
  if (answer !== undefined || ending.trajectory.steps.some(({ source }) => source === "agent"))
    return { ...ending, answer };
  const message = `${preset.usual.command} ended without a reply that Lacuna can read. Its release may be too new or too old.`;
  return { ...ending, error: new LacunaError("unsupported", message) };
}

function lastText({ steps }: Trajectory): string | undefined {
  return steps.flatMap(({ source, message }) => (source === "agent" && textOf(message)) || []).at(-1);
}

/** The program gave up on its model. Resuming the run tries again. */
export function modelFailure(message: unknown): LacunaError {
  const text = typeof message === "string" ? message : JSON.stringify(message);
  return new LacunaError("provider", `The agent's model request failed: ${text}`, { retryable: true });
}

/** A flag with its value, or nothing if there is no such setting or limit. */
export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === Infinity ? [] : [name, String(value)];
}
