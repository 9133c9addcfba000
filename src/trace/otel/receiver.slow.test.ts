import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const python = process.env.LACUNA_TEST_OTLP_PYTHON;

async function program(ending: string, port: number, env = {}) {
  const child = spawn(process.execPath, ["--import", "tsx", fixture("program.ts"), ending], {
    env: { ...process.env, OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, ...env },
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, code };
}

async function receiver() {
  const child = spawn(python!, [fixture("receiver.py")], { stdio: ["ignore", "pipe", "ignore"] });
  onTestFinished(() => void child.kill());
  const lines = createInterface(child.stdout);
  const port = Number((await once(lines, "line"))[0]);
  const requests: any[] = [];
  lines.on("line", (line) => requests.push(JSON.parse(line)));
  const spans = () => requests.flatMap((request) => request.resourceSpans[0].scopeSpans[0].spans);
  return { port, requests, spans };
}

const attributes = (of: any) => Object.fromEntries(of.attributes.map(({ key, value }: any) => [key, value]));

describe.skipIf(!python)("a receiver built on opentelemetry-proto", () => {
  test.each([
    ["http/json", "return", 0],
    ["http/protobuf", "return", 0],
    ["http/json", "throw", 1],
    ["http/protobuf", "throw", 1],
  ])("gets a whole trace over %s from a program that ends by %s", async (protocol, ending, code) => {
    const { port, requests, spans } = await receiver();
    const ran = await program(ending, port, {
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer%20abc",
      OTEL_SERVICE_NAME: "shop",
      OTEL_RESOURCE_ATTRIBUTES: "service.name=other,stage=test",
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
    });
    expect(ran).toMatchObject({ code, stdout: "größe-7\n" });
    await expect.poll(() => spans().length, { timeout: 20_000 }).toBe(15);
    expect(requests[0]).toMatchObject({ path: "/v1/traces", authorization: "Bearer abc" });
    expect(attributes(requests[0].resourceSpans[0].resource)).toMatchObject({
      "service.name": { stringValue: "shop" },
      stage: { stringValue: "test" },
    });
    const [root, ...others] = spans().toReversed();
    expect([root.name, root.parentSpanId, atob(root.traceId).length]).toEqual(["invoke_agent Desk", undefined, 16]);
    expect(Math.abs(Number(root.endTimeUnixNano) / 1e6 - Date.now())).toBeLessThan(3_600_000);
    for (const span of others) {
      const parent = spans().find(({ spanId }) => spanId === span.parentSpanId);
      expect(span.traceId).toBe(root.traceId);
      expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(parent.startTimeUnixNano));
      // The SDK rounds each span's start down to a millisecond, and adds its exact duration.
      expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(parent.endTimeUnixNano) + 1_000_000n);
    }
    const [chat, refund] = spans();
    expect(chat.kind).toBe("SPAN_KIND_CLIENT");
    expect(attributes(chat)).toMatchObject({
      "gen_ai.usage.input_tokens": { intValue: "100" },
      "lacuna.usage.usd": { doubleValue: 0.25 },
      "gen_ai.response.finish_reasons": { arrayValue: { values: [{ stringValue: "tool_call" }] } },
    });
    expect(refund.status).toEqual({ code: "STATUS_CODE_ERROR", message: "No refund for größe-7" });
  });

  test("gets the open spans of a program that exits in the middle of a call", async () => {
    const { port, spans } = await receiver();
    expect(await program("midway", port)).toMatchObject({ code: 3 });
    await expect.poll(() => spans().at(-1)?.name, { timeout: 20_000 }).toBe("invoke_agent Desk");
    expect(attributes(spans().at(-1))["error.type"]).toEqual({ stringValue: "interrupted" });
  });
});

test.each(["never answers", "hangs up"])("a program ends as usual when its collector %s", async (fault) => {
  const server = createServer((socket) => {
    socket.on("error", () => {}).resume();
    if (fault === "hangs up") socket.destroy();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const ran = await program("return", (server.address() as AddressInfo).port);
  expect(ran).toMatchObject({ code: 0, stdout: "größe-7\n" });
  expect(ran.stderr.match(/Spans could not be sent/g)).toHaveLength(1);
});
