// The `buffer` package converts text and compares bytes in loops that take seconds a megabyte in QuickJS, and it has
// no base64url. Those parts are replaced here.
import { Buffer as PackagedBuffer } from "buffer/index.js";
import { fromBase64, toBase64 } from "./bytes.ts";
import { define } from "./define.ts";
import { native } from "./native.ts";

export const Buffer = PackagedBuffer as unknown as BufferConstructor;

const { from, byteLength, isEncoding } = Buffer;
const { write, equals } = Buffer.prototype;
const encodingOf = (name: unknown): string => (typeof name === "string" && name ? name : "utf8");

function encode(text: string, encoding: string): Uint8Array<ArrayBuffer> {
  if (encoding === "base64") {
    try {
      return fromBase64(text);
    } catch {
      // Node accepts more than the standard does, such as the URL alphabet and stray characters.
    }
  }
  return fromBase64(native("encode", text, encoding));
}

function toText(this: Buffer, encoding = "utf8", start = 0, end = this.length): string {
  const base64 = toBase64(
    new Uint8Array(this.buffer, this.byteOffset, this.length).subarray(Math.max(start, 0), Math.max(end, 0)),
  );
  return encoding === "base64" ? base64 : native("decode", base64, `${encoding}`);
}

Object.assign(Buffer, {
  from(value: unknown, ...rest: unknown[]): Buffer {
    if (typeof value !== "string") return Reflect.apply(from, Buffer, [value, ...rest]);
    return Object.setPrototypeOf(encode(value, encodingOf(rest[0])), Buffer.prototype);
  },
  of: (...bytes: number[]): Buffer => Buffer.from(bytes),
  byteLength: (value: string | Buffer, encoding?: unknown): number =>
    typeof value === "string" ? native("byteLength", value, encodingOf(encoding)) : byteLength(value),
  isEncoding: (name: string): boolean => isEncoding(name) || /^base64url$/i.test(name),
});

define(Buffer.prototype, {
  toString: toText,
  toLocaleString: toText,
  equals(this: Buffer, other: unknown): boolean {
    if (!(other instanceof Uint8Array)) return equals.call(this, other);
    return this.length === other.length && toBase64(this) === toBase64(other);
  },
  write(this: Buffer, text: string, ...rest: unknown[]): number {
    const encoding = rest.at(-1);
    if (encoding !== "base64" && encoding !== "base64url") return write.call(this, text, ...rest);
    const [offset = 0, length = Infinity] = rest.slice(0, -1) as number[];
    const bytes = encode(text, encoding).subarray(0, Math.min(length, this.length - offset));
    this.set(bytes, offset);
    return bytes.length;
  },
});
