import type { Command } from "commander";
import { forStdout } from "../text.ts";
import { interruption, positive, UsageError } from "../usage.ts";

interface Flags {
  model?: string;
  store?: string;
  session?: string;
  turns?: number;
  seconds?: number;
  usd?: number;
  json?: boolean;
  quiet?: boolean;
}

const examples = `
Examples:
  lacuna run support.ts Support.triage '"My kettle leaks"' --model anthropic/claude-haiku-4-5
  lacuna run report.ts makeAnalyst.summarize @rows.json '{"top": 3}' --json`;

export default function (program: Command): void {
  program
    .command("run")
    .description("Call one method of an agent, and print its result")
    .argument("<file>", "a TypeScript or JavaScript module")
    .argument("<Class.method>", "an exported class or factory function, and its method")
    .argument("[arguments...]", "each as JSON, as plain words for a string, or as @file (@- for stdin)")
    .option("-m, --model <provider/name>", "the model for every call (default: the agent's, else LACUNA_MODEL)")
    .option("--store <path or url>", "save the session there, so that the same command continues it")
    .option("--session <name>", "the session in the store, which --store needs")
    .option("--turns <n>", "limit each call's model requests", positive("--turns"))
    .option("--seconds <n>", "limit each call's time", positive("--seconds"))
    .option("--usd <n>", "limit each call's cost", positive("--usd"))
    .option("--json", "print the result as JSON on one line")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", examples)
    .action(run);
}

async function run(file: string, target: string, args: string[], flags: Flags): Promise<void> {
  const [{ openTarget }, { hostOf, withOptions }, { showProgress }, { toJson }] = await Promise.all([
    import("../target.ts"),
    import("../../agent/extend.ts"),
    import("../progress.ts"),
    import("../json.ts"),
  ]);
  const { json, quiet, model, store, session, ...limits } = flags;
  await withOptions({ model, store, session, limits, onEvent: quiet ? undefined : showProgress }, async () => {
    const { agent, invoke } = await openTarget(file, target, args);
    let disposed: Promise<void> | undefined;
    const dispose = (): Promise<void> => (disposed ??= agent[Symbol.asyncDispose]());
    interruption().addEventListener("abort", () => dispose().catch(() => {}));
    try {
      const result = await invoke();
      const { membersOf } = hostOf(agent);
      if (!json && (typeof result === "string" || result === undefined)) console.log(forStdout(result ?? ""));
      else console.log(forStdout(toJson(result, membersOf, json ? 0 : 2)));
    } finally {
      await dispose();
    }
  }).catch((error: unknown) => {
    // It cannot be refused at the start, since a class or a factory may name the session itself.
    if (!/has a store but no session/.test(Object(error).message)) throw error;
    throw new UsageError("A store needs a session. Name this piece of work with --session, as in --session report-1.");
  });
}
