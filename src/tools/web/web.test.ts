import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { proxy } from "../../../test/support/proxy.ts";
import { createGate } from "../../environment/allow-list.ts";
import { scripted } from "../../testing/index.ts";
import { Researcher } from "./fixtures/researcher.ts";
import { fetchBounded } from "./request.ts";
import { Web } from "./web.ts";

async function site(handle: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { requests, port, url: `http://127.0.0.1:${port}`, allow: [`127.0.0.1:${port}`] };
}

const serving = (body: string | Buffer, type = "text/html", headers = {}) =>
  site((_request, response) => response.writeHead(200, { "content-type": type, ...headers }).end(body));

test("a page becomes text with its headings, links, lists and tables", async () => {
  const { url, allow } = await serving(`<title>Tea &amp; me</title><style>p{}</style><nav><a href=/>Home</a></nav>
    <h1>Green   tea</h1><p>See <a href="/a?b=1">the <b>list</b></a>.<script>alert(1)</script><p hidden>secret</p>
    <ul><li>one<li>two &lt;3</ul><table><tr><th>Year<th>Tons<tr><td>2020<td><div>7</div></table><pre>a\n  b</pre>`);
  expect(await new Web({ allow }).read(url)).toEqual({
    url: `${url}/`,
    title: "Tea & me",
    text: `# Green tea\n\nSee [the list](${url}/a?b=1).\n\n- one\n- two <3\n\n| Year | Tons\n| 2020 | 7\n\na\n  b`,
  });
});

test("compressed pages and other character sets are read", async () => {
  const latin = await serving(
    brotliCompressSync(Buffer.from('<meta charset="iso-8859-1">café \x80', "latin1")),
    "text/html",
    {
      "content-encoding": "br",
    },
  );
  expect((await new Web({ allow: latin.allow }).read(latin.url)).text).toBe("café €");
});

test("a page is decoded as its header says, and links keep only what can be read and followed", async () => {
  const links = '<a href="/p"><img src="p.png"></a> <a href="javascript:go()">go</a> <a href="b"><div>a_b</div></a>c';
  const body = Buffer.concat([Buffer.from("b1b1bea9", "hex"), Buffer.from(`<meta charset=utf-8> ${links}`)]);
  const { url, allow } = await serving(body, "text/html; charset=GBK");
  expect((await new Web({ allow }).read(url)).text).toBe(`北京 go\n[a_b](${url}/b)\nc`);
});

test("a long page comes in parts that join up, from one fetch", async () => {
  const whole = "ab😀".repeat(20);
  const { url, allow, requests } = await serving(whole, "text/plain");
  const web = new Web({ allow, maxChars: 7 });
  const parts = [await web.read(url)];
  for (let last = parts[0]; last.next; parts.push(last)) last = await web.read(last.url, last.next);
  expect(parts.map((part) => part.text).join("")).toBe(whole);
  expect(parts.every((part) => part.text.isWellFormed() && part.text.length <= 7)).toBe(true);
  expect(requests).toHaveLength(1);
});

test("the size limit counts decompressed bytes, and ends a body that has no end", async () => {
  const packed = await serving(gzipSync(Buffer.alloc(5e6, "a")), "text/plain", { "content-encoding": "gzip" });
  const endless = await site((_request, response) => response.write("a".repeat(5000)));
  for (const { url, allow } of [packed, endless]) {
    expect(await new Web({ allow, maxBytes: 1000 }).read(url)).toMatchObject({ text: "a".repeat(1000), cut: true });
  }
});

test("a page that nests without end is read up to there", async () => {
  const { url, allow } = await serving(`start${"<div>".repeat(500_000)}end`);
  expect(await new Web({ allow }).read(url)).toMatchObject({ text: "start", cut: true });
});

test("a server that stalls before or in its body hits the time limit", async () => {
  const { url, allow } = await site((request, response) => request.url === "/body" && response.write("a"));
  for (const path of ["/", "/body"]) {
    await expect(new Web({ allow, seconds: 0.2 }).read(url + path)).rejects.toMatchObject({ code: "limit" });
  }
});

test("loopback is refused in every spelling unless it is allowed", async () => {
  const { port, requests } = await serving("inside");
  for (const host of ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"]) {
    await expect(new Web().read(`http://${host}:${port}/`)).rejects.toThrow(/private address/);
  }
  expect(requests).toEqual([]);
});

test("a redirect is held to the same rule", async () => {
  const inner = await serving("inside");
  const { url, allow } = await site((request, response) =>
    response.writeHead(302, { location: request.url === "/loop" ? "/loop" : inner.url }).end(),
  );
  await expect(new Web({ allow }).read(url)).rejects.toThrow(/private address/);
  await expect(new Web({ allow }).read(`${url}/loop`)).rejects.toThrow(/redirects over 5 times/);
  expect(inner.requests).toEqual([]);
  expect(await new Web({ allow: [...allow, ...inner.allow] }).read(url)).toMatchObject({ url: `${inner.url}/` });
});

test("a name is looked up once, and judged by the address that it leads to", async () => {
  const { port, allow, requests } = await serving("inside");
  let lookups = 0;
  const resolve = async () => (lookups++ < 2 ? ["127.0.0.1"] : []);
  const get = (hosts: string[]) =>
    fetchBounded(
      { url: new URL(`http://wiki.localhost:${port}/`) },
      { maxBytes: 100, seconds: 20, gate: createGate(hosts, undefined, resolve) },
    );
  await expect(get(["*"])).rejects.toThrow(/wiki.localhost leads to a private address/);
  expect(String((await get(["*", ...allow])).body)).toBe("inside");
  expect([lookups, requests.length]).toEqual([2, 1]);
});

test("a proxy is given the address that was checked, and nothing that is refused", async () => {
  const { port, allow, requests } = await serving("inside");
  const { asked } = await proxy();
  const get = (hosts: string[]) =>
    fetchBounded(
      { url: new URL(`http://wiki.localhost:${port}/`) },
      { maxBytes: 100, seconds: 20, gate: createGate(hosts, undefined, async () => ["127.0.0.1"]) },
    );
  await expect(get(["*"])).rejects.toThrow(/private address/);
  expect(String((await get(["*", ...allow])).body)).toBe("inside");
  vi.stubEnv("NO_PROXY", "wiki.localhost");
  expect(String((await get(["*", ...allow])).body)).toBe("inside");
  expect(asked).toEqual([`CONNECT 127.0.0.1:${port}`]);
  expect(requests.map(({ headers }) => headers.host)).toEqual(Array(2).fill(`wiki.localhost:${port}`));
});

test("a search goes through the proxy, with the login in its address", async () => {
  const { url, requests } = await serving('{"results":[]}', "application/json");
  const { asked } = await proxy();
  expect(await new Web({ search: url.replace("//", "//me:p%40ss@") }).search("tea")).toEqual([]);
  expect(asked).toEqual([`GET ${url}/search?q=tea&format=json`]);
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa("me:p@ss")}`);
});

test("what cannot be read says why", async () => {
  const pdf = await serving("%PDF-1.7", "application/pdf");
  const gone = await site((_request, response) => response.writeHead(404).end());
  const web = new Web({ allow: [...pdf.allow, ...gone.allow] });
  await expect(web.read(pdf.url)).rejects.toThrow(/is application\/pdf/);
  await expect(web.read(gone.url)).rejects.toThrow(/answered 404/);
  await expect(web.read("data:text/plain,hello")).rejects.toThrow(/starts with http/);
  await expect(web.search("tea")).rejects.toMatchObject({ code: "unsupported" });
  expect(() => new Web({ allowed: [] } as never)).toThrow(/allowed is not an option. Did you mean allow/);
  expect(() => new Web({ search: "bing" })).toThrow(/SearXNG/);
  expect(() => new Web({ search: "brave", apiKey: "", baseUrl: pdf.url })).toThrow(/BRAVE_API_KEY/);
});

const hit = { title: "Tea", url: "https://tea.example/", snippet: "A & B" };

test("SearXNG is asked for JSON, and needs no place on the list", async () => {
  const entry = { title: hit.title, url: hit.url, content: hit.snippet };
  const { url, requests } = await serving(JSON.stringify({ results: [entry, entry] }), "application/json");
  expect(await new Web({ search: `${url}/searx/` }).search("tea & more", 1)).toEqual([hit]);
  expect(requests[0].url).toBe("/searx/search?q=tea+%26+more&format=json");
});

test("SearXNG with blocked engines is a failure, not an empty list", async () => {
  const { url } = await serving(JSON.stringify({ results: [], unresponsive_engines: [["google", "CAPTCHA"]] }));
  await expect(new Web({ search: url }).search("tea")).rejects.toMatchObject({
    retryable: true,
    message: expect.stringContaining("CAPTCHA"),
  });
});

test("the keyed services get their key, and give the same results", async () => {
  let body = "";
  const { url, requests } = await site(async (request, response) => {
    body = await text(request);
    const web = { results: [{ ...hit, description: "<strong>A</strong> &amp; B" }] };
    response.end(JSON.stringify(request.method === "GET" ? { web } : { results: [{ ...hit, content: hit.snippet }] }));
  });
  for (const search of ["brave", "tavily"]) {
    expect(await new Web({ search, apiKey: "k-123", baseUrl: url }).search("tea", 3)).toEqual([hit]);
  }
  expect(requests[0]).toMatchObject({
    url: "/res/v1/web/search?q=tea&count=3",
    headers: { "x-subscription-token": "k-123" },
  });
  expect(requests[1]).toMatchObject({ url: "/search", headers: { authorization: "Bearer k-123" } });
  expect(JSON.parse(body)).toEqual({ query: "tea", max_results: 3 });
});

test("a key follows no redirect and appears in no error", async () => {
  const other = await serving("{}");
  const { url } = await site((_request, response) => response.writeHead(307, { location: other.url }).end("bad k-123"));
  const search = new Web({ search: "brave", apiKey: "k-123", baseUrl: url }).search("tea");
  await expect(search).rejects.toThrow(/307 bad \[key\]/);
  expect(other.requests).toEqual([]);
});

test("a model reads a page through an agent's field, and never sees the key", async () => {
  const { url, allow } = await serving("<title>Tea</title>");
  const model = scripted([{ code: `finish((await this.web.read("${url}")).title)` }]);
  const agent = new Researcher({ model });
  agent.web = new Web({ allow, search: "brave", apiKey: "k-123", baseUrl: url });
  expect(await agent.answer()).toBe("Tea");
  expect(JSON.stringify(model.requests)).toContain("search(query");
  expect(JSON.stringify(model.requests)).not.toContain("k-123");
});
