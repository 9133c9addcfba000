// The guest in a confined process, which talks to the host over two descriptors.
import { readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { setImmediate } from "node:timers";
import { setFlagsFromString } from "node:v8";
import { createContext, runInContext } from "node:vm";
import { requireFromProject } from "../../modules.ts";
import { descriptors } from "../protocol.ts";
import { poll, startGuest } from "./guest.ts";
import { quiet, request } from "./link.ts";

const buffer = Buffer.allocUnsafe(2 ** 18);

/** The host has gone, or half a message is lost. */
function die(error?: unknown): never {
  if (error) writeSync(2, String(error));
  return process.exit(1);
}

function send(line: string): void {
  try {
    const text = `${line}\n`;
    let sent = writeSync(descriptors.data, text);
    if (sent === Buffer.byteLength(text)) return;
    for (const bytes = Buffer.from(text); sent < bytes.length; ) sent += writeSync(descriptors.data, bytes, sent);
  } catch (error) {
    die(error);
  }
}

function receive(): string {
  const chunks: Buffer[] = [];
  try {
    for (;;) {
      const length = readSync(descriptors.data, buffer, 0, buffer.length, null);
      if (length === 0) return die();
      if (buffer[length - 1] === 10 && chunks.length === 0) return buffer.toString(undefined, 0, length);
      chunks.push(Buffer.from(buffer.subarray(0, length)));
      if (buffer[length - 1] === 10) return Buffer.concat(chunks).toString();
    }
  } catch (error) {
    return die(error);
  }
}

let collectorContext: object | undefined;

function collectGarbage(): void {
  if (!collectorContext) setFlagsFromString("--expose-gc");
  // A weak reference holds its object until a microtask checkpoint. This context has its own, after each script.
  collectorContext ??= createContext({}, { microtaskMode: "afterEvaluate" });
  for (const script of ["0", "gc()"]) runInContext(script, collectorContext);
}

/** Node has no public way to read a blob at once, and its own reader does so for one that is in memory. */
function bytesOf(blob: Blob): Buffer {
  const key = Object.getOwnPropertySymbols(blob).find(({ description }) => description === "kHandle");
  const reader = key && Reflect.get(blob, key).getReader?.();
  const parts: Buffer[] = [];
  let size = 0;
  for (let pulls = 0; reader && size < blob.size && pulls < 1e6; pulls++) {
    let isAnswered = false;
    reader.pull((_: number, part?: ArrayBuffer) => {
      isAnswered = true;
      if (part) parts.push(Buffer.from(part));
      size += part?.byteLength ?? 0;
    });
    if (!isAnswered) break;
  }
  if (size < blob.size) throw new TypeError("This Blob is not in memory. Use new Blob([await blob.arrayBuffer()]).");
  return Buffer.concat(parts);
}

/** A script cannot import by itself. `compiled` is what V8 made of this program, if the host does not have that yet. */
export function main(importUrl: (url: string) => Promise<Record<string, unknown>>, compiled?: Buffer): void {
  startGuest({
    send,
    receive,
    spareFrames: 200,
    collectGarbage,
    bytesOf,
    import: async (name) => importUrl(await request("locate", [name], quiet)),
    require: requireFromProject,
  });
  if (compiled) request("compiled", [compiled.toString("base64")], quiet);
  poll();
  // A cell that is already waiting starts first.
  setImmediate(() =>
    new Socket({ fd: descriptors.bell, writable: false }).on("data", poll).on("close", () => process.exit()),
  );
}
