import type { Command } from "commander";
import { type GivenFlags, withCoderFlags } from "../code/flags.ts";

const examples = `
Example, as the command of an editor's custom agent:
  lacuna acp --model anthropic/claude-haiku-4-5`;

export default function (program: Command): void {
  const command = program
    .command("acp")
    .description("Serve the coding agent to an editor, over the Agent Client Protocol on stdin and stdout");
  withCoderFlags(command)
    .addHelpText("after", examples)
    .action(async (flags: GivenFlags) => (await import("../acp/server.ts")).serve(flags, program.version() ?? ""));
}
