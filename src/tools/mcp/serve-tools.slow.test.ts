import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";

test("the official MCP client lists and calls an agent's methods over stdio", async () => {
  const script = fileURLToPath(new URL("fixtures/shop-server.ts", import.meta.url));
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args: ["--import", "tsx", script] }));
  expect(client.getServerVersion()?.name).toBe("shop");
  expect((await client.listTools()).tools).toMatchObject([{ name: "find", description: "Find an order." }]);
  const { content } = await client.callTool({ name: "find", arguments: { id: "A-1" } });
  expect(JSON.parse(content[0].text)).toEqual({ id: "A-1", placed: "1970-01-01T00:00:00.000Z" });
  expect(await client.callTool({ name: "find", arguments: { id: 1 } })).toMatchObject({ isError: true });
});
