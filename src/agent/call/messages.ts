// Reads a conversation back from a session's log.
import { z } from "zod";
import { type Exchange, Transcript } from "../../prompt/chat/transcript.ts";
import { type ViewOptions, viewOptions } from "../../prompt/chat/view.ts";
import { type Formats, writeMessages } from "../../prompt/chat/write.ts";
import { LacunaError } from "../../values/errors.ts";
import type { MediaPart } from "../../values/message.ts";
import { checkOptions, optionsOf, text } from "../../values/options.ts";
import type { Place } from "../session/session.ts";

/** @opaque */
export interface MessagesOptions<F extends keyof Formats> extends ViewOptions {
  /** It can be left out if the agent has had one conversation. */
  thread?: string | undefined;
  /** `ui` and `ag-ui` hold what an end user may see. `model` holds the cells and their output too. Default: `ui`. */
  format?: F | undefined;
}

const schema = optionsOf<MessagesOptions<keyof Formats>>({
  ...viewOptions,
  thread: text,
  format: z.enum(["ui", "model", "ag-ui"]),
});

export async function readMessages({ session, path }: Place, given: unknown): Promise<Formats[keyof Formats][]> {
  const options = checkOptions(schema, typeof given === "string" ? { thread: given } : given, "events.messages");
  let latest = "";
  // An agent that is handed a conversation names the same thread, so its turns are read with the rest.
  const transcript = new Transcript(({ agent = "", thread = "", parentId }) => {
    if (agent !== path && (parentId || !agent.startsWith(`${path}/`))) return undefined;
    latest = agent && thread.startsWith(`${agent}:`) ? thread.slice(agent.length + 1) : thread;
    return (options.thread ?? latest) === latest ? latest : undefined;
  });
  const media = new Map<string, MediaPart>();
  for await (const events of session.log.read()) {
    for (const event of events) {
      if (event.type === "media") media.set(event.hash, event.part);
      transcript.apply(event);
    }
  }
  const exchanges = transcript.conversations.get(options.thread ?? latest) ?? [];
  // An agent may serve several people, and the latest conversation need not be the caller's.
  const isEarlierState = (other: Exchange[]): boolean =>
    other.every(({ message }, at) => message?.text === exchanges[at]?.message?.text);
  if (![...transcript.conversations.values()].every(isEarlierState)) {
    throw new LacunaError(
      "invalid",
      "events.messages: this agent has had several conversations. Name the thread, or make an agent for each.",
    );
  }
  return writeMessages(exchanges, media, options.format ?? "ui", options);
}
