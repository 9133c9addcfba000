// Anthropic's Messages API.
import { checkPairs, found, halves, must, onlyKeys, type Prefix, say, walk } from "./rules.ts";
import type { Conversation, Wire } from "./types.ts";

const errorTypes: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

function readBlock(role: "user" | "assistant", block: any, seen: Conversation, prefix: Prefix): void {
  if (block.type === "text") {
    must(block.text.trim(), "messages: text content blocks must contain non-whitespace text");
    say(seen.messages, role, block.text);
  } else if (block.type === "thinking" || block.type === "redacted_thinking") {
    must(!block.cache_control, "cache_control cannot be set on a thinking block");
    must(
      (block.signature ?? block.data) === prefix.sign(block.thinking ?? ""),
      "Invalid `signature` in `thinking` block",
    );
    seen.signed++;
  } else if (block.type === "tool_use") {
    must(/^[\w-]+$/.test(block.id), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'");
    must(block.input?.constructor === Object, "tool_use.input: Input should be a valid dictionary");
    say(seen.messages, role, `${block.name}(${JSON.stringify(block.input)})`, block.id);
  } else if (block.type === "server_tool_use") {
    must(seen.searches && /^srvtoolu_\w+$/.test(block.id), "server_tool_use: it names no tool of this request");
    say(seen.messages, role, `${block.name}(${JSON.stringify(block.input)})`);
  } else if (block.type === "web_search_tool_result") {
    must(block.content[0].encrypted_content === "sealed", "Invalid `encrypted_content` in `search_result` block");
  } else if (block.type === "tool_result") {
    must(block.content || !block.is_error, "tool_result: content cannot be empty if `is_error` is true");
    seen.messages.push({ role: "tool", text: block.content, ids: [block.tool_use_id] });
  } else {
    const type = block.source?.media_type;
    must(/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(type), `media_type: ${type} is not supported`);
    must(typeof block.source.data === "string", "source.data: Input should be a valid string");
    say(seen.messages, role, `[${type}]`);
  }
  prefix.add(role, block);
}

function checkFormat(schema: any): void {
  walk(schema, (node) => {
    must(node.type || node.anyOf || node.$ref || node.enum, "output_config.format.schema: a type is required");
    const allowed = "type description title properties required additionalProperties items anyOf allOf enum const";
    onlyKeys(node, `${allowed} format default $ref $defs definitions $schema`, "output_config.format.schema");
    must(
      node.type !== "object" || node.additionalProperties === false,
      "output_config.format.schema: objects must be closed",
    );
  });
}

/** Without native structured output, the package asks for the answer as a call of a tool named `json`. */
const jsonTool = (body: any): any => body.tools?.find((tool: any) => tool.name === "json");

export const anthropic: Wire = {
  path: /^\/v1\/messages(\?beta=true)?$/,
  keyOf: (headers) => headers["x-api-key"],
  read(body, prefix) {
    const { tools = [], system = [], thinking, output_config: output } = body;
    must(
      body.max_tokens > (thinking?.budget_tokens ?? 0),
      "`max_tokens` must be greater than `thinking.budget_tokens`",
    );
    const forced = /^(any|tool)$/.test(body.tool_choice?.type);
    must(!(forced && thinking?.type === "enabled"), "Thinking may not be enabled when tool_choice forces tool use.");
    if (output?.format) checkFormat(output.format.schema);
    prefix.needsMarkers = true;
    for (const block of [...tools, ...system]) prefix.add("system", block);
    must(
      system.every((block: any) => block.text.trim()),
      "system: text content blocks must be non-empty",
    );
    const seen: Conversation = {
      system: system.map((block: any) => block.text).join("\n"),
      messages: [],
      searches: tools.some((tool: any) => tool.type === "web_search_20250305" && tool.name === "web_search"),
      tools: tools.map((tool: any) => tool.name).filter((name: string) => name !== "json"),
      schema: output?.format?.schema ?? jsonTool(body)?.input_schema,
      signed: 0,
    };
    for (const { role, content } of body.messages) {
      must(content.length > 0, "messages: all messages must have non-empty content");
      must(!content.at(-1).type.endsWith("thinking"), "The final block in an assistant message cannot be `thinking`.");
      for (const block of content) readBlock(role, block, seen, prefix);
      for (const { id } of content.filter((block: any) => block.type === "server_tool_use")) {
        const answered = content.some((block: any) => block.tool_use_id === id);
        must(answered, `web_search tool use with id ${id} was found without a corresponding result block`);
      }
    }
    prefix.checkMarkers();
    // A turn that the API paused is carried on by sending it back as it is.
    const isPaused = body.messages.at(-1).content.at(-1).type === "web_search_tool_result";
    checkPairs(isPaused ? seen.messages.slice(0, -1) : seen.messages);
    return seen;
  },
  write({ reasoning, text, calls, finish, reason, search, tokens }, prefix, body) {
    const blocks: [start: object, deltas: object[]][] = [];
    if (reasoning !== undefined) {
      const signature = prefix.sign(reasoning);
      const deltas = halves(reasoning).map((thinking) => ({ type: "thinking_delta", thinking }));
      blocks.push([{ type: "thinking", thinking: "" }, [...deltas, { type: "signature_delta", signature }]]);
      prefix.add("assistant", { type: "thinking", thinking: reasoning, signature });
      blocks.push([{ type: "redacted_thinking", data: prefix.sign("") }, []]);
    }
    if (search) {
      const id = `srvtoolu_${prefix.blocks.length}`;
      const partial_json = JSON.stringify({ query: search });
      blocks.push([
        { type: "server_tool_use", id, name: "web_search", input: {} },
        [{ type: "input_json_delta", partial_json }],
      ]);
      const content = [{ type: "web_search_result", ...found, encrypted_content: "sealed" }];
      if (finish !== "length") blocks.push([{ type: "web_search_tool_result", tool_use_id: id, content }, []]);
    }
    const asTool = text && jsonTool(body);
    if (text && !asTool)
      blocks.push([{ type: "text", text: "" }, halves(text).map((text) => ({ type: "text_delta", text }))]);
    for (const { id, name, input } of asTool ? [{ id: "toolu_json", name: "json", input: text }] : calls) {
      const deltas = halves(input).map((partial_json) => ({ type: "input_json_delta", partial_json }));
      blocks.push([{ type: "tool_use", id, name, input: {} }, deltas]);
    }
    const { input = 0, cached = 0, written = 0, output = 0 } = tokens ?? {};
    const usage = {
      input_tokens: input - cached - written,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: written,
      cache_creation: { ephemeral_1h_input_tokens: body.system?.at(-1).cache_control?.ttl === "1h" ? written : 0 },
    };
    const stop = asTool || calls.length > 0 ? "tool_use" : "end_turn";
    const stop_reason = finish ? { length: "max_tokens", filter: "refusal" }[finish] : stop;
    return [
      {
        type: "message_start",
        message: { id: `msg_${prefix.sign("").slice(0, 8)}`, model: body.model, role: "assistant", usage },
      },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: reason === undefined ? stop_reason : reason },
        usage: { output_tokens: output },
      },
      { type: "message_stop" },
    ];
  },
  error: (status, message) => ({ type: "error", error: { type: errorTypes[status] ?? "api_error", message } }),
  streamError: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  overflow: "prompt is too long: 213462 tokens > 200000 maximum",
  badKey: () => [401, "invalid x-api-key"],
};

/** The same API on Google's Vertex, where the address names the model and the body names the version. */
export const vertex: Wire = {
  ...anthropic,
  path: /^\/v1\/[^/]+:streamRawPredict$/,
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  read(body, prefix) {
    must(body.anthropic_version === "vertex-2023-10-16" && !body.model, "anthropic_version: Field required");
    return anthropic.read(body, prefix);
  },
};
