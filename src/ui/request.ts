// Reads what a browser has sent.
import { mediaOf, readMessage } from "../prompt/chat/read.ts";
import { chatNotes } from "../prompt/chat/wording.ts";
import { type UiMessage, uiFile } from "../prompt/chat/write.ts";
import { LacunaError } from "../values/errors.ts";
import type { ClientMessage } from "./protocol.ts";

/** Clients send all of a chat's files each time, and the largest file that a model takes is 27 MB as base64. */
const mostBytes = 64 * 1024 * 1024;

export async function bodyOf(request: Request): Promise<unknown> {
  // Another site's form can post text with the person's cookies, but not JSON.
  if (request.headers.has("origin") && !/^application\/json\b/i.test(request.headers.get("content-type") ?? "")) {
    throw new LacunaError("invalid", "The request's content-type must be application/json.");
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    if (bytes > mostBytes) throw new LacunaError("limit", `The request has more than ${mostBytes} bytes.`);
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new LacunaError("invalid", "The request's body must be JSON.");
  }
}

export async function messageOf(given: ClientMessage): Promise<{ message: UiMessage; text: string }> {
  const { text, media } = await readMessage(given, "The message");
  const parts = [...media.map(uiFile), ...(text ? [{ type: "text", text } as const] : [])];
  return { message: { id: given.id, role: "user", parts }, text };
}

/** A client keeps a file that was refused, and sends it again with every later message. */
export async function historyOf(messages: readonly ClientMessage[]): Promise<UiMessage[]> {
  const partOf = async (part: Record<string, unknown>): Promise<UiMessage["parts"][number]> =>
    part.type === "text"
      ? { type: "text", text: String(part.text) }
      : mediaOf(part, "").then(uiFile, () => ({ type: "text", text: chatNotes.leftOut("a file") }));
  return Promise.all(
    messages.map(async ({ id, role, parts }) => ({ id, role, parts: await Promise.all(parts.map(partOf)) })),
  );
}
