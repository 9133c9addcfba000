import { posix } from "node:path";
import { z } from "zod";
import { LacunaError } from "../values/errors.ts";
import type { Caps, ConfinedOptions, Network } from "./environment.ts";
import { parseRule, readRule } from "./rule.ts";

const host = z.string().refine(readRule, "a host without a scheme or path, such as *.example.com or 127.0.0.1:8080");
export const network = z.union([z.enum(["off", "open"]), z.array(host)]);

/** An ignored option could be a policy that the caller believes is enforced. */
export function checkKeys(owner: string, options: object, known: readonly string[]): void {
  for (const [key, value] of Object.entries(options)) {
    if (value === undefined || known.includes(key)) continue;
    throw new LacunaError("invalid", `${owner} has no option "${key}". Its options are: ${known.join(", ")}.`);
  }
}

export function checkEnv(env: Readonly<Record<string, string>> = {}): void {
  for (const [name, value] of Object.entries(env)) {
    if (/^[A-Za-z_]\w*$/.test(name) && typeof value === "string" && !value.includes("\0")) continue;
    throw new LacunaError("invalid", `The variable "${name}" needs a name like MY_NAME and a string without NUL.`);
  }
}

export function checkCaps(caps: Caps = {}): void {
  checkKeys("caps", caps, ["memoryMb", "cpuSeconds", "processes"]);
  for (const [name, value] of Object.entries(caps)) {
    if (value === undefined || (Number.isSafeInteger(value) && value > 0)) continue;
    throw new LacunaError("invalid", `The cap ${name} must be a whole number above 0, not ${value}.`);
  }
}

export function checkNetwork(network: Network = "off"): void {
  if (Array.isArray(network)) for (const host of network) parseRule(host);
  else if (network !== "off" && network !== "open") {
    throw new LacunaError(
      "invalid",
      `network must be "off", "open" or a list of hosts, not ${JSON.stringify(network)}.`,
    );
  }
}

export function checkConfined(owner: string, options: ConfinedOptions, ownKeys: readonly string[]): void {
  const shared = ["workspace", "workdir", "overlay", "mounts", "env", "network", "approve", "caps"];
  checkKeys(owner, options, [...shared, ...ownKeys]);
  checkEnv(options.env);
  checkCaps(options.caps);
  checkNetwork(options.network);
  for (const mount of options.mounts ?? []) checkKeys("A mount", mount, ["from", "to", "write"]);
  for (const path of [options.workdir, ...(options.mounts ?? []).map((mount) => mount.to)]) {
    if (path === undefined || (posix.isAbsolute(path) && posix.resolve(path) !== "/")) continue;
    throw new LacunaError(
      "invalid",
      `A path inside ${owner} must be absolute and below /, such as /app, not "${path}".`,
    );
  }
}
