import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { bind, bindIfPresent, findBubblewrap, isolation, stack } from "./bubblewrap.ts";
import { nodeStartupMb, noForkFilter, prlimit } from "./caps.ts";
import type { ApproveHost, Mount, Network } from "./environment.ts";
import { callSource, type Defer, isWithin, quote, realPath, scratchFolder, undoStack } from "./host.ts";
import { seatbelt } from "./macos.ts";
import { resolveMounts } from "./mounts.ts";
import { openRoute, proxySocket } from "./network.ts";
import { networkFiles, nodeLibraries, toolchains } from "./visible.ts";

export interface ConfinedNodeOptions {
  /** The one file to run, or a short script. Name in `read` whatever it imports. No package.json is visible, so end it in .mjs or .cjs. */
  script: string | { source: string };
  /** Its working directory, which is empty but for the named paths. Default: `/`. */
  cwd?: string;
  /** Symbolic links of the host's to make again. What they lead to must be named in `read`. */
  links?: readonly string[];
  /** From descriptor 0 up, as for `child_process.spawn`. */
  stdio: readonly ("pipe" | "ignore" | number)[];
  /** Host files and folders that the child may read, at the same paths. */
  read?: readonly string[];
  /** Host files and folders that it may also change. */
  write?: readonly string[];
  /** Default: `off`. With a list, the global `fetch` goes through the proxy. */
  network?: Network;
  approve?: ApproveHost;
  /** Memory on top of what Node needs to start. Default: 512. */
  memoryMb?: number;
  /** Processor time over the child's whole life. Default: no cap. */
  cpuSeconds?: number;
}

/**
 * Starts one Node process that sees only Node, its script and the named paths, has no variable but PWD and can start no other
 * process. It dies with the host or with `kill("SIGKILL")`. Death by signal n shows as the exit code 128 + n.
 */
export async function spawnConfinedNode(options: ConfinedNodeOptions): Promise<ChildProcess> {
  const { memoryMb = 512 } = options;
  const files = typeof options.script === "string" ? [realPath(options.script, "script")] : [];
  const plan: Plan = {
    node: [process.execPath, `--max-old-space-size=${memoryMb}`],
    script: typeof options.script === "string" ? files : ["-e", options.script.source],
    memoryMb,
    mounts: resolveMounts([
      ...[...files, ...(options.read ?? [])].map((from) => ({ from })),
      ...(options.write ?? []).map((from) => ({ from, write: true })),
    ]),
  };
  const undo = undoStack();
  try {
    const child = await (process.platform === "darwin" ? onMac : onLinux)(plan, options, undo.defer);
    await once(child, "spawn");
    return child.once("exit", undo.run);
  } catch (error) {
    await undo.run();
    throw error;
  }
}

interface Plan {
  node: string[];
  script: string[];
  memoryMb: number;
  mounts: Required<Mount>[];
}

async function onLinux(plan: Plan, options: ConfinedNodeOptions, defer: Defer): Promise<ChildProcess> {
  const bubblewrap = await findBubblewrap();
  const filter = noForkFilter();
  const route = await openRoute(options, defer);
  const routed = route ? fetchThrough({ socketPath: proxySocket }, defer) : { mounts: [], flags: [] };
  // Debian's own build of Node keeps some built-in modules in /usr/share/nodejs.
  const builtIns = process.config.variables.node_shared_zlib ? ["/usr/share/nodejs"] : [];
  const needed = [process.execPath, ...nodeLibraries(), ...builtIns, "/etc/localtime"];
  const mounts = [...plan.mounts, ...routed.mounts, ...(route ? [route.mount] : [])];
  const { cwd = "/" } = options;
  const links = options.links?.filter((link) => !mounts.some(({ to }) => isWithin(link, to))) ?? [];
  const stdio = Array.from({ length: Math.max(3, options.stdio.length) }, (_, fd) => options.stdio[fd] ?? "ignore");
  const [program = "", ...args] = [
    ...prlimit({ memoryMb: plan.memoryMb + nodeStartupMb(), cpuSeconds: options.cpuSeconds }),
    ...[bubblewrap.program, ...isolation(options.network), "--seccomp", String(stdio.length)],
    ...stack([
      ...[...needed, ...(options.network === "open" ? networkFiles : [])].map(bindIfPresent),
      { to: cwd, args: ["--dir", cwd] },
      ...links.map((to) => ({ to, args: ["--symlink", realPath(to, "link"), to] })),
      ...mounts.map(bind),
    ]),
    // The loader needs /proc to find libraries that lie beside Node.
    ...["--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir", cwd],
    ...["--", ...plan.node, ...routed.flags, ...plan.script],
  ];
  const child = spawn(program, args, { env: {}, stdio: [...stdio, "pipe"], detached: true });
  const filterPipe = child.stdio?.[stdio.length] as Writable | undefined;
  filterPipe?.on("error", () => {}).end(filter, () => filterPipe.destroy());
  return child;
}

async function onMac(plan: Plan, options: ConfinedNodeOptions, defer: Defer): Promise<ChildProcess> {
  const mounts = [...plan.mounts, ...resolveMounts(toolchains([]).paths.map((from) => ({ from })))];
  const { wrap, proxyPort } = await seatbelt({ network: options.network, approve: options.approve, mounts }, defer);
  const routed = proxyPort ? fetchThrough({ host: "127.0.0.1", port: proxyPort }, defer) : { mounts: [], flags: [] };
  mounts.push(...routed.mounts);
  const limits = `ulimit -t ${options.cpuSeconds ?? "unlimited"}; ulimit -u 1`;
  const node = [...plan.node, ...routed.flags, ...plan.script].map(quote).join(" ");
  const [program = "", ...args] = wrap(`${limits}; exec /usr/bin/env -i ${node}`);
  return spawn(program, args, { env: {}, cwd: "/", stdio: [...options.stdio], detached: true });
}

type ProxyAddress = { socketPath: string } | { host: string; port: number };

function fetchThrough(proxy: ProxyAddress, defer: Defer): { mounts: Required<Mount>[]; flags: string[] } {
  const undici = createRequire(import.meta.url).resolve("undici");
  const preload = join(scratchFolder(defer), "fetch.cjs");
  writeFileSync(preload, callSource(routeFetch, { undici, proxy }));
  return { mounts: resolveMounts([{ from: preload }, { from: dirname(undici) }]), flags: ["--require", preload] };
}

/**
 * Sent as source, so it may use nothing from outside its own body. It loads nothing until the first `fetch`.
 * undici's ProxyAgent is not used, because it drops the text in which the proxy says why it refused a host.
 */
function routeFetch(load: NodeJS.Require, { undici, proxy }: { undici: string; proxy: ProxyAddress }): void {
  const direct = globalThis.fetch;
  let dispatcher: unknown;
  const createDispatcher = (): unknown => {
    const { Agent, buildConnector }: typeof import("undici") = load(undici);
    const { request }: typeof import("node:http") = load("node:http");
    const secure = buildConnector({});
    return new Agent({
      headersTimeout: 0,
      bodyTimeout: 0,
      connect(target, done): void {
        const https = target.protocol === "https:";
        const host = target.hostname.includes(":") ? `[${target.hostname}]` : target.hostname;
        const path = `${host}:${target.port || (https ? 443 : 80)}`;
        const tunnel = request({ ...proxy, method: "CONNECT", path }).on("error", (error) => done(error, null));
        tunnel.end().on("connect", (reply, socket, reason) => {
          if (reply.statusCode !== 200) {
            socket.destroy();
            done(new Error(reason.toString().trim() || `The proxy refused ${path}.`), null);
          } else if (https) secure({ ...target, httpSocket: socket }, done);
          else done(null, socket);
        });
      },
    });
  };
  globalThis.fetch = (input, init) => {
    dispatcher ??= createDispatcher();
    return direct(input, { ...init, dispatcher } as RequestInit);
  };
}
