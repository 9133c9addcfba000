import type { Command } from "commander";
import { withCoderFlags } from "../code/flags.ts";
import type { CodeFlags } from "../code/start.ts";

const examples = `
Examples:
  lacuna code --model anthropic/claude-haiku-4-5
  lacuna code "Fix the rounding in total()" --check "npm test" --json
  lacuna code --allow-host registry.npmjs.org --web --save
  lacuna code --resume
  lacuna code /undo`;

export default function (program: Command): void {
  const command = program
    .command("code")
    .description("Work on a project with the coding agent, in the terminal or headless")
    .argument("[task]", "what to do, as words or as @file, or a command such as /undo or /diff")
    .option("-C, --cwd <folder>", "the project (default: the current folder)")
    .option("--json", "run headless: events as JSON Lines, the result last, and steering on stdin")
    .option("--resume [session]", "go on with the folder's latest conversation, or this one")
    .option("-i, --image <file>", "send a picture with the task; can be repeated", (path, all: string[] = []) => [
      ...all,
      path,
    ])
    .option("--save", "remember the options below for this project, in your own configuration")
    .option("--session <name>", "name the conversation");
  withCoderFlags(command)
    .addHelpText("after", examples)
    .action(async (task: string | undefined, flags: CodeFlags) =>
      (await import("../code/start.ts")).start(task, flags),
    );
}
