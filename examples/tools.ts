// lacuna run examples/tools.ts Maintainer.fix '"The tests of the date parser fail"'
import { Agent } from "lacuna";
import { Files, Shell, Skills, Todos } from "lacuna/tools";

/** You maintain the project in the workspace. */
export class Maintainer extends Agent {
  // Commands can write only to the current folder, and have no network and none of your keys.
  shell = new Shell();
  files = new Files({ onEdit: ({ diff }) => console.error(diff) });
  skills = new Skills();
  todos = new Todos();

  /** Fix the problem, run the tests, and say what you changed. */
  fix(problem: string): Promise<string> {
    return this.act({ problem });
  }
}
