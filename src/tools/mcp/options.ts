import { dirname, resolve } from "node:path";
import type { Environment } from "../../environment/environment.ts";
import { checkKeys } from "../../environment/options.ts";
import { readTextFile } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";

type Strings = Readonly<Record<string, string>>;

interface Common {
  /** Only these tools are offered. Default: all. */
  tools?: readonly string[];
  /** These tools, or all, wait for the agent's `approve`, as `@confirm` methods do. */
  confirm?: readonly string[] | boolean;
  /** How long the server may be silent. Each report of progress starts the wait anew. Default: 300. */
  seconds?: number;
}

interface Program {
  command: string;
  args?: readonly string[];
  /** The server's variables. Of the host's it gets only a few harmless ones, such as `PATH` and `HOME`. */
  env?: Strings;
  cwd?: string;
  /** Runs the server there, with that environment's variables. Default: on the host. */
  environment?: Environment | undefined;
}

interface Remote {
  url: string | URL;
  headers?: Strings;
  /** `sse` is the transport that Streamable HTTP replaced. Default: `http`. */
  type?: "http" | "sse";
}

interface Config {
  /** A file in the format of `.mcp.json`. Naming it lets it run commands, so name only one that you trust. */
  config: string;
  /** Default: all its servers, with each one's name before its tools. */
  server?: string;
  /** What `${NAME}` in the file may stand for. Default: nothing, so that no key follows the file to its servers. */
  variables?: Readonly<Record<string, string | undefined>>;
  /** Runs its commands there. Default: on the host, in the file's folder. */
  environment?: Environment | undefined;
}

export type McpOptions = Common & (Program | Remote | Config);

/** One server. `label` names it in errors, and holds no key. `prefix` goes before its tools. */
export type Server = (Program | Remote) & { label: string; prefix: string };

const invalid = (message: string): LacunaError => new LacunaError("invalid", message);
const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const isList = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");

export function serversOf(options: McpOptions): Server[] {
  if (!isRecord(options) || ["command", "url", "config"].filter((key) => key in options).length !== 1) {
    throw invalid('mcp takes one of { command, args }, { url } and { config: ".mcp.json" }.');
  }
  const { tools = [], confirm = false, seconds = 1 } = options;
  if (!isList(tools) || !(typeof confirm === "boolean" || isList(confirm)) || !(seconds > 0)) {
    throw invalid("In mcp, tools is a list of names, confirm is such a list or true, and seconds is above 0.");
  }
  const own =
    "config" in options
      ? ["config", "server", "variables", "environment"]
      : "url" in options
        ? ["url", "headers", "type"]
        : ["command", "args", "env", "cwd", "environment"];
  checkKeys("mcp", options, [...own, "tools", "confirm", "seconds"]);
  return "config" in options ? fromConfig(options as Config) : [checked(options, "mcp")];
}

function checked(server: Program | Remote, where: string): Server {
  const strings = ("url" in server ? server.headers : server.env) ?? {};
  if (!isRecord(strings)) throw invalid(`${where}: env and headers map names to strings.`);
  for (const [name, value] of Object.entries(strings)) {
    if (typeof value === "string" && !("url" in server && /[^\t\x20-\xff]/.test(value))) continue;
    throw invalid(`${where}: the value of ${name} must be a string, and in a header one line of ASCII.`);
  }
  if (!("url" in server)) {
    if (typeof server.command !== "string" || !server.command || !isList(server.args ?? [])) {
      throw invalid(`${where} needs a url, or a command that names a program, with args as a list of strings.`);
    }
    return { ...server, label: server.command, prefix: "" };
  }
  const url = URL.canParse(String(server.url)) ? new URL(server.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw invalid(`${where}: url must start with https:// or http://. Credentials go in headers.`);
  }
  if (!["http", "sse"].includes(server.type ?? "http")) throw invalid(`${where}: type must be "http" or "sse".`);
  return { ...server, label: url.origin, prefix: "" };
}

/** Read at once, so that nothing an agent later writes to the file is run. */
function fromConfig({ config, server: wanted, variables = {}, environment }: Config): Server[] {
  let parsed: { mcpServers?: unknown; servers?: unknown } | null;
  try {
    parsed = JSON.parse(readTextFile(config));
  } catch (error) {
    if (error instanceof LacunaError) throw error;
    // The parser's own message quotes the file, which may hold keys.
    const place = /position \d+/.exec(messageOf(error))?.[0];
    const why = error instanceof SyntaxError ? `it is not JSON${place ? `, at ${place}` : ""}` : messageOf(error);
    throw invalid(`Could not read ${config}: ${why}.`);
  }
  const servers = parsed?.mcpServers ?? parsed?.servers;
  if (!isRecord(servers)) throw invalid(`${config} must look like {"mcpServers": {"name": {"command": "…"}}}.`);
  if (wanted !== undefined && !Object.hasOwn(servers, wanted)) {
    throw invalid(`${config} has no server "${wanted}". It has: ${Object.keys(servers).join(", ") || "none"}.`);
  }
  const chosen = Object.entries(servers).filter(([name, entry]) =>
    wanted === undefined ? !(isRecord(entry) && entry.disabled === true) : name === wanted,
  );
  return chosen.map(([name, entry]) => {
    const where = `The server "${name}" in ${config}`;
    const expand = (text: string): string =>
      text.replace(/\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g, (_, variable: string, fallback?: string) => {
        const given = Object.hasOwn(variables, variable) ? variables[variable] : undefined;
        const value = fallback === undefined ? given : given || fallback;
        if (value !== undefined) return value;
        throw invalid(`${where} asks for the variable ${variable}. If it may have that, pass it in \`variables\`.`);
      });
    const { url, headers, type, command, args, env, cwd } =
      JSON.parse(JSON.stringify(entry), (_, value) => (typeof value === "string" ? expand(value) : value)) ?? {};
    const server =
      url === undefined
        ? { command, args, env, environment, cwd: environment ? cwd : resolve(dirname(config), String(cwd ?? ".")) }
        : { url, headers, type: /^streamable/.test(type) ? "http" : type };
    return { ...checked(server, where), label: name, prefix: wanted === undefined ? `${name}_` : "" };
  });
}
