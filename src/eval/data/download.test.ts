import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cutOnceSaved } from "../../../test/support/download.ts";
import { proxy } from "../../../test/support/proxy.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { download } from "./download.ts";

const data = randomBytes(50_000);
const sha256 = createHash("sha256").update(data).digest("hex");

async function upstream(handle: RequestListener, path = "set/test.bin") {
  const ranges: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    ranges.push(request.headers.range);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("LACUNA_CACHE", tempDir());
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => {
    server.close().closeAllConnections();
    stderr.mockRestore();
    vi.unstubAllEnvs();
  });
  return { ranges, stderr, file: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/f`, path } };
}

test("two callers fetch a file once, and its checksum is recorded", async () => {
  const { file, ranges } = await upstream((_request, response) => response.end(data));
  const [folder] = await Promise.all([download("demo", [file]), download("demo", [file])]);
  expect(readFileSync(join(folder, "SHA256SUMS"), "utf8")).toBe(`${sha256}  set/test.bin\n`);
  expect(readFileSync(join(folder, file.path)).equals(data)).toBe(true);
  expect(ranges).toHaveLength(1);
});

test("a download goes through the proxy, also after a redirect", async () => {
  const { file } = await upstream(({ url }, response) =>
    url === "/f" ? response.writeHead(302, { location: "/f2" }).end() : response.end(data),
  );
  const { asked } = await proxy();
  const folder = await download("demo", [{ ...file, sha256 }]);
  expect(readFileSync(join(folder, file.path)).equals(data)).toBe(true);
  expect(asked).toEqual([`GET ${file.url}`, `GET ${file.url}2`]);
});

test("a connection that breaks again and again is continued while it brings new bytes", async () => {
  const { file, ranges } = await upstream(({ headers }, response) => {
    const from = Number(/\d+/.exec(headers.range ?? "0"));
    response.writeHead(from ? 206 : 200, { "content-length": data.length - from });
    response.write(data.subarray(from, from + 8000));
    if (from + 8000 < data.length) void cutOnceSaved(response, from + 8000);
    else response.end();
  });
  const folder = await download("demo", [{ ...file, sha256 }]);
  expect(readFileSync(join(folder, file.path)).equals(data)).toBe(true);
  expect(ranges.length).toBeGreaterThan(6);
});

test("a cut connection is continued where it broke", async () => {
  const { file, ranges } = await upstream(({ headers }, response) => {
    if (headers.range) return void response.writeHead(206).end(data.subarray(Number(/\d+/.exec(headers.range))));
    response.writeHead(200, { "content-length": data.length }).write(data.subarray(0, 20_000));
    void cutOnceSaved(response, 20_000);
  });
  const folder = await download("demo", [{ ...file, sha256 }]);
  expect(readFileSync(join(folder, file.path)).equals(data)).toBe(true);
  expect(ranges).toEqual([undefined, "bytes=20000-"]);
});

test("a run killed after its last byte does no harm", async () => {
  const { file, ranges } = await upstream(({ headers }, response) =>
    headers.range ? response.writeHead(416).end() : response.end(data),
  );
  const folder = await download("demo", [file]);
  rmSync(join(folder, file.path));
  writeFileSync(join(folder, `${file.path}.part`), data);
  await download("demo", [file]);
  expect(ranges).toEqual([undefined, "bytes=50000-", undefined]);
  expect(readdirSync(join(folder, "set"))).toEqual(["test.bin"]);
});

test("a damaged copy is fetched again, and must match what was recorded", async () => {
  let body = data;
  const { file } = await upstream((_request, response) => response.end(body));
  const path = join(await download("demo", [file]), file.path);
  writeFileSync(path, "edited");
  await download("demo", [file]);
  expect(readFileSync(path).equals(data)).toBe(true);
  writeFileSync(path, "edited");
  body = Buffer.from("something else");
  await expect(download("demo", [file])).rejects.toThrow(/does not match its checksum/);
});

test("bytes that break the pin are refused", async () => {
  const { file } = await upstream((_request, response) => response.end("other"));
  await expect(download("demo", [{ ...file, sha256 }])).rejects.toThrow(/demo\/set\/test.bin does not match/);
});

test("a missing file is asked for once, and the error names --data", async () => {
  const { file, ranges } = await upstream((_request, response) => response.writeHead(404).end());
  await expect(download("demo", [file])).rejects.toThrow(/answered 404.*--data/);
  expect(ranges).toHaveLength(1);
  await expect(download("demo", [{ ...file, path: "../x" }])).rejects.toMatchObject({ code: "invalid" });
});

test("an archive is unpacked without its top folder", async () => {
  const source = tempDir();
  mkdirSync(join(source, "repo-abc/data"), { recursive: true });
  writeFileSync(join(source, "repo-abc/data/a.json"), "[]");
  const packed = execFileSync("tar", ["-czf", "-", "repo-abc"], { cwd: source });
  const { file } = await upstream((_request, response) => response.end(packed), "source.tar.gz");
  expect(readFileSync(join(await download("demo", [file]), "data/a.json"), "utf8")).toBe("[]");
});

test.each([
  [{ "content-length": 12e6 }, "Downloading demo/set/test.bin: 100% of 12 MB"],
  [{}, "Downloading demo/set/test.bin: 12 MB"],
])("a large file shows its progress, given the headers %j", async (headers, line) => {
  const { file, stderr } = await upstream((_request, response) =>
    response.writeHead(200, headers).end(Buffer.alloc(12e6)),
  );
  await download("demo", [file]);
  expect(stderr.mock.calls.join("")).toContain(line);
});
