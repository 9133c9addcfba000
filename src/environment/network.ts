// A confined environment has a loopback of its own and nothing else. Its one way out is the proxy's Unix socket.
import { once } from "node:events";
import { join } from "node:path";
import { createGate, isLoopback } from "./allow-list.ts";
import type { ConfinedOptions, Mount } from "./environment.ts";
import { callSource, type Defer, scratchFolder } from "./host.ts";
import { rulesOf } from "./rule.ts";

export const proxySocket = "/.lacuna/net/proxy.sock";
const proxyPort = 31280;

type Policy = Pick<ConfinedOptions, "network" | "approve">;

export interface Route {
  /** The folder that holds the proxy's socket. */
  mount: Required<Mount>;
  /** Source for a Node process inside, which serves the proxy and the listed loopback ports over TCP. */
  relay: string;
  env: Record<string, string>;
}

/** Starts the proxy, if the policy needs one. */
export async function openRoute({ network, approve }: Policy, defer: Defer): Promise<Route | undefined> {
  if (typeof network !== "object") return undefined;
  const { createProxy } = await import("./proxy.ts");
  const folder = scratchFolder(defer);
  await once(createProxy(createGate(network, approve), defer).listen(join(folder, "proxy.sock")), "listening");
  const loopback = rulesOf(network).filter((rule) => isLoopback(rule.host));
  const forwards = loopback.flatMap(({ host, port }) => (port ? [{ host, port }] : []));
  // Loopback stays the environment's own, unless all of the host's ports were allowed.
  const direct = forwards.length === loopback.length ? "localhost,127.0.0.1,::1" : "";
  return {
    mount: { from: folder, to: "/.lacuna/net", write: false },
    relay: callSource(relayMain, { proxySocket, proxyPort, forwards }),
    env: proxyVariables(proxyPort, direct),
  };
}

export function proxyVariables(port: number, direct: string): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const lower = { http_proxy: url, https_proxy: url, no_proxy: direct };
  return { ...lower, HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct, NODE_USE_ENV_PROXY: "1" };
}

interface RelayPlan {
  proxySocket: string;
  proxyPort: number;
  forwards: { host: string; port: number }[];
}

/** Sent as source, so it may use nothing from outside its own body. */
function relayMain(load: NodeJS.Require, plan: RelayPlan): void {
  const net: typeof import("node:net") = load("node:net");
  const serve = (host: string, port: number, target?: string): void => {
    const server = net.createServer({ allowHalfOpen: true }, (client) => {
      const proxy = net.connect({ path: plan.proxySocket, allowHalfOpen: true });
      const join = (): void => void client.pipe(proxy).pipe(client);
      client.on("error", () => proxy.destroy());
      proxy.on("error", () => client.destroy());
      if (!target) return void join();
      proxy.write(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n`);
      proxy.once("data", (reply: Buffer) => {
        if (!reply.toString("latin1").startsWith("HTTP/1.1 200")) return void client.resetAndDestroy();
        client.write(reply.subarray(reply.indexOf("\r\n\r\n") + 4));
        join();
      });
    });
    // Two entries can name one port, as localhost and 127.0.0.1 do; the first serves both.
    server.on("error", () => {}).listen(port, host);
  };
  serve("127.0.0.1", plan.proxyPort);
  for (const { host, port } of plan.forwards) {
    serve(host === "localhost" ? "127.0.0.1" : host, port, `${host === "::1" ? "[::1]" : host}:${port}`);
  }
}
