// What each client protocol supplies. The rest is the same for all.
import type { Words } from "../prompt/chat/transcript.ts";
import type { MethodView } from "../prompt/chat/view.ts";

export interface Verdict {
  id: string;
  approved: boolean;
  reason?: string | undefined;
  /** Whether the client can take news of this approval in this response. */
  isCurrent: boolean;
}

/** A message from the client, with only its text and file parts. These are not checked yet. */
export interface ClientMessage {
  id: string;
  role: "user" | "assistant";
  parts: Record<string, unknown>[];
}

export interface Asked {
  chatId: string;
  messages: ClientMessage[];
  verdicts: Verdict[];
  /** The last message is to be answered. Otherwise the request only carries verdicts. */
  hasMessage: boolean;
  /** The message takes the place of an earlier one. */
  isRepeat: boolean;
  writer(send: (event: object) => void): Writer;
}

export interface Writer {
  words(part: Words, text: string): void;
  withdraw(parts: Words[]): void;
  method(view: MethodView): void;
  /** `error` is what the person is told, if the answer failed. */
  end(error: string | undefined): void;
}

export interface Protocol {
  /** The exported function's name, for errors. */
  name: string;
  headers: Record<string, string>;
  /** Ends the stream. */
  last: string;
  /** Throws `invalid` for a body that is not the protocol's. */
  read(body: unknown): Asked;
}

/** A denial's reason goes to the model. */
export const reasonChars = 2000;
