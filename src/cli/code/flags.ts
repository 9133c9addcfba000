import type { Command } from "commander";
import { positive, UsageError } from "../usage.ts";

/** What `code` and `acp` have in common. */
export interface CoderFlags {
  model?: string;
  env: string;
  network?: boolean;
  allowHost?: string[];
  variables?: string;
  confirm?: boolean;
  mcp?: string;
  check?: string;
  plan?: boolean;
  checkpoints: boolean;
  store?: string;
  turns?: number;
  seconds?: number;
  tokens?: number;
  usd?: number;
}

function environmentName(name: string): string {
  if (/^(sandbox|local|docker:.+)$/.test(name)) return name;
  throw new UsageError(`--env takes sandbox, local or docker:IMAGE, not "${name}".`);
}

export function withCoderFlags(command: Command): Command {
  const gather = (host: string, hosts: string[] = []): string[] => [...hosts, host];
  return command
    .option("-m, --model <provider/name>", "the model (default: LACUNA_MODEL)")
    .option("--check <command>", "the command that must pass, in place of the model's choice")
    .option("--plan", "work in checked steps, and roll back a step that fails")
    .option(
      "--env <name>",
      "where commands run: sandbox, docker:IMAGE, or local, unconfined",
      environmentName,
      "sandbox",
    )
    .option("--network", "let commands use the network")
    .option("--allow-host <host>", "let commands reach this host; can be repeated", gather)
    .option(
      "--variables <names>",
      "pass these variables on to commands: A,B; with --env local, * is all but models' keys",
    )
    .option("--confirm", "ask before each cell runs")
    .option("--mcp <file>", "trust this .mcp.json, and run its servers on this machine")
    .option("--no-checkpoints", "keep no copy of the files: no /undo, --plan or unproven mark")
    .option("--store <path or url>", "where conversations are saved (default: LACUNA_STORE, else one for the folder)")
    .option("--turns <n>", "limit each task's model requests", positive("--turns"))
    .option("--seconds <n>", "limit each task's time", positive("--seconds"))
    .option("--tokens <n>", "limit each task's tokens", positive("--tokens"))
    .option("--usd <n>", "limit each task's cost", positive("--usd"));
}

export function checkCoderFlags({ env, network, allowHost, plan, checkpoints, check }: CoderFlags): void {
  const problems = [
    allowHost && (network || env === "local") && "--allow-host limits nothing beside --network or --env local.",
    plan && !checkpoints && "--plan rolls steps back, so it cannot go with --no-checkpoints.",
    check?.trim() === "" && '--check takes a command, such as "npm test".',
  ];
  const problem = problems.find(Boolean);
  if (problem) throw new UsageError(problem);
}

export function modelOf({ model }: CoderFlags, earlier?: string): string {
  const name = model || process.env.LACUNA_MODEL || earlier;
  if (name) return name;
  throw new UsageError("Name a model, as in --model anthropic/claude-haiku-4-5, or set LACUNA_MODEL.");
}
