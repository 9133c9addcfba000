import { readFileSync, statSync } from "node:fs";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions } from "../../values/options.ts";
import type { DaytonaOptions, Environment, Process } from "../environment.ts";
import { collect } from "../exec.ts";
import { filesOver } from "../files.ts";
import { type Defer, quote, realFolder } from "../host.ts";
import { type Backend, lazyEnvironment } from "../lazy.ts";
import { linkPorts } from "../link-ports.ts";
import { resolveMounts } from "../mounts.ts";
import { daytonaOptions } from "../options.ts";
import { commandsOver } from "./commands.ts";
import { policyOf } from "./network.ts";
import { tools } from "./scripts.ts";
import { createSandbox } from "./service.ts";

/** One sandbox at Daytona, deleted when it is disposed or the host dies. It needs `@daytona/sdk` and `DAYTONA_API_KEY`. */
export function daytona(options: DaytonaOptions): Environment {
  const { image, dockerfile, snapshot, caps, mounts } = checkOptions(daytonaOptions, options, "daytona()");
  if ([image, dockerfile, snapshot].filter(Boolean).length !== 1) {
    const message = 'daytona() needs one of `image`, `dockerfile` and `snapshot`, such as { image: "node:22" }.';
    throw new LacunaError("invalid", message);
  }
  const lacks = {
    "a writable mount, since it is another machine": mounts?.some((mount) => mount.write),
    "a cap on processes": caps?.processes,
    "a cap on the memory of a snapshot, which has its own": snapshot && caps?.memoryMb,
  };
  const lack = Object.entries(lacks).find(([, isAsked]) => isAsked);
  if (lack) throw new LacunaError("unsupported", `Daytona cannot give ${lack[0]}. Leave it out.`);
  const network = policyOf(options);
  return lazyEnvironment((defer) => start(options, network, defer));
}

const survey = (workdir: string | undefined): string => `
for tool in ${tools.join(" ")}; do command -v $tool >/dev/null || { echo "its image has no $tool"; exit; }; done
folder=${workdir ? quote(workdir) : "$PWD"}; [ "$folder" != / ] || folder=/workspace
mkdir -p "$folder" && printf 'ready\\t%s\\t%s' "$folder" "$(command -v bash)"`;

async function start(
  options: DaytonaOptions,
  { policy, ports }: ReturnType<typeof policyOf>,
  defer: Defer,
): Promise<Backend> {
  const workspace = options.workspace && realFolder(options.workspace, "workspace");
  const mounts = resolveMounts(options.mounts);
  const run = await createSandbox(options, policy, defer);
  const said = await run(survey(options.workdir));
  const [, cwd, bash] = /ready\t(.*)\t(.*)$/.exec(said) ?? [];
  if (!cwd) throw new LacunaError("unsupported", `The sandbox at Daytona cannot be used: ${said.trim()}`);

  const launch = commandsOver(run, options.caps?.cpuSeconds, defer);
  const spawn = async (argv: readonly string[]): Promise<Process> => launch({ argv, cwd, env: {} });
  const files = filesOver(spawn);
  if (workspace) await files.upload(workspace, cwd);
  for (const { from, to } of mounts) {
    const stat = statSync(from);
    if (stat.isDirectory()) await files.upload(from, to);
    else {
      await files.writeFile(to, readFileSync(from));
      await collect(() => spawn(["chmod", (stat.mode & 0o777).toString(8), to]), {});
    }
  }
  if (ports.length > 0) await linkPorts(ports, spawn, defer);
  return { workspace: cwd, env: { ...options.env }, bash: bash || undefined, launch };
}
