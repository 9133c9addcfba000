// After `process.exit` or an uncaught error nothing asynchronous runs, so OpenTelemetry's exporters cannot send.
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import type { Destination } from "./destination.ts";

/** The address and headers come on stdin, since other users can read a process's arguments. */
const post = `const { url, headers, bodies } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  for (const body of bodies) require(new URL(url).protocol.slice(0, -1))
    .request(url, { method: "POST", headers, agent: false }, (response) => response.resume())
    .end(Buffer.from(body, "base64"));`;

/** Has another process post the batches, and blocks until it has, or for `timeout` milliseconds. */
export function sendAtExit(batches: ReadableSpan[][], to: Destination, timeout: number): void {
  // In a program that was compiled into one file, `execPath` is that program.
  if (batches.length === 0 || !/^node/i.test(basename(process.execPath))) return;
  const serializer = to.protobuf ? ProtobufTraceSerializer : JsonTraceSerializer;
  const bodies = batches.map((spans) => Buffer.from(serializer.serializeRequest(spans) ?? []).toString("base64"));
  const headers = { ...to.headers, "content-type": to.protobuf ? "application/x-protobuf" : "application/json" };
  const input = JSON.stringify({ url: to.url, headers, bodies });
  const env = { ...process.env, NODE_OPTIONS: "" };
  spawnSync(process.execPath, ["-e", post], { input, env, timeout, windowsHide: true });
}
