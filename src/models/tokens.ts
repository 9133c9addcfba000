// Token counts without a tokenizer.
import type { Message, Prompt } from "../values/message.ts";

/** About what a large image costs. */
const mediaTokens = 1500;
/** What a chat template adds around a message, and around the tools. */
const [framingTokens, toolTokens] = [8, 100];
/** Pieces that few tokenizers split further. Many take each digit alone, and each character of Chinese. */
const piece = / ?[A-Z]?[a-z]{1,5}| ?[A-Z]{1,2}| ?[Ѐ-ӿ]{1,2}| ?[!-/:-@[-`{-~]{1,2}|\s{1,8}|./gs;

const byLength = (text: string): number => text.length / 4;
const byPieces = (text: string): number => text.match(piece)?.length ?? 0;

/** The likely count, at four characters a token. */
export function likelyTokens(what: Prompt | Message): number {
  return Math.ceil("role" in what ? inMessage(what, byLength) : inPrompt(what, byLength));
}

/** A count that errs on the high side, also for numbers, code and other scripts. */
export function mostTokens(prompt: Prompt): number {
  const framing = framingTokens * (prompt.messages.length + 2) + (prompt.tools?.length ? toolTokens : 0);
  return Math.ceil(inPrompt(prompt, (text) => Math.max(byPieces(text), byLength(text)))) + framing;
}

function inPrompt({ system, messages, tools, schema }: Prompt, count: (text: string) => number): number {
  let tokens = count(system) + count(JSON.stringify([tools, schema]));
  for (const message of messages) tokens += inMessage(message, count);
  return tokens;
}

function inMessage(message: Message, count: (text: string) => number): number {
  if (message.role === "tool") return count(message.text);
  let tokens = 0;
  for (const part of message.parts) {
    if (part.type === "call") tokens += count(part.input);
    else if (part.type !== "media") tokens += count(part.text);
    else if (part.mediaType.startsWith("image/")) tokens += mediaTokens;
    else tokens += count(Buffer.from(part.data, "base64").toString());
  }
  return tokens;
}
