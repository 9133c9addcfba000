import { type Command, Option } from "commander";
import { positive } from "../usage.ts";

type Actions = typeof import("../memory/actions.ts");

const examples = `
Examples:
  lacuna memory list memory.db --kind todo
  lacuna memory search memory.db "where does Ana live" --explain
  lacuna memory reflect memory.db --model anthropic/claude-haiku-4-5
  lacuna memory export memory.db > records.jsonl`;

export default function (program: Command): void {
  const memory = program.command("memory").description("Read and tend a memory file").addHelpText("after", examples);
  const add = (
    name: Exclude<keyof Actions, "importFile" | "exportFile"> | "import" | "export",
    description: string,
    example: string,
  ): Command =>
    memory
      .command(name)
      .description(description)
      .argument("<file>", "the memory file")
      .option("--json", "print the result as JSON")
      .addHelpText("after", `\nExample:\n  lacuna memory ${name} memory.db ${example}`)
      .action(async (...args: unknown[]) => {
        const actions = await import("../memory/actions.ts");
        const action = name === "import" || name === "export" ? actions[`${name}File`] : actions[name];
        await (action as (...args: unknown[]) => unknown)(...args);
      });
  const asOwner = ["--owner <name>", "only what this owner sees (default: every record)"] as const;
  const embedder = (): Option => new Option("--embedder <local>", "compare by meaning too").choices(["local"]);
  const filtered = (command: Command, limit: number): Command =>
    command
      .option(...asOwner)
      .option("--kind <kind>", "only this kind")
      .option("--tag <tag>", "only with this tag")
      .option("--archived", "include archived records")
      .option("-n, --limit <n>", "at most this many", positive("--limit"), limit);

  filtered(add("list", "List records, newest first", "--kind todo"), 50);
  filtered(add("search", "Find records, best first", '"where does Ana live"'), 10)
    .argument("<query...>", "any words")
    .addOption(embedder())
    .option("--explain", "show the parts of each score");
  add("show", "Show a record with its history and links", "m3f557b73ae")
    .argument("<id>")
    .option(...asOwner);
  add("reflect", "Merge duplicates, link, mark contradictions and distil", "--model anthropic/claude-haiku-4-5")
    .option("--owner <name>", "only this owner's records (default: each owner's in turn)")
    .option("-m, --model <provider/name>", "judges pairs and distils episodes (default: no model, only rules)")
    .addOption(embedder());
  add("restore", "Bring an archived record back", "m3f557b73ae").argument("<id>");
  add("forget", "Erase a record and its history for good", "m3f557b73ae").argument("<id>");
  add("backup", "Copy the file, also while it is in use", "backups/monday.db").argument("<copy>", "a new file");
  add("export", "Write the records as JSON Lines", "records.jsonl")
    .argument("[output]", "a new file (default: stdout)")
    .option("--owner <name>", "only this owner's records");
  add("import", "Add the records in a JSON Lines file, all or none", "records.jsonl")
    .argument("<input>", 'a record a line; only "text" is required')
    .option("--owner <name>", 'give them all to this owner (default: each line\'s, else "default")');
}
