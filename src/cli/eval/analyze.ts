import type { Command } from "commander";
import type { Finding } from "../../eval/analyzers/index.ts";
import type { Ask } from "../../eval/benchmark.ts";
import { oneLine } from "../text.ts";
import { UsageError } from "../usage.ts";
import { list } from "./flags.ts";

interface Flags {
  analyzer?: string[];
  confirm?: boolean;
  judge?: string;
  confirmAll?: boolean;
  json?: boolean;
}

const examples = `
Examples:
  lacuna eval analyze trajectories/
  lacuna eval analyze issue-1458.traj --analyzer hacking --confirm --judge anthropic/claude-haiku-4-5 --json`;

export default function (parent: Command): void {
  parent
    .command("analyze")
    .description("Look for trouble in saved trajectories: ATIF, SWE-agent, mini-SWE-agent or OpenAI messages")
    .argument("<files...>", "JSON or JSON Lines files, or folders of them")
    .option("--analyzer <names>", "built-in names, modules or default, separated by commas", list)
    .option("--confirm", "have the judge review suspicions of reward hacking")
    .option("--confirm-all", "have the judge review every finding")
    .option("--judge <provider/name>", "the model that reviews (default: LACUNA_MODEL)")
    .option("--json", "print the counts and findings as JSON")
    .addHelpText("after", examples)
    .action((files: string[], _flags: Flags, command: Command) => run(files, command.optsWithGlobals()));
}

async function run(files: string[], flags: Flags): Promise<void> {
  const [{ analyzeFiles }, { confirm }, { analysisOf }, { importFile }] = await Promise.all([
    import("../../eval/analyzers/files.ts"),
    import("../../eval/analyzers/index.ts"),
    import("../../eval/attempt/analysis.ts"),
    import("../load.ts"),
  ]);
  const analyzers = (await analysisOf(flags.analyzer, importFile)).analyzers.map(({ part }) => part);
  const ask = flags.confirm || flags.confirmAll ? await judge(flags.judge ?? process.env.LACUNA_MODEL) : undefined;
  const which = flags.confirmAll ? (): boolean => true : undefined;
  const report = await analyzeFiles(files, analyzers, ask && ((found, of) => confirm(found, of, ask, which)));
  for (const { file, message } of report.unread) console.error(oneLine(`${file}: ${message}`));
  if (report.unread.length > 0) process.exitCode = 1;
  if (flags.json) return console.log(JSON.stringify(report));
  for (const finding of report.findings) console.log(describe(finding));
  console.log(`Trajectories: ${report.trajectories}. With findings: ${report.flagged}.`);
  for (const [name, count] of Object.entries(report.analyzers)) if (count > 0) console.log(`  ${name}: ${count}`);
}

async function judge(name: string | undefined): Promise<Ask> {
  if (!name) throw new UsageError("--confirm needs a model. Pass --judge provider/name.");
  const { asker } = await import("../../eval/attempt/spending.ts");
  const { reachable } = await import("../../eval/request/models.ts");
  const model = await (await import("../../models/index.ts")).resolveModel(await reachable(name));
  return asker({ model, flag: "--judge", signal: new AbortController().signal, admit() {}, charge() {} });
}

function describe(finding: Finding & { file: string; record?: number }): string {
  const { file, record, subagent, step, analyzer, blame, message, evidence, review } = finding;
  const where = [file, record && `record ${record}`, subagent && `subagent ${subagent}`, `step ${step}`];
  const verdict = review?.confirmed === undefined ? "no verdict" : review.confirmed ? "confirmed" : "rejected";
  const lines = [
    `${where.filter(Boolean).join(", ")}: ${analyzer} (${blame}): ${message}`,
    ...(evidence ? [evidence] : []),
    ...(review ? [`${verdict}: ${review.reason}`] : []),
  ];
  return lines.map((line) => oneLine(line)).join("\n    ");
}
