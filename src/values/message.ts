export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

export type JsonSchema = { [keyword: string]: unknown };

/** What a provider attached to a part, such as a reasoning signature. It must go back unchanged. */
export type Meta = Record<string, Record<string, Json>>;

export interface TextPart {
  type: "text";
  text: string;
  meta?: Meta;
}

export interface MediaPart {
  type: "media";
  mediaType: string;
  /** Base64. */
  data: string;
  name?: string;
}

export interface ReasoningPart {
  type: "reasoning";
  text: string;
  meta?: Meta;
}

export interface ToolCallPart {
  type: "call";
  id: string;
  name: string;
  /** The arguments as the model wrote them, which may not be valid JSON. */
  input: string;
  meta?: Meta;
}

/** A step of a tool that ran at the provider, or a source that the reply cites. */
export interface HostedPart {
  type: "hosted";
  kind: "call" | "result" | "error" | "source";
  /** A call shares it with its result. */
  id: string;
  name: string;
  /** JSON: the arguments, the result, or the source's `url` and `title`. */
  text: string;
  meta?: Meta;
}

export type ReplyPart = TextPart | ReasoningPart | ToolCallPart | HostedPart;

/** A message never changes once made, so work derived from one can be cached by its identity. */
export type Message =
  | { role: "user"; parts: (TextPart | MediaPart)[] }
  | { role: "assistant"; parts: ReplyPart[] }
  | { role: "tool"; id: string; name: string; text: string; failed?: boolean };

export interface Tool {
  name: string;
  description: string;
  parameters: JsonSchema;
}

/** Everything that a model is shown in one turn. */
export interface Prompt {
  system: string;
  messages: readonly Message[];
  tools?: readonly Tool[];
  /** Asks for one JSON object of this schema, in place of free text. */
  schema?: JsonSchema;
}
