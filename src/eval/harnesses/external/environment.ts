import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { loopbackPorts } from "../../../environment/allow-list.ts";
import { pathFolders } from "../../../environment/host.ts";
import { hosts } from "../../../environment/options.ts";
import { LacunaError } from "../../../values/errors.ts";
import { checkOptions } from "../../../values/options.ts";
import { tail } from "../../../values/text.ts";
import type { HarnessSetup } from "../../harness.ts";
import { nameOf } from "../../request/models.ts";
import type { EnvironmentSpec, PreparedTask } from "../../types.ts";
import { gatewayPort } from "../gateway/listener.ts";
import { apiOf, servedModel } from "./model.ts";
import type { Program, ProgramOptions } from "./program.ts";

type Setup = HarnessSetup<ProgramOptions>;

const installSeconds = 1800;
const listed = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

export async function checkProgram(program: Program, setup: Setup): Promise<void> {
  const { options, model, settings, environmentKind } = setup;
  const refuse = (message: string): never => {
    throw new LacunaError("invalid", message);
  };
  if (!options.command.trim()) refuse("This harness needs the command that starts the agent. Set its option command.");
  const name = program.usual?.command ?? "This harness";
  // The gateway applies the price.
  const known: string[] = ["price", ...(program.settings ?? [])];
  const ignored = Object.keys(settings).find((setting) => !known.includes(setting));
  if (ignored)
    refuse(`${name} cannot be given the setting ${ignored}. Leave it out, or put a flag in the option command.`);
  if (program.apis && !model) refuse(`${name} needs a model. Pass --model provider/name, or set LACUNA_MODEL.`);
  const api = model && apiOf(servedModel(model));
  if (api && program.apis && !program.apis.includes(api)) {
    refuse(
      `${name} cannot use ${nameOf(model)}. Choose a model of ${program.apis.join(" or ")}, or give a server with that API as ${program.apis[0]}/name@https://host/v1.`,
    );
  }
  if (options.mount && !existsSync(options.mount))
    refuse(`The option mount names ${options.mount}, which does not exist.`);
  checkOptions(hosts, listed(options.hosts), "The option hosts");
  passedOn(options);
  const isUsual = options.command === program.usual?.command && !options.install && !environmentKind.images;
  if (isUsual && !pathFolders().some((folder) => existsSync(join(folder, options.command)))) {
    throw new LacunaError("unsupported", `${name} is not on PATH. Run: ${program.usual?.install}`);
  }
  await program.check?.();
}

export function passedOn({ variables }: ProgramOptions): Record<string, string> {
  const entries = listed(variables).map((name) => {
    const value = process.env[name];
    if (value !== undefined) return [name, value];
    throw new LacunaError(
      "invalid",
      `The option variables names ${name.split("=")[0]}, which is not set on this machine.`,
    );
  });
  return Object.fromEntries(entries);
}

/** The program runs inside the environment, so that must reach the gateway. */
export async function withProgram(
  spec: EnvironmentSpec,
  { options, model }: Setup,
  { tools }: Pick<PreparedTask, "tools">,
): Promise<EnvironmentSpec> {
  const { network = "off", mounts = [] } = spec;
  const hosts = listed(options.hosts);
  const hostPorts = [...(spec.hostPorts ?? []), ...(network === "open" ? loopbackPorts(hosts) : [])];
  if (model || tools?.length) hostPorts.push(await gatewayPort());
  return {
    ...spec,
    network: network === "open" || hosts.length === 0 ? network : [...(network === "off" ? [] : network), ...hosts],
    ...(hostPorts.length > 0 && { hostPorts }),
    mounts: options.mount ? [...mounts, { from: resolve(options.mount) }] : mounts,
    async setup(environment) {
      await spec.setup?.(environment);
      if (!options.install) return;
      const { code, stdout, stderr } = await environment.exec(options.install, { seconds: installSeconds });
      if (code === 0) return;
      const message = `The install command failed with exit code ${code}: ${tail((stderr || stdout).trim(), 1000)}`;
      throw new LacunaError("unsupported", message);
    },
  };
}
