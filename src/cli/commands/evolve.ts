import { type Command, Option } from "commander";
import { count, type Flags, list, number, pairs } from "../eval/flags.ts";
import { positive, UsageError } from "../usage.ts";

interface EvolveFlags extends Omit<Flags, "model"> {
  model?: string;
  proposer?: string;
  rounds?: number;
  alpha?: number;
  split?: [number, number, number];
  seed?: number;
  protect?: string[];
  apply?: boolean;
}

function proportions(text: string): number[] {
  const parts = list(text).map(positive("--split"));
  if (parts.length === 3) return parts;
  throw new UsageError(`--split takes three numbers, such as 30,50,20, not "${text}".`);
}

export default function (program: Command): void {
  program
    .command("evolve")
    .description("Have a model rewrite an agent, and keep only what proves better on held-out tasks")
    .argument("<agent>", "file.ts:Class.method, or file.ts:factory.method")
    .argument("<benchmark>", "a name from `lacuna eval list`, a file of cases or a module")
    .option("-m, --model <provider/name>", "the agent's model (default: LACUNA_MODEL)")
    .option("--proposer <provider/name>", "the model that writes candidates (default: --model)")
    .option("--rounds <n>", "the most candidates (default: 5)", count("--rounds"))
    .option("--budget <usd>", "the most that all runs and the proposer may cost", positive("--budget"))
    .option("--budget-tokens <n>", "the same, in tokens", count("--budget-tokens"))
    .option("--protect <names>", "ids or groups of tasks that must not get worse", list)
    .option("--split <a,b,c>", "the proportions of training, validation and test (default: 30,50,20)", proportions)
    .option("--seed <n>", "decides the splits (default: 1)", count("--seed"))
    .option("--alpha <p>", "the whole run's chance of a false acceptance (default: 0.05)", number("--alpha", 0.5))
    .option("-o, --out <folder>", "where it is saved; the same command resumes it (default: in .lacuna/evolutions)")
    .option("--apply", "write the accepted version over the agent's file")
    .option("--env <name>", "for tasks with a workspace: sandbox, docker or a module (default: the benchmark's)")
    .option("--data <path>", "the benchmark's folder or file (default: download it)")
    .option("-B, --benchmark-option <name=value>", "an option of the benchmark, such as scorer=numeric", pairs)
    .option("--judge <provider/name>", "the model that grades (default: --model)")
    .option("--user-model <provider/name>", "the model that plays the user (default: --model)")
    .option("--group <names>", "only the tasks in these groups", list)
    .option("--limit <n>", "only a sample of n tasks", count("--limit"))
    .option("--repeats <n>", "attempts for each task", count("--repeats"))
    .option("--temperature <n>", "the temperature of the agent's model", number("--temperature", Infinity))
    .addOption(new Option("--reasoning <effort>", "how much it thinks").choices(["none", "low", "medium", "high"]))
    .option("--turns <n>", "limit each attempt's model requests", count("--turns"))
    .option("--seconds <n>", "limit each attempt's time (default: 900)", positive("--seconds"))
    .option("--concurrency <n>", "attempts at once (default: 8)", count("--concurrency"))
    .option("--json", "print JSON")
    .option("-q, --quiet", "show no progress")
    .addHelpText(
      "after",
      "\nExample:\n  lacuna evolve support.ts:Support.classify cases.csv --model anthropic/claude-haiku-4-5 --budget 5 --out runs/evolve",
    )
    .action(run);
}

async function run(agent: string, benchmark: string, flags: EvolveFlags): Promise<void> {
  const [{ evolve }, { withProgress }] = await Promise.all([
    import("../../eval/evolve/index.ts"),
    import("../eval/bar.ts"),
  ]);
  const {
    json,
    quiet,
    budget,
    budgetTokens,
    benchmarkOption,
    env,
    group,
    temperature,
    reasoning,
    turns,
    seconds,
    ...same
  } = flags;
  const request = {
    ...{ ...same, agent, benchmark, benchmarkOptions: benchmarkOption, groups: group, environment: env },
    ...{
      settings: { temperature, reasoning },
      limits: { turns, seconds },
      budget: { usd: budget, tokens: budgetTokens },
    },
  };
  const result = await withProgress({ quiet }, (options) => evolve(request, options));
  const ending = `${result.applied ? "The change was applied." : "The agent's file was not changed."} See ${result.out}.`;
  const diff = result.diff.replace(/[^\P{Cc}\n\t]/gu, "");
  console.log(json ? JSON.stringify(result) : [result.report, diff, ending].filter(Boolean).join("\n"));
  if (result.incomplete) process.exitCode = 1;
}
