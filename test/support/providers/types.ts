import type { IncomingHttpHeaders } from "node:http";
import type { Prefix, SeenMessage } from "./rules.ts";

export interface Call {
  id: string;
  name: string;
  /** JSON text. */
  input: string;
}

/** What any of the APIs was asked, in one shape. */
export interface Conversation {
  system: string;
  messages: SeenMessage[];
  /** The tools' names. */
  tools: string[];
  /** Whether web search is switched on. */
  searches?: boolean;
  /** The answer's schema, as the API got it. */
  schema: any;
  /** How many pieces of reasoning came back intact. */
  signed: number;
}

export interface SeenRequest extends Conversation {
  /** How many replies the history holds: 0 for a call's first request, also after a restart. */
  turn: number;
  /** How many valid requests the server had before this one. */
  index: number;
  /** The whole prompt, and what is new since the last reply. */
  text: string;
  last: string;
  body: any;
  headers: IncomingHttpHeaders;
}

export interface Answer {
  code?: string;
  value?: unknown;
  text?: string;
  /** An `input` that is a string is sent as it is. */
  calls?: { name: string; input: unknown; id?: string }[];
  /** Replaces the reasoning that the server makes up. */
  reasoning?: string;
  finish?: "length" | "filter";
  /** The API's own word for why the reply ended. `null` sends none. */
  reason?: string | null;
  /** Sends each call's arguments as an object, with its name or in a later chunk, as some Chat Completions servers do. */
  objectArguments?: "together" | "apart";
  /** The reply begins with a hosted web search for this query, which finds `https://example.com/found`. */
  search?: string;
  /** Replaces the counts, which are otherwise four characters a token. `false` sends none, where the API allows. */
  usage?: Partial<Tokens> | false;

  /** Fails with this HTTP status, and this `message` and these `headers`. */
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  /** Fails as the API does when the prompt is too long. */
  overflow?: true;
  /** Never answers, or stops in mid-stream and stays silent. */
  hang?: true | "midway";
  /** Stops in mid-stream: by dropping the connection, by ending the response cleanly, or with an error event. */
  cut?: true | "end" | "error";
}

export interface Tokens {
  /** All input, cached or not. */
  input: number;
  cached: number;
  written: number;
  output: number;
}

export interface Reply extends Pick<Answer, "reason" | "objectArguments" | "search"> {
  reasoning: string | undefined;
  text: string;
  calls: Call[];
  finish: Answer["finish"];
  tokens: Tokens | undefined;
}

/** One API's wire format and rules. */
export interface Wire {
  path: RegExp;
  keyOf(headers: IncomingHttpHeaders): unknown;
  /** Throws a `Violation` at the first broken rule. */
  read(body: any, prefix: Prefix): Conversation;
  /** The stream's events. */
  write(reply: Reply, prefix: Prefix, body: any): unknown[];
  /** For an API that does not stream server-sent events. */
  frame?(event: unknown): Buffer;
  error(status: number, message: string): unknown;
  streamError: unknown;
  overflow: string;
  badKey(key: string): [status: number, message: string];
}
