import type { Harness } from "../../harness.ts";
import type { OptionSpecs } from "../../types.ts";
import { converse } from "./converse.ts";
import { checkProgram, withProgram } from "./environment.ts";
import type { Program, ProgramOptions } from "./program.ts";

export function programHarness(program: Program): Harness<ProgramOptions> {
  const options: OptionSpecs<ProgramOptions> = {
    command: { default: program.usual?.command ?? "", doc: "the shell command that starts the program" },
    install: { default: "", doc: "a shell command that installs the program in each task's environment" },
    // Not a `path`, since a run would then checksum a whole installation.
    mount: { default: "", doc: "a file or folder of this machine to show read-only, at the same path" },
    hosts: { default: "", doc: "further hosts that the environment may reach, separated by commas" },
    variables: { default: "", doc: "variables of this machine to pass on, separated by commas" },
  };
  return {
    summary: program.summary,
    supports: program.withoutMcp ? ["environment", "user"] : ["environment", "user", "tools"],
    model: "external",
    needsEnvironment: true,
    options,
    check: (setup) => checkProgram(program, setup),
    environment: withProgram,
    run: (task, context) => converse(program, task, context),
  };
}
