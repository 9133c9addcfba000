import { LacunaError } from "../values/errors.ts";
import { checkOptions } from "../values/options.ts";
import type { Environment, LocalOptions } from "./environment.ts";
import { findProgram, realFolder } from "./host.ts";
import { lazyEnvironment } from "./lazy.ts";
import { localOptions } from "./options.ts";
import { startSupervisor, supervisorCommand } from "./supervisor.ts";
import { harmlessVariables } from "./variables.ts";

/** This machine, unconfined: commands have the user's files and network, and those variables that hold no secret. */
export function local(options: LocalOptions = {}): Environment {
  checkOptions(localOptions, options, "local(), which confines nothing");
  return lazyEnvironment(async (defer) => {
    if (process.platform === "win32") throw new LacunaError("unsupported", "local() needs a POSIX system. Use WSL 2.");
    return {
      workspace: realFolder(options.workspace ?? ".", "workspace"),
      env: { ...harmlessVariables(), ...options.env },
      bash: findProgram("bash"),
      launch: await startSupervisor(supervisorCommand(), defer),
    };
  });
}
