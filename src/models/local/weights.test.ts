import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { cutOnceSaved } from "../../../test/support/download.ts";
import { checkpoint } from "./fixtures/checkpoint.ts";
import { hub } from "./fixtures/hub.ts";
import { fetchFiles } from "./hub.ts";
import { findWeights } from "./weights.ts";

const data = randomBytes(50_000);
const one = { "tiny-Q4_K_M.gguf": data };
const isFile = (request: { url?: string }) => request.url!.includes("/resolve/");
const holdsData = (path: string) => readFileSync(path).equals(data);

test("a fetched model needs no hub the next time", async () => {
  const { close } = await hub(one);
  const path = await findWeights("acme/tiny");
  close();
  expect(await findWeights("acme/tiny:q4_k_m")).toBe(path);
  expect(holdsData(path)).toBe(true);
});

test("a dropped connection does not restart the download", async () => {
  const { downloads } = await hub(one, (request, response) => {
    if (!isFile(request) || request.headers.range) return false;
    response.writeHead(200, { "content-length": data.length }).write(data.subarray(0, 20_000));
    return cutOnceSaved(response, 20_000);
  });
  expect(holdsData(await findWeights("acme/tiny"))).toBe(true);
  expect(downloads().at(-1)?.headers.range).toBe("bytes=20000-");
});

test("a killed run's lock and half file do no harm, even if the hub ignores ranges", async () => {
  const { cache } = await hub(one, (request, response) => isFile(request) && response.end(data));
  const folder = join(cache, "models/acme/tiny");
  mkdirSync(join(folder, "lock"), { recursive: true });
  utimesSync(join(folder, "lock"), 0, 0);
  writeFileSync(join(folder, "tiny-Q4_K_M.gguf.part"), data.subarray(0, 999));
  expect(holdsData(await findWeights("acme/tiny"))).toBe(true);
});

test("a run killed after its last byte is not fetched again", async () => {
  const { cache, downloads } = await hub(one);
  mkdirSync(join(cache, "models/acme/tiny"), { recursive: true });
  writeFileSync(join(cache, "models/acme/tiny/tiny-Q4_K_M.gguf.part"), data);
  expect(holdsData(await findWeights("acme/tiny"))).toBe(true);
  expect(downloads()).toEqual([]);
});

test("damaged bytes never become a model", async () => {
  const { cache } = await hub(one, (request, response) => isFile(request) && response.end(Buffer.alloc(data.length)));
  await expect(findWeights("acme/tiny")).rejects.toThrow(/checksum/);
  expect(readdirSync(join(cache, "models/acme/tiny"))).toEqual(["lock"]);
});

test("a hub that keeps failing is given up on", async () => {
  await hub(one, (request, response) => isFile(request) && response.writeHead(503).end());
  await expect(findWeights("acme/tiny")).rejects.toThrow(/tiny-Q4_K_M.gguf answered 503. Try again later/);
});

test("two callers do not write one file at once", async () => {
  const { downloads } = await hub(one);
  const paths = await Promise.all([findWeights("acme/tiny"), findWeights("acme/tiny")]);
  expect(paths.map(holdsData)).toEqual([true, true]);
  expect(downloads()).toHaveLength(1);
});

test("a quantization is not mistaken for a longer one or a projector, and all its shards come", async () => {
  const names = ["a-BF16.gguf", "mmproj-F16.gguf", "F16/a-F16-00001-of-00002.gguf", "F16/a-F16-00002-of-00002.gguf"];
  await hub(Object.fromEntries(names.map((name) => [name, data])));
  const path = await findWeights("acme/tiny:F16");
  expect(basename(path)).toBe("a-F16-00001-of-00002.gguf");
  expect(readdirSync(dirname(path)).filter((name) => name !== "lock")).toHaveLength(2);
  await expect(findWeights("acme/tiny:Q2_K")).rejects.toThrow(/no Q2_K GGUF file.*a-BF16\.gguf/);
});

test("the token reaches the hub and never an error", async () => {
  const { requests } = await hub(one, (request, response) =>
    response.writeHead(403).end(request.headers.authorization),
  );
  vi.stubEnv("HF_TOKEN", "hf_made_up\n");
  const error = await findWeights("acme/tiny").catch((caught) => caught);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer hf_made_up"]);
  expect(error).toMatchObject({ code: "provider", retryable: false });
  expect(error.message).toMatch(/403.*needs HF_TOKEN/);
  expect(error.message).not.toContain("hf_made_up");
});

test("a long download is not silent", async () => {
  await hub({ "tiny-Q8_0.gguf": Buffer.alloc(11e6) });
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await findWeights("acme/tiny");
  expect(write.mock.calls.join("")).toContain("100% of 11 MB");
});

test("a repository with only safetensors is refused with what to do, before any download", async () => {
  const { downloads } = await hub(checkpoint());
  await expect(findWeights("acme/tiny")).rejects.toThrow(/no GGUF file.*safetensors.*-GGUF.*convert_hf_to_gguf/);
  expect(downloads()).toEqual([]);
});

test("a file that a mirror lacks is named, with where to save it", async () => {
  await hub(checkpoint());
  const fetching = fetchFiles("acme/tiny", () => ["config.json", "onnx/model.onnx"]);
  await expect(fetching).rejects.toThrow(/has no onnx\/model.onnx.*HF_ENDPOINT.*tiny as model.onnx/);
});

test("a wrong name or a hub out of reach says what to do", async () => {
  const { close } = await hub(one);
  await expect(findWeights("llama")).rejects.toThrow(/default, .*owner\/repo/);
  await expect(findWeights("acme/../tiny")).rejects.toMatchObject({ code: "invalid" });
  await expect(findWeights("absent.gguf")).rejects.toThrow(/no model file at .*absent\.gguf/);
  close();
  await expect(findWeights("acme/tiny")).rejects.toThrow(/Cannot reach .*HF_ENDPOINT/);
});
