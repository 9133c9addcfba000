import type { Loose } from "../../../trace/loose.ts";

/** How to read one API's requests and replies. Messages are in the forms that `addMessage` takes. */
export interface Wire {
  /** The request's conversation, with its system prompt first. */
  messages(body: Loose): Loose[];
  /** Whether a client may take the reply as whole once it has this event. A reply that is not streamed is one event. */
  ends(event: Loose): boolean;
  /** As much of the reply as the events hold, as one message with its `usage` and `finish_reason`. */
  reply(events: readonly Loose[]): Loose;
}
