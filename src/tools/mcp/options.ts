import { dirname, resolve } from "node:path";
import { z } from "zod";
import type { Environment } from "../../environment/environment.ts";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions, optionsOf, positive, recordOf, text, texts } from "../../values/options.ts";
import { environmentOption } from "../site.ts";
import { entriesIn, isUnused, optionsOfEntry } from "./config.ts";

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

interface OAuth {
  /** A client that was registered by hand. Default: one is registered at the sign-in. */
  clientId?: string;
  clientSecret?: string;
  /** For a client whose redirect address is fixed, as `http://localhost:PORT/callback`. Default: any free port. */
  callbackPort?: number;
  /** Default: those that the server asks for. */
  scopes?: readonly string[];
}

export interface Remote {
  url: string | URL;
  headers?: Strings;
  /** `sse` is the transport that Streamable HTTP replaced. Default: `http`. */
  type?: "http" | "sse";
  /** For `signIn`, where the server needs more than its address. */
  oauth?: OAuth;
}

interface Config {
  /** A file in the format of `.mcp.json`. Naming it lets it run commands, so name only one that you trust. */
  config: string;
  /** Default: all its servers, with each one's name before its tools. */
  server?: string;
  /** What `${NAME}` in the file may stand for. Default: only some folders, so that no key follows the file to its servers. */
  variables?: Readonly<Record<string, string | undefined>>;
  /** Runs its commands there. Default: on the host, in the file's folder. */
  environment?: Environment | undefined;
}

export type McpOptions = Common & (Program | Remote | Config);

/** One server. `label` names it in errors, and holds no key. `prefix` goes before its tools. */
export type Server = (Program | Remote) & {
  label: string;
  prefix: string;
  /** The values of a file's `variables`, which may be keys wherever the file puts them. */
  lent?: readonly string[];
};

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
  oauth: optionsOf<OAuth>({
    clientId: text,
    clientSecret: text,
    callbackPort: z.int().min(1).max(65535),
    scopes: texts,
  }),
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

/** `faults` says, by the prefix of its tools, why a file's server cannot be used. */
export function serversOf(options: McpOptions): { servers: Server[]; faults: Map<string, string> } {
  // First against every form, so that a misspelt `command` is named as such.
  if (typeof options === "object") checkOptions(anyOptions, options, "mcp");
  if (["command", "url", "config"].filter((key) => key in Object(options)).length !== 1) {
    throw invalid('mcp takes one of { command, args }, { url } and { config: ".mcp.json" }.');
  }
  if ("config" in options) return fromConfig(checkOptions(configOptions, options, "mcp"));
  return { servers: [checked(options, "mcp")], faults: new Map() };
}

function checked(server: Program | Remote, where: string): Server {
  checkOptions<Program | Remote>("url" in server ? remoteOptions : programOptions, server, where);
  return { ...server, label: "url" in server ? new URL(server.url).origin : server.command, prefix: "" };
}

/** Read at once, so that nothing an agent later writes to the file is run. */
function fromConfig({ config, server: wanted, variables = {}, environment }: Config): ReturnType<typeof serversOf> {
  const entries = entriesIn(config);
  if (wanted !== undefined && !entries.has(wanted)) {
    throw invalid(`${config} has no server "${wanted}". It has: ${[...entries.keys()].join(", ") || "none"}.`);
  }
  const lent = Object.values(variables).flatMap((value) => value ?? []);
  const servers: Server[] = [];
  const faults = new Map<string, string>();
  for (const [name, entry] of entries) {
    if (wanted === undefined ? isUnused(entry) : name !== wanted) continue;
    const [where, prefix] = [`The server "${name}" in ${config}`, wanted === undefined ? `${name}_` : ""];
    try {
      const given = optionsOfEntry(entry, config, variables, where);
      const cwd = environment ? given.cwd : resolve(dirname(config), String(given.cwd ?? "."));
      const server = "url" in given ? given : { ...given, environment, cwd };
      servers.push({ ...checked(server as unknown as Program | Remote, where), label: name, prefix, lent });
    } catch (error) {
      if (!(error instanceof LacunaError)) throw error;
      faults.set(prefix, error.message);
    }
  }
  if (servers.length === 0 && faults.size > 0) throw invalid([...faults.values()].join("\n"));
  return { servers, faults };
}
