// OpenAI's Responses API, for a client that stores nothing on the server.
import { checkPairs, checkStrict, found, halves, mediaOf, must, say, signText } from "./rules.ts";
import type { Conversation, Wire } from "./types.ts";

function textOf(content: any): string {
  if (typeof content === "string") return content;
  must(content.length > 0, "Invalid 'content': empty array.");
  return content.map((part: any) => part.text ?? mediaOf(part.image_url ?? part.file_data)).join("\n");
}

function readItem(item: any, before: any, after: any, seen: Conversation): void {
  must(item.type !== "item_reference", `Item with id '${item.id}' not found. Items are not persisted.`);
  if (item.type === "reasoning") {
    const summary = item.summary.map((part: any) => part.text).join("");
    must(
      item.encrypted_content === signText(summary),
      `The encrypted content for item ${item.id} could not be verified.`,
    );
    const followed = after?.type === "function_call" || after?.role === "assistant";
    must(followed, `Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
    seen.signed++;
  } else if (item.type === "function_call") {
    must(item.call_id.length <= 64, "Invalid 'call_id': string too long.");
    say(seen.messages, "assistant", `${item.name}(${item.arguments})`, item.call_id);
  } else if (item.type === "function_call_output") {
    seen.messages.push({ role: "tool", text: textOf(item.output), ids: [item.call_id] });
  } else if (item.role === "system" || item.role === "developer") {
    seen.system += textOf(item.content);
  } else {
    const orphan = item.id?.startsWith("msg_reasoned") && before?.type !== "reasoning";
    must(!orphan, `Item '${item.id}' of type 'message' was provided without its required 'reasoning' item.`);
    say(seen.messages, item.role, textOf(item.content));
  }
}

export const responses: Wire = {
  path: /^\/v1\/responses$/,
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  read(body, prefix) {
    const { tools = [], input, text } = body;
    must(body.store === false, "This organization keeps no data: 'store' must be false.");
    must((body.prompt_cache_key ?? "").length <= 64, "Invalid 'prompt_cache_key': string too long.");
    if (text?.format?.strict) checkStrict(text.format.schema);
    for (const tool of tools) {
      if (tool.strict) checkStrict(tool.parameters);
      prefix.add("tool", tool);
    }
    const names = tools.map((tool: any) => tool.name);
    const seen: Conversation = { system: "", messages: [], tools: names, schema: text?.format?.schema, signed: 0 };
    seen.searches = tools.some((tool: any) => tool.type === "web_search");
    for (const [at, item] of input.entries()) {
      readItem(item, input[at - 1], input[at + 1], seen);
      prefix.add("item", item);
    }
    checkPairs(seen.messages);
    return seen;
  },
  write({ reasoning, text, calls, finish, reason, search, tokens }, prefix, body) {
    const serial = prefix.sign("").slice(0, 8);
    const items: [item: any, deltas: object[]][] = [];
    if (reasoning !== undefined) {
      const encrypted_content = body.include?.includes("reasoning.encrypted_content") ? signText(reasoning) : null;
      const deltas = halves(reasoning).flatMap((delta, summary_index) => [
        { type: "response.reasoning_summary_part.added", summary_index },
        { type: "response.reasoning_summary_text.delta", summary_index, delta },
        { type: "response.reasoning_summary_part.done", summary_index },
      ]);
      items.push([{ type: "reasoning", id: `rs_${serial}`, encrypted_content }, deltas]);
    }
    if (search) {
      const action = { type: "search", query: search, sources: [{ type: "url", url: found.url }] };
      items.push([{ type: "web_search_call", id: `ws_${serial}`, status: "completed", action }, []]);
    }
    if (text) {
      const id = `msg_${reasoning === undefined ? "" : "reasoned"}${serial}`;
      items.push([
        { type: "message", id, role: "assistant", content: [{ type: "output_text", text }] },
        halves(text).map((delta) => ({ type: "response.output_text.delta", delta })),
      ]);
    }
    for (const { id, name, input } of calls) {
      // A function in a namespace is written namespace/name.
      const named = name.includes("/") ? { namespace: name.split("/")[0], name: name.split("/")[1] } : { name };
      const item = {
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        ...named,
        arguments: input,
        status: "completed",
      };
      items.push([item, halves(input).map((delta) => ({ type: "response.function_call_arguments.delta", delta }))]);
    }
    const usage = tokens && {
      input_tokens: tokens.input,
      input_tokens_details: { cached_tokens: tokens.cached },
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    const why = reason ?? (finish && { length: "max_output_tokens", filter: "content_filter" }[finish]);
    const incomplete_details = why && { reason: why };
    return [
      { type: "response.created", response: { id: `resp_${serial}`, created_at: 0, model: body.model } },
      ...items.flatMap(([item, deltas], output_index) => [
        { type: "response.output_item.added", output_index, item: { ...item, arguments: "", encrypted_content: null } },
        ...deltas.map((delta) => ({ ...delta, item_id: item.id, output_index })),
        { type: "response.output_item.done", output_index, item },
      ]),
      {
        type: why ? "response.incomplete" : "response.completed",
        response: { id: `resp_${serial}`, incomplete_details, usage },
      },
    ];
  },
  error: (status, message) => ({ error: { message, type: status < 500 ? "invalid_request_error" : "server_error" } }),
  streamError: {
    type: "error",
    sequence_number: 9,
    error: { type: "server_error", code: "server_error", message: "The server had an error." },
  },
  overflow: "Your input exceeds the context window of this model. Please adjust your input and try again.",
  badKey: (key) => [401, `Incorrect API key provided: ${key}.`],
};
