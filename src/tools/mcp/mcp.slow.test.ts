import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { proxy } from "../../../test/support/proxy.ts";
import { scripted } from "../../testing/index.ts";
import { Caller } from "../fixtures/agents.ts";
import { disposed, folderWith, workspace } from "../fixtures/workspace.ts";
import { fixture, reference } from "./fixtures/servers.ts";
import { mcp } from "./mcp.ts";

async function listen(handler?: Parameters<typeof createServer>[1]) {
  const server = createServer({}, handler).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return { server, port: (server.address() as AddressInfo).port };
}

async function serve(transport: "streamableHttp" | "sse", given?: number) {
  const free = await listen();
  await promisify(free.server.close.bind(free.server))();
  const port = given ?? free.port;
  const { command, args } = reference("everything", transport);
  const child = spawn(command, args, { env: { PORT: String(port) }, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  await new Promise((ready) => child.stderr.on("data", (text) => /on port/.test(text) && ready(0)));
  return { child, port, url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}` };
}

it("does not time out a tool that reports progress for over a minute, over stdio or HTTP", async () => {
  const places = [reference("everything"), { url: (await serve("streamableHttp")).url }];
  const calls = places.map((place) =>
    disposed(mcp({ ...place, seconds: 20 })).callTool("trigger-long-running-operation", { duration: 65, steps: 13 }),
  );
  for (const said of await Promise.all(calls)) expect(said).toContain("completed");
}, 120_000);

it.each(["streamableHttp", "sse"] as const)("works from a cell over %s", async (transport) => {
  const server = mcp({ url: (await serve(transport)).url, type: transport === "sse" ? "sse" : "http" });
  const model = scripted('finish(await this.server.echo({ message: "hi" }))');
  expect(await disposed(new Caller(server, { model })).work()).toBe("Echo: hi");
});

it.each(["streamableHttp", "sse"] as const)("goes through HTTP_PROXY over %s", async (transport) => {
  const { url } = await serve(transport);
  const { asked } = await proxy();
  const server = mcp({ url, type: transport === "sse" ? "sse" : "http" });
  try {
    expect(await server.callTool("echo", { message: "hi" })).toBe("Echo: hi");
  } finally {
    await server[Symbol.asyncDispose]();
  }
  expect(asked[0]).toBe(`${transport === "sse" ? "GET" : "POST"} ${url}`);
});

it("finds an HTTP server again after that restarts", async () => {
  const { child, port, url } = await serve("streamableHttp");
  const server = disposed(mcp({ url }));
  await server.callTool("echo", { message: "a" });
  child.kill("SIGKILL");
  await once(child, "exit");
  await serve("streamableHttp", port);
  await expect(server.callTool("echo", { message: "b" })).rejects.toMatchObject({ code: "provider" });
  expect(await server.callTool("echo", { message: "c" })).toBe("Echo: c");
});

it("sends headers to the server, and not after a redirect to another", async () => {
  const seen: string[] = [];
  const other = await listen((_, response) => response.end(String(seen.push("other"))));
  const { port } = await listen((request, response) => {
    seen.push(String(request.headers["x-api-key"]));
    response.writeHead(307, { location: `http://127.0.0.1:${other.port}/` }).end();
  });
  const server = mcp({ url: `http://127.0.0.1:${port}/`, headers: { "x-api-key": "key" } });
  await expect(server.callTool("a")).rejects.toMatchObject({ code: "provider" });
  expect(new Set(seen)).toEqual(new Set(["key"]));
});

it("uses the filesystem and memory servers from one .mcp.json", async () => {
  const dir = folderWith({ "note.txt": "Ada" });
  const memory = { ...reference("memory"), env: { MEMORY_FILE_PATH: join(dir, "graph.jsonl") } };
  const mcpServers = { disk: reference("filesystem", dir), memory };
  const config = join(folderWith({ ".mcp.json": JSON.stringify({ mcpServers }) }), ".mcp.json");
  const model = scripted(`const { content } = await this.server.disk_read_text_file({ path: "${dir}/note.txt" });
    await this.server.memory_create_entities({ entities: [{ name: content, entityType: "person", observations: [] }] });
    finish((await this.server.memory_read_graph()).entities[0].name)`);
  expect(await disposed(new Caller(mcp({ config }), { model })).work()).toBe("Ada");
  expect(readFileSync(join(dir, "graph.jsonl"), "utf8")).toContain("Ada");
});

it("lets a program end that never disposes its servers", async () => {
  const places = JSON.stringify([reference("everything"), { url: (await serve("streamableHttp")).url }]);
  const source = `import { mcp } from ${JSON.stringify(new URL("mcp.ts", import.meta.url))};
    for (const place of ${places}) console.log(await mcp(place).callTool("echo", { message: "hi" }));`;
  const args = ["--import", "tsx", "--input-type=module", "-e", source];
  expect((await promisify(execFile)(process.execPath, args, { timeout: 50_000 })).stdout).toBe("Echo: hi\nEcho: hi\n");
}, 60_000);

it("hides a variable that a file was lent, whatever the file calls it", async () => {
  const args = ["-e", "console.error('No access with', process.argv[1])", "$" + "{PAT}"];
  const file = JSON.stringify({ mcpServers: { git: { command: process.execPath, args } } });
  const config = join(folderWith({ ".mcp.json": file }), ".mcp.json");
  const server = disposed(mcp({ config, server: "git", variables: { PAT: "pat-0123456789" } }));
  await expect(server.callTool("a")).rejects.toThrow("No access with [hidden]");
});

it.each([false, true])("reports a crash, starts again, and hides keys (in an environment: %s)", async (inside) => {
  const environment = inside ? workspace().environment : undefined;
  const server = disposed(mcp({ ...fixture("odd"), env: { API_KEY: "sk-0123456789" }, environment }));
  await expect(server.callTool("crash")).rejects.toThrow(/may have taken effect.*out of cheese/s);
  await expect(server.callTool("leak")).rejects.toThrow("leak failed: [hidden]");
  await expect(mcp({ command: "no-such-program", environment }).callTool("a")).rejects.toThrow("could not be started");
});

it("tells the server when a call is cancelled", async () => {
  const server = disposed(mcp(fixture("odd")));
  // The server reads requests in order, so once it has answered a later one it has the one that hangs.
  const model = scripted(`const job = this.jobs.start("wait", () => this.server.hang());
    await this.server.cancelled(); await this.server.cancelled(); job.cancel(); finish(await this.server.cancelled())`);
  expect(await new Caller(server, { model }).work()).toBe("1");
});

it("gives up on a call that has been silent too long", async () => {
  const server = disposed(mcp({ ...fixture("odd"), seconds: 2 }));
  await expect(server.callTool("hang")).rejects.toMatchObject({ code: "limit" });
});

it("works on beside a server that cannot start, a faulty entry and tools that bend the specification", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const servers = { gone: { command: "no-such-program" }, blank: { url: "TODO" }, bent: fixture("bent") };
  const config = join(folderWith({ ".mcp.json": JSON.stringify(servers) }), ".mcp.json");
  const server = mcp({ config, confirm: ["gone_delete", "blank_send"] });
  const model = scripted(`const s = this.server; const lost = await s.bent_lost(); await s.listResources();
    finish([await s.bent_empty(), await s.bent_none({ a: 1 }), await s.bent_choice({ a: "" }), await s.bent_flags({ c: 1 }),
      lost.n, lost.$content])`);
  const more = expect.stringContaining("More.");
  expect(await disposed(new Caller(server, { model })).work()).toEqual(["empty", "none", "choice", "flags", 1, more]);
  expect(model.requests[0]?.text).toMatch(/out of use.*blank, gone/);
  expect(warn.mock.calls.flat()).toEqual([expect.stringContaining("blank"), expect.stringContaining("gone could not")]);
  await expect(server.callTool("gone_read")).rejects.toThrow("could not be started");
});
