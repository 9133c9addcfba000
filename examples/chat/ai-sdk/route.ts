import { createAgentUIStreamResponse, generateId, type UIMessage } from "ai";
import { sql } from "drizzle-orm";
import { db } from "../shop/db.ts";
import { signedIn } from "../shop/user.ts";
import { deskFor } from "./desk.ts";

await db.run(sql`create table if not exists chats (customer text primary key, messages text)`);

export async function GET(): Promise<Response> {
  const [chat] = await db.all<{ messages: string }>(
    sql`select messages from chats where customer = ${await signedIn()}`,
  );
  return Response.json(JSON.parse(chat?.messages ?? "[]"));
}

export async function POST(request: Request): Promise<Response> {
  const customer = await signedIn();
  return createAgentUIStreamResponse({
    agent: deskFor(customer),
    uiMessages: ((await request.json()) as { messages: UIMessage[] }).messages,
    abortSignal: request.signal,
    generateMessageId: generateId,
    async onFinish({ messages }) {
      await db.run(sql`replace into chats values (${customer}, ${JSON.stringify(messages)})`);
    },
  });
}
