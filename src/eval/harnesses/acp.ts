import { Readable, Writable } from "node:stream";
import type { McpServer } from "@agentclientprotocol/sdk";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { after, atMost, onAbort } from "../../values/signal.ts";
import { AcpRecord } from "./external/acp-record.ts";
import { programHarness } from "./external/harness.ts";
import { start } from "./external/process.ts";
import type { Ending, Launch } from "./external/program.ts";

type Sdk = typeof import("@agentclientprotocol/sdk");

/** How long the agent has to wind up after a cancellation, and to exit after its input has ended. */
const graceMs = 1500;

const loadSdk = (): Promise<Sdk> => import("@agentclientprotocol/sdk");

export default programHarness({
  name: "acp",
  summary: "Any agent that speaks the Agent Client Protocol on standard input and output",
  check: loadSdk,
  async run(launch) {
    const sdk = await loadSdk();
    const { process, failure } = await start(launch, [], launch.target?.env ?? {});
    const record = new AcpRecord();
    const stream = sdk.ndJsonStream(Writable.toWeb(process.stdin), Readable.toWeb(process.stdout) as ReadableStream);
    const connection = sdk
      .client({ name: "lacuna" })
      .onNotification("session/update", ({ params }) => record.apply(params.update))
      .onRequest("session/request_permission", ({ params: { options } }) => {
        // The environment is what confines the agent, and nobody is there to ask.
        const option =
          options.find(({ kind }) => kind === "allow_once") ?? options.find(({ kind }) => kind === "allow_always");
        return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
      })
      .connect(stream);
    void failure.then(() => connection.close());
    const undo = [onAbort(launch.signal, () => undo.push(after(graceMs, () => process.kill())))];
    const ending = await talk(sdk, connection.agent, launch, record).catch(async (cause: unknown) => {
      const message = `The ACP agent failed: ${messageOf(cause)}`;
      if (cause instanceof LacunaError) return { error: cause };
      if (cause instanceof sdk.RequestError) {
        // Of an agent that reaches its model by itself, this may be all that is seen of an outage.
        const code = (await launch.finish()) ? "failed" : "provider";
        return { error: new LacunaError(code, `${message} ${JSON.stringify(cause.data) ?? ""}`) };
      }
      await atMost(graceMs, failure);
      return { error: (await Promise.race([failure, undefined])) ?? new LacunaError("failed", message, { cause }) };
    });
    for (const step of undo) step();
    process.stdin.end();
    const cancel = after(launch.signal.aborted ? 0 : graceMs, () => process.kill());
    await failure;
    cancel();
    return { ...ending, answer: record.answer, trajectory: record.build() };
  },
});

async function talk(
  sdk: Sdk,
  agent: import("@agentclientprotocol/sdk").ClientContext,
  { environment, signal, prompt, mcp, followUp }: Launch,
  record: AcpRecord,
): Promise<Pick<Ending, "stopped">> {
  const { agentInfo, agentCapabilities } = await agent.request("initialize", {
    protocolVersion: sdk.PROTOCOL_VERSION,
    clientCapabilities: {},
  });
  record.agent = { name: agentInfo?.name ?? "acp", version: agentInfo?.version };
  if (mcp && !agentCapabilities?.mcpCapabilities?.http) {
    throw new LacunaError("unsupported", "The task has tools, and this ACP agent takes no MCP server over HTTP.");
  }
  const mcpServers: McpServer[] = mcp ? [{ type: "http", name: "task", url: mcp, headers: [] }] : [];
  const { sessionId } = await agent.request("session/new", { cwd: await environment.workspace(), mcpServers });
  const off = onAbort(signal, () => void agent.notify("session/cancel", { sessionId }).catch(() => {}));
  try {
    for (let text: string | undefined = prompt; text !== undefined; text = await followUp(record.answer ?? "")) {
      signal.throwIfAborted();
      record.prompt(text);
      const response = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      record.end(response);
      if (response.stopReason !== "end_turn") return { stopped: `The agent stopped with ${response.stopReason}.` };
    }
    return {};
  } finally {
    off();
  }
}
