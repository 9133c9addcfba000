// A network namespace whose packets slirp4netns sends on as the host's own, as a container engine does.
import { type ChildProcess, spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { Mount } from "./environment.ts";
import { type Defer, findProgram, hold, scratchFolder } from "./host.ts";

export interface Translation {
  /** A command prefix that joins the namespace. */
  enter: string[];
  /** The resolver's settings, since the host's may name a server on its loopback. */
  mount: Required<Mount>;
}

/** Undefined where slirp4netns is missing or may not open /dev/net/tun, as in most containers. */
export async function startTranslation(defer: Defer): Promise<Translation | undefined> {
  const [slirp, unshare, nsenter] = ["slirp4netns", "unshare", "nsenter"].map(findProgram);
  if (!slirp || !unshare || !nsenter) return undefined;
  // As in Docker, any user may listen on a low port. Both programs end when their input closes, however the host ends.
  const script = "echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start; echo; read -r line";
  const holder = await started([unshare, "--map-root-user", "--net", "/bin/sh", "-c", script], 1, defer);
  if (!holder) return undefined;
  const flags = ["--configure", "--mtu=65520", "--disable-host-loopback", "--exit-fd=0", "--ready-fd=3"];
  if (!(await started([slirp, ...flags, String(holder.pid), "tap0"], 3, defer))) return undefined;
  const from = join(scratchFolder(defer), "resolv.conf");
  writeFileSync(from, "nameserver 10.0.2.3\n");
  return {
    enter: [nsenter, "--preserve-credentials", "--user", "--net", `--target=${holder.pid}`, "--"],
    mount: { from, to: "/etc/resolv.conf", write: false },
  };
}

/** Resolves once the program writes to the descriptor `ready`, or to undefined if it ends first. */
async function started(
  [program = "", ...args]: string[],
  ready: 1 | 3,
  defer: Defer,
): Promise<ChildProcess | undefined> {
  const stdio = [0, 1, 2, 3].map((fd) => (fd === 0 || fd === ready ? "pipe" : "ignore"));
  const child = spawn(program, args, { env: {}, cwd: "/", stdio, detached: true }).on("error", () => {});
  defer(() => child.stdin?.destroy());
  const isReady = await new Promise<boolean>((resolve) => {
    (child.stdio[ready] as Readable).on("data", () => resolve(true));
    child.on("close", () => resolve(false));
  });
  if (!isReady) return undefined;
  hold(child, false);
  return child;
}
