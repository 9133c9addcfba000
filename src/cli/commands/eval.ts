import { type Command, Option } from "commander";
import analyze from "../eval/analyze.ts";
import { count, list, number, pairs } from "../eval/flags.ts";
import { positive } from "../usage.ts";

const examples = `
Examples:
  lacuna eval cases.csv --harness support.ts:Support.triage --model anthropic/claude-haiku-4-5 --out runs/before
  lacuna eval gsm8k,bbh --harness chat,act --model openai/gpt-5.4-mini --limit 50 --repeats 3 --out runs/study
  lacuna eval request.yaml --threshold 0.8 --json
  lacuna eval compare runs/before runs/after`;

const actions = (): Promise<typeof import("../eval/actions.ts")> => import("../eval/actions.ts");

export default function (program: Command): void {
  // Commander gives these flags to this command even after a subcommand's name, so subcommands read them from here.
  const command = program
    .command("eval")
    .description("Run a benchmark or your own cases, and compare, score again or export saved runs")
    .argument(
      "<benchmarks...>",
      "names from `lacuna eval list`, files of cases, modules or Harbor folders; or a request file",
    )
    .option("--data <path>", "the benchmark's folder or file (default: download it)")
    .option("--harness <names>", "chat, tools, act (default), file.ts:Class.method, a module, …", list)
    .option("-m, --model <provider/names>", "the model (default: LACUNA_MODEL)", list)
    .option("--env <name>", "sandbox (default), docker, daytona, local or a module")
    .option("-o, --out <folder>", "where the run is saved; the same command resumes it (default: in .lacuna/runs)")
    .option("-B, --benchmark-option <name=value>", "an option of the benchmark", pairs)
    .option("-H, --harness-option <name=value>", "an option of the harness", pairs)
    .option("--scorer <name>", "for your own cases: exact (default), contains, numeric, structural, judge or a module")
    .option("--judge <provider/name>", "the model that grades (default: the first --model)")
    .option("--user-model <provider/name>", "the model that plays the user (default: the first --model)")
    .option("--analyzer <names>", "built-in names, modules, default or none", list)
    .option("--confirm", "have the judge review suspicions of reward hacking")
    .option("--task <ids>", "only these tasks", list)
    .option("--group <names>", "only the tasks in these groups", list)
    .option("--limit <n>", "a sample of n tasks across the groups; a larger one grows the same --out", count("--limit"))
    .option("--seed <n>", "which sample --limit draws (default: 0)", number("--seed", Infinity))
    .option("--repeats <n>", "attempts for each task", count("--repeats"))
    .option("--temperature <n>", "the model's temperature", number("--temperature", Infinity))
    .addOption(
      new Option("--reasoning <effort>", "how much the model thinks").choices(["none", "low", "medium", "high"]),
    )
    .option("--max-output-tokens <n>", "limit each reply", count("--max-output-tokens"))
    .option("--turns <n>", "limit each attempt's model requests", count("--turns"))
    .option("--seconds <n>", "limit each attempt's time", positive("--seconds"))
    .option("--tokens <n>", "limit each attempt's tokens", count("--tokens"))
    .option("--usd <n>", "limit each attempt's cost", positive("--usd"))
    .option("--budget <usd>", "stop the run at this cost", positive("--budget"))
    .option("--budget-tokens <n>", "stop the run at this many tokens", count("--budget-tokens"))
    .option("--concurrency <n>", "attempts at once (default: 8)", count("--concurrency"))
    .option("--threshold <score>", "exit with 1 below this score, from 0 to 1", number("--threshold", 1))
    .option("--retry-errors", "when resuming, also repeat the failures that are not retryable")
    .option("--queue <redis url>", "have `lacuna worker` processes make the attempts")
    .option("--json", "print JSON")
    .option("-q, --quiet", "show no progress")
    .addHelpText("after", examples)
    .action(async (benchmarks, flags) => (await actions()).run(benchmarks, flags));

  const sub = (usage: string, description: string, example: string): Command =>
    command.command(usage).description(description).addHelpText("after", `\nExample:\n  lacuna eval ${example}`);
  const filtered = (inner: Command): Command =>
    inner
      .addOption(new Option("--result <result>", "only these attempts").choices(["pass", "fail", "error", "ungraded"]))
      .option("--finding <analyzer>", "only the attempts that it flagged, or `any`");

  sub("list [name]", "List the benchmarks and harnesses, or describe one", "list gsm8k --json").action(
    async (name, _, self) => (await import("../eval/list.ts")).list(name, self.optsWithGlobals().json),
  );
  filtered(sub("show <run>", "Summarize a saved run, or list its attempts", "show runs/after --result fail --limit 5"))
    .option("--page <n>", "which page of --limit attempts (default: 20 each)", count("--page"))
    .action(async (folder, _, self) => (await actions()).show(folder, self.optsWithGlobals()));
  sub(
    "compare <a> <b>",
    "Give the paired difference of two runs, and the tasks that flipped",
    "compare runs/a runs/b",
  ).action(async (a, b, _, self) => (await actions()).compare(a, b, self.optsWithGlobals()));
  sub(
    "rescore <run>",
    "Score a saved run again, without its agent",
    "rescore runs/after --scorer judge --judge openai/gpt-5.4",
  ).action(async (folder, _, self) => (await actions()).scoreAgain(folder, self.optsWithGlobals()));
  filtered(
    sub(
      "export <run>",
      "Write a run's attempts to stdout, or to the file --out",
      "export runs/after --out results.xml",
    ),
  )
    .addOption(
      new Option("--format <format>", "default: by --out, else jsonl").choices([
        "jsonl",
        "csv",
        "junit",
        "atif",
        "html",
      ]),
    )
    .action(async (folder, _, self) => (await actions()).save(folder, self.optsWithGlobals()));
  analyze(command);
}
