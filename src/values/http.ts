// How the package's requests leave the process: through Node's `fetch`, and through the proxy that the environment names.
import type { Dispatcher } from "undici";
import { LacunaError, messageOf } from "./errors.ts";
import { mainGlobal } from "./main-realm.ts";

/** In milliseconds, where 0 is no limit. Node gives up on a silent server after five minutes. */
type Timeouts = Pick<Dispatcher.DispatchOptions, "headersTimeout" | "bodyTimeout">;

const thisMachine = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
/** One for each proxy, so that its connections are reused. */
const proxyAgents = new Map<string, Dispatcher>();

/**
 * `fetch` that honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. It calls the global `fetch`, so that a mock or a
 * tracer that has replaced it sees the request.
 */
export async function httpFetch(url: string | URL, init: RequestInit = {}, timeouts: Timeouts = {}): Promise<Response> {
  const own = globalDispatcher();
  // Any dispatcher but a plain Agent is a route that the program chose, such as its own proxy or a mock.
  const proxy = !own || own.constructor.name === "Agent" ? proxyFor(new URL(url)) : undefined;
  const agent = proxy && (await proxyAgent(proxy.url));
  const dispatcher = {
    dispatch: (options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler) =>
      (agent ?? globalDispatcher())?.dispatch({ ...options, ...timeouts }, handler),
    // `fetch` reads this, to give undici's MockAgent a body that it can match.
    isMockActive: own?.isMockActive,
  };
  return fetch(url, { ...init, dispatcher } as unknown as RequestInit).catch((error: unknown) => {
    if (!proxy || !(error instanceof TypeError)) throw error;
    // The proxy may be what failed. The message stays, since the AI SDK knows a network fault by it.
    throw new TypeError(error.message, { cause: new Error(`${reasonOf(error)} (${proxy.variable} is set)`) });
  });
}

/**
 * The dispatcher of Node's `fetch`, which exists from its first call on. The undici package's `getGlobalDispatcher` gives
 * only an opaque wrapper where Node has undici 8, whose interface has another number.
 */
function globalDispatcher(): (Dispatcher & { isMockActive?: boolean }) | undefined {
  const version = Number.parseInt(process.versions.undici ?? "", 10) >= 8 ? 2 : 1;
  return Reflect.get(mainGlobal, Symbol.for(`undici.globalDispatcher.${version}`));
}

async function proxyAgent(url: string): Promise<Dispatcher> {
  const { EnvHttpProxyAgent } = await import("undici");
  // Plain HTTP is not tunnelled, since many proxies allow CONNECT only to port 443.
  const agent = proxyAgents.get(url) ?? new EnvHttpProxyAgent({ httpProxy: url, httpsProxy: url, proxyTunnel: false });
  proxyAgents.set(url, agent);
  return agent;
}

/** The proxy that the environment names for this address. `NO_PROXY` is left to undici's EnvHttpProxyAgent. */
export function proxyFor(url: URL): { variable: string; url: string } | undefined {
  const variables = [...(url.protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []), "http_proxy", "HTTP_PROXY"];
  const variable = variables.find((name) => process.env[name]?.trim());
  if (!variable) return undefined;
  const value = process.env[variable]?.trim() ?? "";
  const proxy = URL.parse(value.includes("://") ? value : `http://${value}`);
  // A proxy on another machine cannot reach a server that listens only on this one, such as Ollama.
  if (thisMachine.test(url.hostname) && !thisMachine.test(proxy?.hostname ?? "")) return undefined;
  if (proxy && /^https?:$/.test(proxy.protocol)) return { variable, url: proxy.href };
  // The value is not quoted, since it may hold a password.
  throw new LacunaError("invalid", `${variable} must be an HTTP proxy's address, as in http://proxy.example:3128.`);
}

/** Why a request failed. `fetch` itself says only "fetch failed", and keeps the reason among the causes. */
export function reasonOf(error: unknown): string {
  return error instanceof Error && error.cause ? reasonOf(error.cause) : messageOf(error).replace(/\.$/, "");
}
