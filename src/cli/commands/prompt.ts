import type { Command } from "commander";
import type { ScriptedRequest } from "../../testing/index.ts";
import { LacunaError } from "../../values/errors.ts";
import { forStdout } from "../text.ts";
import { UsageError } from "../usage.ts";

export default function (program: Command): void {
  program
    .command("prompt")
    .description("Print the first request that a method would send, without sending it")
    .argument("<file>", "a TypeScript or JavaScript module")
    .argument("<Class.method>", "an exported class or factory function, and its method")
    .argument("[arguments...]", "as for `lacuna run`")
    .option("--json", "print the request as JSON")
    .addHelpText("after", `\nExample:\n  lacuna prompt support.ts Support.triage '"My kettle leaks"'`)
    .action(prompt);
}

async function prompt(file: string, target: string, args: string[], { json }: { json?: boolean }): Promise<void> {
  const [{ openTarget }, { withOptions }, { scripted }] = await Promise.all([
    import("../target.ts"),
    import("../../agent/extend.ts"),
    import("../../testing/index.ts"),
  ]);
  const model = scripted(() => new LacunaError("aborted", "The request was only looked at."));
  // A look at a prompt must not change the agent's store.
  await withOptions({ model, store: "" }, async () => {
    const { agent, invoke } = await openTarget(file, target, args).catch((error: unknown) => {
      if (model.requests.length === 0) throw error;
      throw new UsageError(`${file} asks a model as it is loaded. Export the agent from a file that makes no call.`);
    });
    try {
      await invoke();
    } catch (error) {
      if (model.requests.length === 0) throw error;
    } finally {
      await agent[Symbol.asyncDispose]();
    }
  });
  const [request] = model.requests;
  if (!request) throw new LacunaError("invalid", `${target} returned without asking a model.`);
  const { system, tools, schema, messages, settings } = request;
  console.log(json ? JSON.stringify({ system, tools, schema, messages, settings }) : forStdout(render(request)));
}

function render({ system, tools, schema, messages }: ScriptedRequest): string {
  const sections = [
    ["system", system],
    ...tools.map((tool) => ["tool", JSON.stringify(tool)]),
    ...(schema ? [["answer schema", JSON.stringify(schema)]] : []),
    ...messages.map(({ role, text }) => [role, text]),
  ];
  return sections.map(([title, text]) => `--- ${title}\n${text}`).join("\n\n");
}
