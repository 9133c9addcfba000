import { defined, type Loose, object, objects } from "../../../trace/loose.ts";
import type { Wire } from "./wire.ts";

export const anthropic: Wire = {
  messages: ({ system, messages }) => [...(system ? [{ role: "system", content: system }] : []), ...objects(messages)],

  ends: ({ type }) => type === "message" || type === "message_delta",

  reply(events) {
    const message: Loose = {};
    const blocks = new Map<unknown, Loose>();
    for (const event of events) {
      const delta = object(event.delta);
      if (event.type === "message") return event;
      if (event.type === "message_start") Object.assign(message, event.message);
      else if (event.type === "content_block_start") blocks.set(event.index, { ...object(event.content_block) });
      else if (event.type === "content_block_delta") extend(blocks.get(event.index) ?? {}, delta);
      else if (event.type === "message_delta") {
        // The last counts replace the first ones, but those that it lacks may be there as null.
        const counts = Object.entries(object(event.usage)).filter(([, count]) => count !== null);
        Object.assign(message, delta, { usage: { ...object(message.usage), ...Object.fromEntries(counts) } });
      }
    }
    const content = Array.from(blocks.values(), ({ partial_json, ...block }) => ({
      ...block,
      ...defined({ input: partial_json || undefined }),
    }));
    return { ...message, content };
  },
};

function extend(block: Loose, delta: Loose): void {
  for (const name of ["text", "thinking", "partial_json"]) {
    if (typeof delta[name] === "string") block[name] = `${block[name] ?? ""}${delta[name]}`;
  }
}
