import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { JsonSchema, Message, Tool } from "../values/message.ts";
import { convert, type Sdk, type Style, wellFormed } from "./convert.ts";
import type { ModelRequest } from "./model.ts";
import { mergeOptions, type Quirks, type SchemaMode } from "./quirks.ts";
import { narrow } from "./schema.ts";

/** What is changed in a request after the server has refused it. */
export interface Concessions {
  mode: SchemaMode | undefined;
  dropReasoning: boolean;
}

/** Turns requests into AI SDK calls for one model. Each message, tool and schema is converted once. */
export class Requests {
  readonly #quirks: Quirks;
  readonly #version: Style["version"];
  readonly #message = once((message: Message) => convert(message, { version: this.#version, ...this.#quirks }));
  readonly #narrowed = once((schema: JsonSchema) => ({
    schema: narrow(wellFormed(schema), this.#quirks.optional ?? "omitted"),
  }));
  readonly #whole = once<JsonSchema, JsonSchema>(wellFormed);
  readonly #tool = once((tool: Tool): LanguageModelV3FunctionTool => {
    const narrowed = this.#quirks.tools && this.#narrowed(tool.parameters).schema;
    return {
      type: "function",
      name: tool.name,
      description: tool.description.toWellFormed(),
      inputSchema: narrowed ?? this.#whole(tool.parameters),
      ...(this.#quirks.tools === "strict" && { strict: narrowed !== undefined }),
    };
  });

  constructor(quirks: Quirks, version: Style["version"]) {
    this.#quirks = quirks;
    this.#version = version;
  }

  /** The ways in which this schema can be sent, best first. */
  modes(schema: JsonSchema): SchemaMode[] {
    return this.#quirks.modes.filter((mode) => mode !== "strict" || this.#narrowed(schema).schema);
  }

  build(request: ModelRequest, { mode, dropReasoning }: Concessions): LanguageModelV3CallOptions {
    const { schema, tools, settings } = request;
    const { reasoning, temperature, maxOutputTokens } = settings;
    // From specification v4 on, each provider maps the effort itself.
    const native = this.#version === "v4";
    const effort = reasoning && !native ? this.#quirks.reasoning?.(reasoning) : undefined;
    const prompt = this.#prompt(request, mode);
    const format =
      schema && mode !== "prompt" && (mode === "strict" ? this.#narrowed(schema).schema : this.#whole(schema));
    return {
      prompt: dropReasoning ? prompt.map(withoutReasoning) : prompt,
      temperature,
      maxOutputTokens,
      providerOptions: mergeOptions(this.#quirks.options?.(request, mode), effort, settings.providerOptions),
      ...(native && reasoning && { reasoning }),
      ...(tools && tools.length > 0 && { tools: tools.map(this.#tool) }),
      ...(format && { responseFormat: { type: "json", schema: format } }),
    };
  }

  #prompt(request: ModelRequest, mode: SchemaMode | undefined): Sdk[] {
    let system = request.system.toWellFormed();
    if (mode === "prompt" && request.schema) {
      const schema = JSON.stringify(this.#whole(request.schema));
      system += `\n\nReply with one JSON object and nothing else. It must fit this JSON Schema:\n${schema}`;
    }
    const prompt: Sdk[] = system.trim() ? [{ role: "system", content: system }] : [];
    for (const message of request.messages) {
      const next = this.#message(message);
      const last = prompt.at(-1);
      // Gemini wants the results of one reply's calls in one message.
      if (next.role === "tool" && last?.role === "tool") {
        prompt[prompt.length - 1] = { role: "tool", content: [...last.content, ...next.content] };
      } else prompt.push(next);
    }
    const { mark } = this.#quirks;
    if (!mark) return prompt;
    for (const at of cachePoints(prompt, Boolean(request.tools?.length))) {
      const message = prompt[at];
      if (message) prompt[at] = mark(message, request.settings);
    }
    return prompt;
  }
}

/**
 * Three of Anthropic's four markers: after the system prompt, which calls share; at the end, for the next turn; and
 * where the last request ended, since a marker looks only 20 blocks back and a turn can add more.
 */
function cachePoints(prompt: Sdk[], hasTools: boolean): Set<number> {
  const reply = prompt.findLastIndex(({ role }) => role === "assistant");
  const points = new Set(prompt[0]?.role === "system" ? [0] : []);
  // Writing to the cache costs a quarter more, which a question that is asked once never earns back.
  if (hasTools || reply >= 0) points.add(reply - 1).add(prompt.length - 1);
  return points;
}

function withoutReasoning(message: Sdk): Sdk {
  if (message.role !== "assistant") return message;
  return { ...message, content: message.content.filter((part) => part.type !== "reasoning") };
}

function once<K extends object, V extends object>(work: (key: K) => V): (key: K) => V {
  const done = new WeakMap<K, V>();
  return (key) => {
    let value = done.get(key);
    if (!value) {
      value = work(key);
      done.set(key, value);
    }
    return value;
  };
}
