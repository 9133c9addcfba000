import { once } from "node:events";
import { cpSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { LacunaError } from "../values/errors.ts";
import { missingPeer } from "../values/peer.ts";
import { createGate } from "./allow-list.ts";
import type { Loan } from "./developer/loan.ts";
import type { Mount, SandboxOptions } from "./environment.ts";
import { type Defer, isWithin, quote, realPath, scratchFolder } from "./host.ts";
import type { Backend } from "./lazy.ts";
import { resolveMounts, resolveWorkspace } from "./mounts.ts";
import { listOf, proxyVariables } from "./network.ts";
import { startSupervisor, supervisorCommand } from "./supervisor.ts";
import { toolchains } from "./visible.ts";

type Seatbelt = typeof import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js");

/** The package's main export keeps one policy for a whole process. This module takes one for each command. */
export function loadSeatbelt(): Promise<Seatbelt> {
  return import("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js").catch(
    missingPeer("@anthropic-ai/sandbox-runtime@0.0.78", "Confinement on macOS"),
  );
}

type Policy = Pick<SandboxOptions, "network" | "approve" | "hide" | "hostPorts"> & {
  mounts: readonly Required<Mount>[];
};

/** Starts the proxy if one is needed, and gives a function that wraps a shell command in the policy. */
export async function seatbelt(
  policy: Policy,
  defer: Defer,
): Promise<{ wrap(command: string): string[]; proxyPort?: number }> {
  const { wrapCommandWithSandboxMacOS } = await loadSeatbelt();
  const { network, mounts } = policy;
  // macOS has one network for all, so `outbound` is `open` there.
  const isOpen = network === "open" || network === "outbound";
  const hosts = isOpen ? undefined : listOf(policy);
  let proxyPort: number | undefined;
  if (hosts) {
    const { createProxy } = await import("./proxy.ts");
    const proxy = createProxy(createGate(hosts, policy.approve), defer).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    proxyPort = (proxy.address() as AddressInfo).port;
  }
  const personal = [homedir(), "/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root"];
  const hidden = (policy.hide ?? []).map((path) => realPath(path, "path to hide"));
  const fixed = mounts
    .filter(({ from, write }) => !write && mounts.some((other) => other.write && isWithin(from, other.from)))
    .map(({ from }) => from);
  const wrap = (command: string): string[] => {
    const wrapped = wrapCommandWithSandboxMacOS({
      command,
      binShell: "sh",
      needsNetworkRestriction: !isOpen,
      httpProxyPort: proxyPort,
      readConfig: { denyOnly: [...personal, ...hidden], allowWithinDeny: mounts.map((mount) => mount.from) },
      writeConfig: {
        allowOnly: ["/dev/null", ...mounts.filter((mount) => mount.write).map((mount) => mount.from)],
        denyWithinAllow: [...hidden, ...fixed],
      },
    });
    return ["/bin/sh", "-c", `exec ${wrapped}`];
  };
  return { wrap, proxyPort };
}

export async function startOnMac(options: SandboxOptions, defer: Defer, loan?: Loan): Promise<Backend> {
  const moved = options.workdir !== undefined || options.mounts?.some((mount) => mount.to !== undefined);
  if (moved || options.overlay || Object.values(options.caps ?? {}).some(Boolean)) {
    throw new LacunaError(
      "unsupported",
      "On macOS, sandbox() has no overlay, caps, workdir or mount targets. Use docker().",
    );
  }
  const home = scratchFolder(defer);
  const workspace = resolveWorkspace(options)?.from ?? scratchFolder(defer);
  const tools = toolchains([workspace]);
  const mounts = resolveMounts([
    ...[home, workspace].map((from) => ({ from, write: true })),
    ...tools.paths.map((from) => ({ from })),
    ...(loan?.readable ?? []).map((from) => ({ from })),
    ...(loan?.mounts ?? []),
    ...(options.mounts ?? []),
  ]);
  // Nothing can be laid over a folder here, so settings are copied to the new home, and caches start empty there.
  for (const { from, to } of loan?.copies ?? []) {
    if (isWithin(to, homedir()) && !isWithin(to, workspace) && !to.endsWith("pnpm/rc"))
      cpSync(from, join(home, relative(homedir(), to)));
  }
  const lent = Object.entries(loan?.env ?? {}).filter(
    ([name]) => !/HOME$|CACHE|STORE|GOPATH|CONFIG$|_FOLDER$/i.test(name),
  );
  const { wrap, proxyPort } = await seatbelt({ ...options, mounts }, defer);
  const proxy = proxyPort === undefined ? {} : proxyVariables(proxyPort, "");
  return {
    workspace,
    env: {
      HOME: home,
      TMPDIR: home,
      LANG: "en_US.UTF-8",
      ...Object.fromEntries(lent),
      ...tools.env,
      ...proxy,
      ...options.env,
    },
    bash: "/bin/bash",
    launch: await startSupervisor(wrap(`exec ${supervisorCommand().map(quote).join(" ")}`), defer),
  };
}
