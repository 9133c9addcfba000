import type { Environment } from "../../../environment/environment.ts";
import type { Settings } from "../../../models/model.ts";
import type { Trajectory } from "../../../trace/atif.ts";
import type { HarnessContext } from "../../harness.ts";
import type { RunResult } from "../../types.ts";
import type { Api, Target } from "./model.ts";

export interface ProgramOptions {
  command: string;
  install: string;
  mount: string;
  hosts: string;
  variables: string;
}

/** One start of the program. */
export interface Launch {
  prompt: string;
  environment: Environment;
  /** An empty folder in the environment, outside the workspace. It is removed afterwards. */
  home: string;
  /** The variables that the user passes on. */
  env: Record<string, string>;
  target: Target | undefined;
  /** The address at which the task's tools are served over MCP, if it has any. */
  mcp: string | undefined;
  context: HarnessContext<ProgramOptions>;
  /** Fires when the program must stop. */
  signal: AbortSignal;
  /** Ends the program's use of the gateway. Gives the requests that it made, if it made any. */
  finish(): Promise<Trajectory | undefined>;
  /** For a program that holds a conversation itself: the user's next words in it, if there are any. */
  followUp(answer: string): Promise<string | undefined>;
}

export interface Ending extends Omit<RunResult, "record" | "answer"> {
  answer?: string | undefined;
  /** The program's own account of what it did. */
  trajectory?: Trajectory | undefined;
}

/** An agent that is another program. */
export interface Program {
  name: string;
  summary: string;
  /** The default of the `command` option, and how to install what it names. */
  usual?: { command: string; install: string };
  /** The APIs through which it can be given a model. Absent if it finds its model by itself. */
  apis?: readonly Api[];
  /** The settings that it passes on. A request with any other is refused. */
  settings?: readonly (keyof Settings)[];
  /** It cannot be given a task's tools. */
  withoutMcp?: true;
  check?(): Promise<unknown>;
  run(launch: Launch): Promise<Ending>;
}
