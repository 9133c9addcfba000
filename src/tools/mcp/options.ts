import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { Environment } from "../../environment/environment.ts";
import { readTextFile } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { checkOptions, optionsOf, positive, recordOf, text, texts } from "../../values/options.ts";
import { environmentOption } from "../site.ts";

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

function isPlainAddress(address: unknown): boolean {
  const url = URL.parse(String(address));
  return !!url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const common = { tools: texts, confirm: z.union([texts, z.boolean()]), seconds: positive };
const program = {
  command: text,
  args: z.array(z.string()),
  env: recordOf(z.string(), z.string()),
  cwd: z.string(),
  environment: environmentOption,
};
const remote = {
  url: z.custom<string | URL>(isPlainAddress, "an https:// or http:// address, with any credentials in headers"),
  headers: recordOf(z.string(), z.string().regex(/^[\t\x20-\xff]*$/, "one line of ASCII")),
  type: z.enum(["http", "sse"]),
};
const fromFile = {
  config: text,
  server: z.string(),
  variables: recordOf(z.string(), z.string().optional()),
  environment: environmentOption,
};
const anyOptions = optionsOf<Common & Program & Remote & Config>({ ...program, ...remote, ...fromFile, ...common });
const programOptions = optionsOf<Common & Program>({ ...program, ...common }, ["command"]);
const remoteOptions = optionsOf<Common & Remote>({ ...remote, ...common }, ["url"]);
const configOptions = optionsOf<Common & Config>({ ...fromFile, ...common }, ["config"]);

/** Other programs share the file, so members that Lacuna does not know are ignored. */
const entries = z.record(z.string(), z.unknown()).optional();
const configFile = z.object({ mcpServers: entries, servers: entries });

export function serversOf(options: McpOptions): Server[] {
  // First against every form, so that a misspelt `command` is named as such.
  if (typeof options === "object") checkOptions(anyOptions, options, "mcp");
  if (["command", "url", "config"].filter((key) => key in Object(options)).length !== 1) {
    throw invalid('mcp takes one of { command, args }, { url } and { config: ".mcp.json" }.');
  }
  return "config" in options ? fromConfig(checkOptions(configOptions, options, "mcp")) : [checked(options, "mcp")];
}

function checked(server: Program | Remote, where: string): Server {
  checkOptions<Program | Remote>("url" in server ? remoteOptions : programOptions, server, where);
  return { ...server, label: "url" in server ? new URL(server.url).origin : server.command, prefix: "" };
}

/** Read at once, so that nothing an agent later writes to the file is run. */
function fromConfig({ config, server: wanted, variables = {}, environment }: Config): Server[] {
  let parsed: unknown;
  try {
    parsed = JSON.parse(readTextFile(config));
  } catch (error) {
    if (error instanceof LacunaError) throw error;
    // The parser's own message quotes the file, which may hold keys.
    const place = /position \d+/.exec(messageOf(error))?.[0];
    const why = error instanceof SyntaxError ? `it is not JSON${place ? `, at ${place}` : ""}` : messageOf(error);
    throw invalid(`Could not read ${config}: ${why}.`);
  }
  const file = checkOptions(configFile, parsed, config);
  const servers = file.mcpServers ?? file.servers;
  if (!servers) throw invalid(`${config} must look like {"mcpServers": {"name": {"command": "…"}}}.`);
  if (wanted !== undefined && !Object.hasOwn(servers, wanted)) {
    throw invalid(`${config} has no server "${wanted}". It has: ${Object.keys(servers).join(", ") || "none"}.`);
  }
  const chosen = Object.entries(servers).filter(([name, entry]) =>
    wanted === undefined ? Object(entry).disabled !== true : name === wanted,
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
