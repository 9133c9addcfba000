import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { Readable, Writable } from "node:stream";
import type { AgentContext, NewSessionRequest, SessionInfo } from "@agentclientprotocol/sdk";
import { realFolder } from "../../environment/host.ts";
import type { LogEvent } from "../../log/events.ts";
import { openStore } from "../../log/stores/index.ts";
import { LacunaError } from "../../values/errors.ts";
import { onAbort } from "../../values/signal.ts";
import { head } from "../../values/text.ts";
import { newSession } from "../code/conversation.ts";
import { checkCoderFlags, type GivenFlags, modelOf } from "../code/flags.ts";
import { storeOf } from "../code/place.ts";
import { requestsIn } from "../code/requests.ts";
import { settingsPath, settled } from "../code/settings.ts";
import { interruption } from "../usage.ts";
import { EditorSession } from "./session.ts";

const mostListed = 100;
/** Commands that the user ran may come before the first request. */
const firstEvents = 20;

export async function serve(flags: GivenFlags, version: string): Promise<void> {
  checkCoderFlags(flags);
  const model = flags.model || process.env.LACUNA_MODEL;
  if (!existsSync(settingsPath())) modelOf({ ...flags, model });
  const sdk = await import("@agentclientprotocol/sdk");
  const sessions = new Map<string, EditorSession>();

  /** The SDK would say only "Internal error". */
  const explained = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((error: unknown) => {
      if (!(error instanceof Error) || error instanceof sdk.RequestError) throw error;
      const code = error instanceof LacunaError ? error.code : "error";
      throw sdk.RequestError[code === "invalid" ? "invalidParams" : "internalError"]({ code }, error.message);
    });
  const open = (id: string, { cwd, mcpServers }: NewSessionRequest, client: AgentContext): EditorSession => {
    const folder = folderOf(cwd);
    const { flags: inForce, warnings } = settled(folder, { ...flags, model });
    for (const warning of warnings) console.error(warning);
    // The editor's servers take the place of a remembered file.
    if (mcpServers.length > 0 && !flags.mcp) delete inForce.mcp;
    const session = new EditorSession({ folder, session: id, flags: inForce }, mcpServers, client);
    sessions.set(id, session);
    // After the response, so that the editor knows the session.
    setImmediate(() => session.offerCommands());
    return session;
  };
  const close = async (id: string): Promise<void> => {
    const session = sessions.get(id);
    sessions.delete(id);
    await session?.conversation.close();
  };

  const connection = sdk
    .agent({ name: "lacuna" })
    .onRequest("initialize", () => ({
      protocolVersion: sdk.PROTOCOL_VERSION,
      agentInfo: { name: "lacuna", title: "Lacuna", version },
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true, image: true },
        mcpCapabilities: { http: true, sse: true },
        sessionCapabilities: { list: {}, close: {} },
      },
    }))
    .onRequest("session/new", ({ params, client }) =>
      explained(async () => {
        const sessionId = newSession();
        open(sessionId, params, client);
        return { sessionId };
      }),
    )
    .onRequest("session/load", ({ params, client }) =>
      explained(async () => {
        const { sessionId, cwd } = params;
        const store = await openStore(storeOf(folderOf(cwd), flags));
        const isKnown = sessions.has(sessionId) || (await store.read(sessionId, 0, 1)).length > 0;
        if (!isKnown) throw sdk.RequestError.sessionNotFound(sessionId);
        await close(sessionId);
        await open(sessionId, params, client).replay();
        return {};
      }),
    )
    .onRequest("session/list", ({ params }) =>
      explained(async () => ({ sessions: await list(params.cwd ?? process.cwd(), flags) })),
    )
    .onRequest("session/close", ({ params }) => close(params.sessionId).then(() => ({})))
    .onRequest("session/prompt", ({ params: { sessionId, prompt }, signal }) =>
      explained(async () => {
        const session = sessions.get(sessionId);
        if (!session) throw sdk.RequestError.sessionNotFound(sessionId);
        const ended = session.prompt(prompt);
        const off = onAbort(signal, () => session.conversation.interrupt());
        return { stopReason: await ended.finally(off) };
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.conversation.interrupt())
    .connect(sdk.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream));

  onAbort(interruption(), () => connection.close());
  await connection.closed;
  await Promise.all([...sessions.keys()].map(close));
  process.stdin.destroy();
}

function folderOf(cwd: string): string {
  if (!isAbsolute(cwd)) throw new LacunaError("invalid", `cwd must be an absolute path, not "${cwd}".`);
  return realFolder(cwd, "cwd");
}

async function list(cwd: string, flags: GivenFlags): Promise<SessionInfo[]> {
  const store = await openStore(storeOf(folderOf(cwd), flags));
  const saved = (await store.list()).slice(0, mostListed).map(async ({ session, updated }) => {
    const [first] = requestsIn((await store.read(session, 0, firstEvents)) as LogEvent[]).done;
    const title = first && head(first.task.trim().split("\n")[0] ?? "", 100);
    return first ? [{ sessionId: session, cwd, title, updatedAt: new Date(updated).toISOString() }] : [];
  });
  return (await Promise.all(saved)).flat();
}
