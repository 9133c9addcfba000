import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { inspect } from "node:util";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { type Dispatcher, getGlobalDispatcher, MockAgent, ProxyAgent, setGlobalDispatcher } from "undici";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { proxy } from "../../test/support/proxy.ts";
import { proxyFor } from "../values/http.ts";
import { Conversation, failure, serve } from "./fixtures/conversation.ts";

afterEach(() => void vi.unstubAllEnvs());

const chunk = { choices: [{ delta: { content: "Grüße" }, finish_reason: "stop" }] };
const stream = `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;

function useDispatcher(dispatcher: Dispatcher): void {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  onTestFinished(() => setGlobalDispatcher(before));
}

async function saidBy(model: string): Promise<unknown> {
  const talk = new Conversation(model);
  await talk.turn();
  return talk.deltas.map((delta) => (delta.type === "text" ? delta.text : "")).join("");
}

test.each(Object.entries({ gzip: gzipSync, br: brotliCompressSync, deflate: deflateSync }))(
  "a reply compressed with %s is read",
  async (encoding, pack) => {
    const server = createServer((_request, response) =>
      response.writeHead(200, { "content-type": "text/event-stream", "content-encoding": encoding }).end(pack(stream)),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    vi.stubEnv("LACUNA_BASE_URL", `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`);
    expect(await saidBy("compatible/model")).toBe("Grüße");
  },
);

test.each(["anthropic", "openai", "google", "compatible"] as const)(
  "%s goes through HTTP_PROXY with its login, unless NO_PROXY lists the host",
  async (api) => {
    const server = await serve(api, () => ({ text: "ok" }));
    const { asked, logins } = await proxy({ login: "me:p%40ss" });
    expect(await saidBy(server.model)).toBe("ok");
    expect(asked).toEqual([expect.stringContaining(`POST ${new URL(server.url).origin}/`)]);
    expect(logins).toEqual([`Basic ${btoa("me:p@ss")}`]);
    vi.stubEnv("NO_PROXY", "example.test, 127.0.0.1");
    expect(await saidBy(server.model)).toBe("ok");
    expect([asked.length, server.requests.length]).toEqual([1, 2]);
  },
);

test("an https address is tunnelled through HTTPS_PROXY, and a refusal is told at once, without the password", async () => {
  const { host } = new URL((await serve("compatible", [])).url);
  const { asked } = await proxy({ login: "me:hunter2", refuse: 403 });
  vi.stubEnv("HTTP_PROXY", undefined);
  vi.stubEnv("LACUNA_BASE_URL", `https://${host}/v1`);
  const error = await failure(saidBy("compatible/model"));
  expect(asked).toEqual([`CONNECT ${host}`]);
  expect(error.message).toMatch(/403.*HTTPS_PROXY/);
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
});

test("the program's own proxy dispatcher wins over the environment", async () => {
  const server = await serve("compatible", [{ text: "ok" }]);
  const own = await proxy();
  useDispatcher(new ProxyAgent(own.url));
  const named = await proxy();
  expect(await saidBy(server.model)).toBe("ok");
  expect([own.asked.length, named.asked.length]).toEqual([1, 0]);
});

test("undici's MockAgent can match a request by its body", async () => {
  const server = await serve("compatible", []);
  const mock = new MockAgent();
  mock.disableNetConnect();
  const request = { method: "POST", path: /completions/, body: /"messages"/ };
  mock.get(new URL(server.url).origin).intercept(request).reply(200, stream);
  useDispatcher(mock);
  expect(await saidBy(server.model)).toBe("Grüße");
});

test("a proxy needs no scheme, and one on another machine is not used for this machine's servers", async () => {
  await proxy();
  vi.stubEnv("HTTP_PROXY", "proxy.test:3128");
  expect(proxyFor(new URL("http://models.test"))?.url).toBe("http://proxy.test:3128/");
  for (const host of ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"]) {
    expect(proxyFor(new URL(`http://${host}:11434`))).toBeUndefined();
  }
});

test("a variable that names no HTTP proxy is refused by name, without its value", async () => {
  const server = await serve("compatible", []);
  vi.stubEnv("http_proxy", (await proxy({ login: "me:hunter2" })).url.replace("http", "ftp"));
  const error = await failure(saidBy(server.model));
  expect(error).toMatchObject({ code: "invalid", message: expect.stringContaining("http_proxy must be") });
  expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
});
