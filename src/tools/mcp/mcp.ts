import type { Tool } from "@modelcontextprotocol/client";
import { type Attachment, attach, type Declared, type Host } from "../../agent/extend.ts";
import { LacunaError } from "../../values/errors.ts";
import { clip } from "../../values/text.ts";
import { checkText, holders } from "../site.ts";
import { Connection } from "./connection.ts";
import { contentOf, resourceContent } from "./content.ts";
import { block, find, full, type Method, manual, signature } from "./describe.ts";
import { type McpOptions, serversOf } from "./options.ts";

/** `listed` is the tool's name in options and in `callTool`. */
type Offered = Method & { listed: string; connection: Connection };

/** An MCP server. Its tools are methods that take one object. A result with media is a list of strings and media. */
export class Mcp implements AsyncDisposable {
  readonly #options: McpOptions;
  readonly #connections: Connection[];
  readonly #hold = holders(() => this[Symbol.asyncDispose]());
  #methods = new Map<string, Offered>();
  #instructions = "";
  #isListed = false;

  constructor(options: McpOptions) {
    this.#connections = serversOf(options).map((server) => new Connection(server, options.seconds ?? 300));
    this.#options = options;
  }

  /** Declarations of the tools that best match some words. */
  async findTools(words: string): Promise<string> {
    checkText("words", words);
    if (!this.#isListed) await this.#list();
    return find(words, [...this.#methods.values()]);
  }

  async listResources(): Promise<{ uri: string; name: string }[]> {
    const lists = this.#connections.map((connection) =>
      connection.request("resources/list", async (client, options) => {
        const { resources } = await client.listResources(undefined, options);
        return resources.map(({ uri, name }) => ({ uri, name }));
      }),
    );
    return (await Promise.all(lists)).flat();
  }

  // biome-ignore lint/suspicious/noExplicitAny: text or media, as the reader knows and the type cannot.
  async readResource(uri: string): Promise<any> {
    checkText("uri", uri);
    let failure: unknown = new LacunaError("invalid", "No server here has resources.");
    for (const connection of this.#connections) {
      try {
        const result = await connection.request("resources/read", async (client, options) =>
          client.getServerCapabilities()?.resources ? client.readResource({ uri }, options) : undefined,
        );
        if (result) return resourceContent(result);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  /**
   * Calls a tool from your own code, by the server's name for it.
   * @hidden
   */
  async callTool<T = unknown>(name: string, args?: object): Promise<T> {
    if (!this.#isListed) await this.#list();
    const method = [...this.#methods.values()].find(({ listed }) => listed === name) ?? this.#methods.get(name);
    if (!method) throw unknownTool(name, [...this.#methods.values()]);
    // Through the property, which is where approval is enforced.
    return Reflect.apply(Reflect.get(this as object, method.name), this, [args]);
  }

  async #invoke(name: string, args: unknown = {}): Promise<unknown> {
    const method = this.#methods.get(name);
    if (!method) throw unknownTool(name, [...this.#methods.values()]);
    if (typeof args !== "object" || args === null || Array.isArray(args)) {
      throw new LacunaError("invalid", `This takes one object: ${clip(signature(method, "short"), 1000)}`);
    }
    const { tool, connection } = method;
    const result = await connection.request(tool.name, (client, options) =>
      client.callTool({ name: tool.name, arguments: { ...args } }, options),
    );
    const content = contentOf(result.content);
    if (result.isError) {
      const said = [content].flat().filter((part) => typeof part === "string");
      throw connection.failure("invalid", `says that ${tool.name} failed: ${said.join("\n")}`);
    }
    return tool.outputSchema || content === "" ? (result.structuredContent ?? content) : content;
  }

  async #list(): Promise<void> {
    const { tools: wanted, confirm } = this.#options;
    const answers = await Promise.all(
      this.#connections.map((connection) =>
        connection.request("tools/list", async (client, options) => {
          const { tools } = await client.listTools(undefined, options);
          const offer = (tool: Tool): Omit<Offered, "name"> => ({
            tool,
            connection,
            listed: connection.server.prefix + tool.name,
          });
          const callable = tools.filter(({ execution }) => execution?.taskSupport !== "required");
          return { offers: callable.map(offer), instructions: client.getInstructions() };
        }),
      ),
    );
    const offers = answers.flatMap((answer) => answer.offers);
    // A misspelt name in `confirm` would leave a tool unguarded.
    for (const name of [wanted ?? [], Array.isArray(confirm) ? confirm : []].flat()) {
      if (!offers.some(({ listed }) => listed === name)) throw unknownTool(name, offers);
    }
    const methods = new Map<string, Offered>();
    for (const offer of offers.filter(({ listed }) => wanted?.includes(listed) ?? true)) {
      let name = offer.listed.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");
      while (name in Mcp.prototype || name === "then" || name === "toJSON" || methods.has(name)) name += "_";
      methods.set(name, { ...offer, name });
      // One that exists may have been wrapped for approval.
      if (!Object.hasOwn(this, name)) Object.assign(this, { [name]: (args?: unknown) => this.#invoke(name, args) });
    }
    this.#methods = methods;
    this.#instructions = answers.flatMap(({ instructions }) => instructions || []).join("\n\n");
    this.#isListed = true;
  }

  async #declare(): Promise<Declared> {
    await this.#list();
    const { confirm = false } = this.#options;
    const methods = [...this.#methods.values()];
    return {
      // Quoted, since a method named `new` would declare a constructor.
      type: `{\n${methods.map((method) => signature({ ...method, name: `"${method.name}"` }, "check")).join("\n")}\n}`,
      members: methods.map(({ name, listed }) => ({
        name,
        kind: "method",
        readonly: true,
        async: true,
        confirm: typeof confirm === "boolean" ? confirm : confirm.includes(listed),
      })),
      doc: (member) => {
        const method = methods.find(({ name }) => name === member);
        return method ? full(method) : manual(this.#instructions, methods);
      },
    };
  }

  [attach]({ field }: Host): Attachment {
    let shown: string | undefined;
    return {
      declare: async () => {
        const declared = await this.#declare();
        shown = block(field, this.#instructions, [...this.#methods.values()]);
        return declared;
      },
      context: () => shown,
      dispose: this.#hold(),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#connections.map((connection) => connection.close()));
  }
}

function unknownTool(name: string, offers: { listed: string }[]): LacunaError {
  const names = clip(offers.map(({ listed }) => listed).join(", "), 2000);
  return new LacunaError("invalid", `The MCP server has no tool "${name}". Its tools: ${names || "none"}.`);
}

/**
 * An MCP server as an object for an agent's field. It connects at first use.
 * @example
 * tickets = mcp({ url: "https://tickets.example.com/mcp", headers: { authorization: `Bearer ${token}` } });
 */
export function mcp(options: McpOptions): Mcp {
  return new Mcp(options);
}
