import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { Desk, deskModel } from "../fixtures/desk.ts";
import { destination } from "./destination.ts";
import { flushTraces } from "./start.ts";

afterEach(() => void vi.unstubAllEnvs());

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("the variable alone sends spans, calls go on while the collector hangs, and a passing fault loses none", async () => {
  const names: string[] = [];
  let refusing = false;
  let held: (() => void) | undefined;
  const url = await serve(async (request, response) => {
    const body: any = await json(request);
    if (refusing) return void response.writeHead(401, "No such key: secret").end("secret");
    if (!held) return void (held = () => response.writeHead(503).end());
    for (const span of body.resourceSpans[0].scopeSpans[0].spans) names.push(span.name);
    response.end("{}");
  });
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warning.mockRestore());
  const handle = () => new Desk({ model: deskModel(), check: false }).handle("o");
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", `${url}/?token=secret`);
  await handle();
  await expect.poll(() => held, { timeout: 30_000 }).toBeDefined();
  expect(await handle()).toBe("o");
  vi.stubEnv("OTEL_SDK_DISABLED", "true");
  await handle();
  held!();
  await expect.poll(async () => (await flushTraces(), names.length), { timeout: 30_000 }).toBe(30);
  expect(names.filter((name) => name === "invoke_agent Desk")).toHaveLength(2);
  expect(warning).not.toHaveBeenCalled();
  expect(Object.keys((globalThis as any)[Symbol.for("opentelemetry.js.api.1")] ?? {})).toEqual([]);

  refusing = true;
  vi.stubEnv("OTEL_SDK_DISABLED", "");
  for (const _ of [1, 2]) await handle().then(flushTraces);
  const message = `Spans could not be sent to the collector at ${url}: HTTP 401. Calls are not affected.`;
  await expect.poll(() => warning.mock.calls, { timeout: 30_000 }).toEqual([[message]]);
});

test("the standard variables are read, and a wrong one is named without its value", () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_ENDPOINT", "https://collector.test/otlp/");
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20YQ==, team = a");
  expect(destination()).toMatchObject({
    url: "https://collector.test/otlp/v1/traces",
    headers: { Authorization: "Basic YQ==", team: "a" },
  });
  vi.stubEnv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "https://collector.test/mine");
  expect(destination().url).toBe("https://collector.test/mine");
  vi.stubEnv("OTEL_EXPORTER_OTLP_HEADERS", "key=sec%0Aret");
  expect(destination).toThrow(/^OTEL_EXPORTER_OTLP_HEADERS must be HTTP headers, as in name=value,other=value.$/);
  vi.stubEnv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc");
  expect(destination).toThrow("For grpc, register an SDK");
  vi.stubEnv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "localhost:4318");
  expect(destination).toThrow("must be an address");
});
