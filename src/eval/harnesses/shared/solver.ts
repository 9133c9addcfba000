// One class for each set of abilities, so that the model is shown only what its task has.
import { Agent } from "../../../agent/agent.ts";
import type { CallOptions } from "../../../agent/extend.ts";
import type { Environment } from "../../../environment/environment.ts";
import { Files } from "../../../tools/files/files.ts";
import { Shell } from "../../../tools/shell/shell.ts";
import type { Toolbox } from "./toolbox.ts";

/** You do what the user asks, with code wherever that helps. */
export class Solver extends Agent {
  /**
   * Do what the user's message below asks.
   * @hidden
   */
  reply(values: object, { thread, signal, onEvent }: CallOptions): Promise<string | number | boolean | object> {
    return this.act(values, { thread, signal, onEvent });
  }

  /**
   * Do what the user's message below asks. The result is your answer.
   * @hidden
   */
  answer(values: object, options: CallOptions): Promise<unknown> {
    return this.act<unknown>(values, options);
  }
}

/** The user has given you tools. */
export class ToolSolver extends Solver {
  readonly tools: Toolbox;

  constructor(tools: Toolbox) {
    super();
    this.tools = tools;
  }
}

/** You have a workspace, with files and a shell. */
export class WorkspaceSolver extends Solver {
  readonly shell: Shell;
  readonly files: Files;

  constructor(environment: Environment) {
    super();
    this.shell = new Shell({ environment });
    this.files = new Files({ environment });
  }
}

/** The user has also given you tools. */
export class FullSolver extends WorkspaceSolver {
  readonly tools: Toolbox;

  constructor(environment: Environment, tools: Toolbox) {
    super(environment);
    this.tools = tools;
  }
}
