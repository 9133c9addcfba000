// Encodings, digests and randomness. Bytes travel as base64.
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { number, oneOf, text } from "./input.ts";

const bytes = (base64: unknown): Buffer => Buffer.from(text(base64), "base64");
const encodingOf = (name: unknown): BufferEncoding => text(name, 100) as BufferEncoding;

/** Whether a decoder holds no part of a character and no mode, so that a new one could take over. */
function isAtRest(decoder: InstanceType<typeof TextDecoder>): boolean {
  try {
    return decoder.encoding !== "iso-2022-jp" && decoder.decode() === "";
  } catch {
    return false;
  }
}

export const bytesOperations = {
  encode: (string: unknown, encoding: unknown): string =>
    Buffer.from(text(string), encodingOf(encoding)).toString("base64"),
  decode: (base64: unknown, encoding: unknown): string => bytes(base64).toString(encodingOf(encoding)),
  byteLength: (string: unknown, encoding: unknown): number => Buffer.byteLength(text(string), encodingOf(encoding)),
  encodeInto(string: unknown, room: unknown): { read: number; base64: string } {
    const source = text(string);
    const target = Buffer.alloc(Math.min(number(room), 3 * source.length));
    const { read, written } = new TextEncoder().encodeInto(source, target);
    return { read, base64: target.toString("base64", 0, written) };
  },
  decoderEncoding: (label: unknown): string => new TextDecoder(text(label, 1000)).encoding,
  decodeText(
    base64: unknown,
    encoding: unknown,
    fatal: unknown,
    ignoreBOM: unknown,
    stream: unknown,
  ): { decoded: string; atRest: boolean } {
    const decoder = new TextDecoder(text(encoding, 100), { fatal: fatal === true, ignoreBOM: ignoreBOM === true });
    return { decoded: decoder.decode(bytes(base64), { stream: stream === true }), atRest: isAtRest(decoder) };
  },
  digest: (algorithm: unknown, base64: unknown): string =>
    createHash(oneOf(algorithm, ["SHA-1", "SHA-256", "SHA-384", "SHA-512"]).replace("-", ""))
      .update(bytes(base64))
      .digest("base64"),
  randomUUID: (): string => randomUUID(),
  randomBytes(count: unknown): string {
    if (number(count) <= 65_536) return randomBytes(number(count)).toString("base64");
    throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
  },
};
