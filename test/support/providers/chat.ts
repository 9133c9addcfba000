// Chat Completions: a plain server that refuses unknown fields as vLLM does, OpenRouter in front of Claude, Ollama, or
// DeepSeek in its thinking mode.
import { checkPairs, checkStrict, found, halves, mediaOf, must, onlyKeys, type Prefix, say } from "./rules.ts";
import type { Call, Conversation, Reply, Wire } from "./types.ts";

type Server = "plain" | "openrouter" | "ollama" | "deepseek";

/** Ollama would pass over `reasoning_content` in silence, and the model would lose its reasoning. */
const reasoningKey = (server: Server): string => (server === "ollama" ? "reasoning" : "reasoning_content");

function readMessage(message: any, seen: Conversation, prefix: Prefix, server: Server): void {
  const routed = server === "openrouter";
  const { role, content, tool_calls: calls = [], reasoning_details: details = [] } = message;
  onlyKeys(
    message,
    `role content tool_calls tool_call_id ${reasoningKey(server)}${routed ? " reasoning_details" : ""}`,
    "messages",
  );
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
  const text = parts.map((part: any) => part.text ?? mediaOf(part.image_url?.url ?? part.file.file_data)).join("\n");
  must(text || calls.length > 0, "messages: a message must have content or tool_calls.");
  must(routed || parts.every((part: any) => !part.cache_control), "messages: 'cache_control' is not permitted.");
  must(role === "user" || parts.every((part: any) => part.type === "text"), "Only user messages may hold media.");
  must(
    server !== "deepseek" || role !== "assistant" || message.reasoning_content,
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
  );
  for (const detail of details) {
    must(
      (detail.signature ?? detail.data) === prefix.sign(detail.text ?? ""),
      "Invalid `signature` in `thinking` block",
    );
  }
  seen.signed += routed ? details.length : Number(Boolean(message[reasoningKey(server)]));
  if (role === "system") seen.system += text;
  else if (role === "tool") seen.messages.push({ role, text, ids: [message.tool_call_id] });
  else if (text) say(seen.messages, role, text);
  for (const { id, function: call } of calls) {
    must(/^\{.*\}$/s.test(call.arguments), "tool_calls: the arguments must be a JSON object.");
    say(seen.messages, "assistant", `${call.name}(${call.arguments})`, id);
  }
  for (const block of [...parts, ...calls]) prefix.add(role, block);
}

function thoughts(reasoning: string, prefix: Prefix, server: Server): object[] {
  if (server !== "openrouter") return halves(reasoning).map((piece) => ({ [reasoningKey(server)]: piece }));
  const detail = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
  return [
    ...halves(reasoning).map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text, signature: "" }] })),
    { reasoning_details: [{ ...detail, signature: prefix.sign(reasoning) }] },
    { reasoning_details: [{ type: "reasoning.encrypted", data: prefix.sign(""), index: 1 }] },
  ];
}

function usageOf({ input, cached, written, output }: NonNullable<Reply["tokens"]>, routed: boolean): object {
  const prompt_tokens_details = { cached_tokens: cached, ...(routed && { cache_write_tokens: written }) };
  // A price that no list has, so that a test can tell where a cost came from.
  return { prompt_tokens: input, completion_tokens: output, prompt_tokens_details, ...(routed && { cost: 0.0125 }) };
}

function callDeltas({ id, name, input }: Call, index: number, objects: Reply["objectArguments"]): object[] {
  const head = (given: unknown) => ({
    index,
    id: id || undefined,
    type: "function",
    function: { name, arguments: given },
  });
  if (objects === "together") return [head(JSON.parse(input))];
  const pieces = objects ? [JSON.parse(input)] : halves(input);
  return [head(""), ...pieces.map((piece) => ({ index, function: { arguments: piece } }))];
}

export function chat(server: Server): Wire {
  const routed = server === "openrouter";
  return {
    path: /^(\/api)?\/v1\/chat\/completions$/,
    keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
    read(body, prefix) {
      const { tools = [], response_format: format } = body;
      must(routed || !("prompt_cache_key" in body), "'prompt_cache_key' is not permitted.");
      if (format?.json_schema?.strict) checkStrict(format.json_schema.schema);
      prefix.needsMarkers = routed && body.model.startsWith("anthropic/");
      for (const tool of tools) prefix.add("tool", tool);
      const names = tools.map((tool: any) => tool.function.name);
      const seen: Conversation = {
        system: "",
        messages: [],
        tools: names,
        searches: routed && body.plugins?.[0].id === "web",
        schema: format?.json_schema?.schema,
        signed: 0,
      };
      for (const message of body.messages) readMessage(message, seen, prefix, server);
      for (const id of /mistral/.test(body.model) ? seen.messages.flatMap(({ ids }) => ids) : []) {
        must(/^[a-z\d]{9}$/i.test(id), `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      }
      prefix.checkMarkers();
      checkPairs(seen.messages);
      return seen;
    },
    write({ reasoning, text, calls, finish, reason, objectArguments, search, tokens }, prefix, body) {
      const deltas = [
        ...(reasoning === undefined ? [] : thoughts(reasoning, prefix, server)),
        ...halves(text).map((content) => ({ content })),
        ...(search ? [{ annotations: [{ type: "url_citation", url_citation: found }] }] : []),
        ...calls.flatMap((call, index) =>
          callDeltas(call, index, objectArguments).map((one) => ({ tool_calls: [one] })),
        ),
      ];
      const stop = calls.length > 0 ? "tool_calls" : "stop";
      const finish_reason = finish ? { length: "length", filter: "content_filter" }[finish] : stop;
      const counted = tokens && (routed || body.stream_options?.include_usage);
      return [
        ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
        { choices: [{ index: 0, delta: {}, finish_reason: reason === undefined ? finish_reason : reason }] },
        ...(counted ? [{ choices: [], usage: usageOf(tokens, routed) }] : []),
        "[DONE]",
      ];
    },
    error: (code, message) => ({ error: { message, code } }),
    streamError: { error: { code: 502, message: "The upstream server failed." } },
    overflow: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
    badKey: (key) => [401, `Invalid key: ${key}`],
  };
}
