import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { check, finish, mend, png, project } from "../../../test/support/code.ts";

async function editor(
  { start, folder: cwd }: Awaited<ReturnType<typeof project>>,
  flags: string[] = [],
  choices: string[] = [],
) {
  const child = start(["acp", ...flags]);
  const updates: any[] = [];
  const asked: string[] = [];
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      asked.push(params.toolCall.toolCallId);
      return { outcome: { outcome: "selected", optionId: choices.shift()! } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream));
  await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  return {
    ...{ agent, child, updates, asked },
    open: async (mcpServers: any[] = []) => (await agent.request("session/new", { cwd, mcpServers })).sessionId,
    prompt: async (sessionId: string, text: string) =>
      (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] })).stopReason,
    said: (kind: string) =>
      updates.flatMap((u) => (u.sessionUpdate === `${kind}_chunk` ? u.content.text : [])).join(""),
  };
}

test("an editor sees cells and diffs, grants permissions, and loads the conversation in a new process", async () => {
  const cells = ['await this.files.write("a.txt", "no")', mend, finish("Mended.", check), finish("Yes.")];
  const place = await project(cells.map((code) => ({ code })));
  const first = await editor(place, ["--confirm"], ["reject", "allow", "allow"]);
  const sessionId = await first.open();
  expect(await first.prompt(sessionId, "Mend it")).toBe("end_turn");
  expect(first.said("agent_message")).toMatch(/Mended\..*passes now/s);
  const diff = { type: "diff", path: join(place.folder, "a.txt"), oldText: "wrong\n", newText: "right\n" };
  expect(first.updates.filter(({ kind }) => kind === "edit")).toMatchObject([{ content: [diff] }]);
  const statusOf = (id: string) => first.updates.findLast(({ toolCallId }) => toolCallId === id).status;
  expect(first.asked.map(statusOf)).toEqual(["failed", "completed", "completed"]);
  first.child.stdin.end();
  expect(await first.child.closed).toBe(0);

  const second = await editor(place);
  const where = { cwd: place.folder, mcpServers: [] };
  expect((await second.agent.request("session/list", where)).sessions).toMatchObject([{ sessionId, title: "Mend it" }]);
  await expect(second.agent.request("session/load", { ...where, sessionId: "none" })).rejects.toThrow(/not found/i);
  await second.agent.request("session/load", { ...where, sessionId });
  expect([second.said("user_message"), second.said("agent_message")]).toEqual(["Mend it", "Mended."]);
  await second.prompt(sessionId, "/undo");
  await second.prompt(sessionId, "Is it undone?");
  expect([place.read(), place.provider.requests[3]!.text]).toEqual(["wrong\n", expect.stringContaining("Mend it")]);
});

test("a cancel, a limit and a failure each end only their prompt, and the editor's MCP servers are used", async () => {
  const echo = 'finish({ summary: await this.mcp.demo_echo({ message: "hi" }) })';
  const sleep = 'await this.shell.run("sleep 600")';
  const place = await project([{ code: sleep }, { code: "1" }, { status: 400, message: "No more." }, { code: echo }]);
  const { agent, open, prompt, updates, said } = await editor(place, ["--turns", "1"]);
  const command = fileURLToPath(new URL("../../../node_modules/.bin/mcp-server-everything", import.meta.url));
  const sessionId = await open([{ name: "demo", command, args: [], env: [] }]);
  const waiting = prompt(sessionId, "Wait");
  await expect.poll(() => updates.some(({ status }) => status === "in_progress"), { timeout: 90_000 }).toBe(true);
  await agent.notify("session/cancel", { sessionId });
  expect([await waiting, await prompt(sessionId, "Count")]).toEqual(["cancelled", "max_turn_requests"]);
  await expect(prompt(sessionId, "Fail")).rejects.toThrow("No more.");
  expect([await prompt(sessionId, "Echo"), said("agent_message")]).toEqual([
    "end_turn",
    expect.stringContaining("Echo: hi"),
  ]);
});

test("an editor sends a picture, and refuses a plan", async () => {
  const place = await project([{ code: `finish([{ goal: "Mend a.txt", post: ["${check}"] }])` }]);
  const { agent, open, said, asked } = await editor(place, [], ["reject"]);
  const picture = { type: "image", mimeType: "image/png", data: png.toString("base64") } as const;
  await agent.request("session/prompt", {
    sessionId: await open(),
    prompt: [{ type: "text", text: "/plan Mend it" }, picture],
  });
  expect([asked.length, said("agent_message")]).toEqual([1, "The plan was refused, so none of it ran."]);
  expect(JSON.stringify(place.provider.requests[0]!.body)).toContain(picture.data);
});
