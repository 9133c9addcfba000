// Amazon Bedrock's Converse API, in front of Claude.
import { crc32 } from "node:zlib";
import { checkPairs, halves, must, type Prefix, say } from "./rules.ts";
import type { Conversation, Wire } from "./types.ts";

/** A cache point is a block of its own, which marks the one before it. */
function add(role: string, block: any, prefix: Prefix): void {
  const last = prefix.blocks.at(-1);
  if (!block.cachePoint) prefix.add(role, block);
  else {
    must(block.cachePoint.type === "default" && last, "There is nothing available to cache.");
    last.marked = true;
  }
}

function readBlock(role: "user" | "assistant", block: any, seen: Conversation, prefix: Prefix): void {
  const { text, toolUse, toolResult, reasoningContent } = block;
  if (text !== undefined) {
    must(text.trim(), "The text field in the ContentBlock object is blank.");
    say(seen.messages, role, text);
  } else if (reasoningContent) {
    const { text, signature } = reasoningContent.reasoningText;
    must(signature === prefix.sign(text), "Invalid `signature` in `thinking` block");
    seen.signed++;
  } else if (toolUse) {
    must(/^[\w-]{1,64}$/.test(toolUse.toolUseId), "toolUseId failed to satisfy constraint: [a-zA-Z0-9_-]+");
    say(seen.messages, role, `${toolUse.name}(${JSON.stringify(toolUse.input)})`, toolUse.toolUseId);
  } else if (toolResult) {
    seen.messages.push({ role: "tool", text: toolResult.content[0].text, ids: [toolResult.toolUseId] });
  }
  add(role, block, prefix);
}

/** AWS's event stream: two lengths and their checksum, string headers, the payload and a checksum of it all. */
function frame(event: any): Buffer {
  const [type, body] = Object.entries(event)[0]!;
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
  const headers = Buffer.concat(
    Object.entries({ ":message-type": "event", ":event-type": type }).flatMap(([name, value]) => [
      ...[number(name.length, 1), Buffer.from(name)],
      ...[number(7, 1), number(value.length, 2), Buffer.from(value)],
    ]),
  );
  const payload = Buffer.from(JSON.stringify(body));
  const prelude = Buffer.concat([number(16 + headers.length + payload.length, 4), number(headers.length, 4)]);
  const message = Buffer.concat([prelude, number(crc32(prelude), 4), headers, payload]);
  return Buffer.concat([message, number(crc32(message), 4)]);
}

export const bedrock: Wire = {
  path: /^\/model\/[^/]+\/converse-stream$/,
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  read({ system = [], messages, toolConfig }, prefix) {
    const tools = toolConfig?.tools ?? [];
    const seen: Conversation = {
      system: system.map((block: any) => block.text ?? "").join(""),
      messages: [],
      tools: tools.map((tool: any) => tool.toolSpec.name),
      schema: undefined,
      signed: 0,
    };
    prefix.needsMarkers = true;
    for (const block of [...tools, ...system]) add("system", block, prefix);
    for (const { role, content } of messages) for (const block of content) readBlock(role, block, seen, prefix);
    prefix.checkMarkers();
    checkPairs(seen.messages);
    return seen;
  },
  write({ reasoning, text, calls, finish, reason, tokens }, prefix, body) {
    const blocks: [start: object | undefined, deltas: object[]][] = [];
    if (reasoning !== undefined) {
      const pieces = [...halves(reasoning).map((text) => ({ text })), { signature: prefix.sign(reasoning) }];
      blocks.push([undefined, pieces.map((reasoningContent) => ({ reasoningContent }))]);
    }
    if (text) blocks.push([undefined, halves(text).map((text) => ({ text }))]);
    for (const { id, name, input } of calls) {
      blocks.push([{ toolUse: { toolUseId: id, name } }, halves(input).map((input) => ({ toolUse: { input } }))]);
    }
    const { input = 0, cached = 0, written = 0, output = 0 } = tokens ?? {};
    const usage = {
      inputTokens: input - cached - written,
      outputTokens: output,
      totalTokens: input + output,
      cacheReadInputTokens: cached,
      cacheWriteInputTokens: written,
      cacheDetails: [{ inputTokens: written, ttl: body.system?.at(-1).cachePoint?.ttl ?? "5m" }],
    };
    const stop = calls.length > 0 ? "tool_use" : "end_turn";
    return [
      ...blocks.flatMap(([start, deltas], contentBlockIndex) => [
        ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
        ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
        { contentBlockStop: { contentBlockIndex } },
      ]),
      {
        messageStop: {
          stopReason: reason ?? (finish ? { length: "max_tokens", filter: "content_filtered" }[finish] : stop),
        },
      },
      { metadata: { usage } },
    ];
  },
  frame,
  error: (_, message) => ({ message }),
  streamError: { internalServerException: { message: "The server had an error." } },
  overflow: "Input is too long for requested model.",
  badKey: () => [403, "Invalid API Key format"],
};
