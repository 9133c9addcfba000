import { homedir } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { png } from "../../../test/support/code.ts";
import { Image } from "../../index.ts";
import { folderWith } from "../fixtures/workspace.ts";
import { complaintOf, resultOf } from "./content.ts";
import { serversOf } from "./options.ts";

function read(content: unknown, name = ".mcp.json") {
  const folder = folderWith({ [name]: typeof content === "string" ? content : JSON.stringify(content) });
  return { folder, ...serversOf({ config: join(folder, name) }) };
}

const a = { command: "run", args: ["-y", "1"] };
const url = "http://127.0.0.1:9/mcp";

it.each([
  { a, $schema: "x", description: "No wrapper" },
  { servers: { a }, inputs: [] },
  { mcp: { servers: { a } } },
  { mcp: { a: { type: "local", command: ["run", "-y", "1"] } } },
  { mcpServers: [{ name: "a", ...a }] },
  { name: "a", ...a },
  { mcpServers: { a: { transport: { type: "stdio", ...a } } } },
  { mcpServers: { a: { command: "run", args: ["-y", 1], env: null, cwd: null, url: "" } } },
  { mcpServers: { "//": "A remark", a, b: { type: "http", url: "" }, c: { ...a, enabled: false } } },
  '// Ours\r\n{"mcpServers": { /* one */ "a": {"command": "run", "args": ["-y", "1",],},},}',
])("reads the server in %j", (content) => {
  const { servers, faults } = read(content);
  expect([servers, faults.size]).toMatchObject([[{ label: "a", ...a }], 0]);
});

it.each([
  [{ serverUrl: url }, { url, type: "http" }],
  [
    { httpUrl: url, headers: { n: 1 } },
    { url, headers: { n: "1" } },
  ],
  [{ url, type: "streamableHttp" }, { type: "http" }],
  [{ url, transport: "SSE" }, { type: "sse" }],
  [{ url: "http://127.0.0.1:9/sse" }, { type: "sse" }],
  [
    { url, oauth: { clientId: "c", callbackPort: 3118, scopes: "a b" } },
    { oauth: { clientId: "c", scopes: ["a", "b"] } },
  ],
  [{ command: "run", env: { PORT: 80, ON: true, OFF: null } }, { env: { PORT: "80", ON: "true" } }],
  [{ command: "${A:-${HOME}/run}", description: "${UNUSED}" }, { command: `${homedir()}/run` }],
])("reads the entry %j", (entry, server) => {
  expect(read({ mcp: entry }).servers).toMatchObject([server]);
});

it.each(["", "{}", '{"mcpServers": {}}', '{"a": {"url": " "}}'])("finds no server, and no fault, in %j", (text) => {
  expect(read(text).servers).toEqual([]);
});

it("knows the folders that other programs fill in", () => {
  const { folder, servers } = read(
    { a: { command: "${workspaceFolder}/x", args: ["${CLAUDE_PLUGIN_ROOT}"] } },
    ".vscode/mcp.json",
  );
  expect(servers).toMatchObject([{ command: `${folder}/x`, args: [`${folder}/.vscode`] }]);
});

it("leaves out each entry that cannot be used, and says why", () => {
  const bad = { b: { url: "<your address>" }, c: { command: "${TOKEN}" }, d: 7, e: { type: "ws", url: "ws://a" } };
  const { servers, faults } = read({ mcpServers: { a, ...bad } });
  expect([servers.length, ...faults.values()]).toEqual([
    1,
    ...[/"b".*url must be/, /"c".*TOKEN/, /"d".*command/, /"e".*WebSocket/].map((why) => expect.stringMatching(why)),
  ]);
  expect(() => read('{\n"a": {"command": "x"}\n"b": 1}')).toThrow("not JSON, at line 3");
  expect(() => read({ name: "a package" })).toThrow("must look like");
});

const text = (text: unknown) => ({ type: "text", text });
const image = { type: "image", data: png.toString("base64"), mimeType: "image/png" };
const structuredContent = { n: 1 };

it.each([
  [{ content: [text('{ "n": 1 }')], structuredContent }, '{ "n": 1 }', { n: 1 }],
  [{ content: [text("One.")], structuredContent }, 'One.\n{"n":1}', { n: 1, $content: "One." }],
  [{ content: [image], structuredContent }, [expect.any(Image), '{"n":1}'], { n: 1, $content: [expect.any(Image)] }],
  [{ content: [text("a")], structuredContent: { content: "a" } }, 'a\n{"content":"a"}', { content: "a" }],
  [{ content: [text("Two.")], structuredContent: [1] }, "Two.\n[1]", { value: [1], $content: "Two." }],
  [{ content: [text('{"n":1}')] }, '{"n":1}', { n: 1 }],
  [{ structuredContent }, { n: 1 }, { n: 1 }],
  [{ toolResult: 0 }, 0, 0],
  [{ content: "Bare." }, "Bare.", "Bare."],
  [{ content: null, structuredContent: null }, "", ""],
])("gives all of %j, without an output schema and with one", (result, untyped, typed) => {
  expect([resultOf(result, false), resultOf(result, true)]).toEqual([untyped, typed]);
});

it("keeps what is said of links and resources, and parts of unknown kinds", () => {
  const content = [
    { type: "resource_link", name: "Log", uri: "file:///log", description: "Today's", mimeType: "text/plain" },
    { type: "resource", resource: { uri: "note://1", text: "Hello" } },
    { type: "resource", resource: { uri: "note://2", blob: "AAAA", mimeType: "application/zip" } },
    { type: "json", json: 1 },
    text({ a: 1 }),
  ];
  expect(resultOf({ content }, false)).toEqual([
    "[Log](file:///log) Today's text/plain",
    "From note://1:\nHello",
    expect.objectContaining({ name: "note://2", type: "application/zip", size: 3 }),
    '{"type":"json","json":1}',
    '{"a":1}',
  ]);
  expect(complaintOf({ content: [], structuredContent: { why: "Full" } })).toBe('{"why":"Full"}');
});
