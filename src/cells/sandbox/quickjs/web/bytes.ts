import { typeError } from "./define.ts";

/** QuickJS has these functions, and Node 20's types do not. */
interface Base64 {
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
  prototype: { toBase64(): string };
}

const base64 = Uint8Array as unknown as Base64;

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> => base64.fromBase64(text);
export const toBase64 = (bytes: Uint8Array): string => base64.prototype.toBase64.call(bytes);

export function isBinary(value: unknown): value is ArrayBufferView | ArrayBufferLike {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer || value instanceof SharedArrayBuffer;
}

/** The memory of a buffer or a view, not a copy. */
export function viewOf(value: unknown): Uint8Array {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (isBinary(value)) return new Uint8Array(value as ArrayBuffer);
  throw typeError("ERR_INVALID_ARG_TYPE", "The data must be an ArrayBuffer, a Buffer, a typed array or a DataView.");
}

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}
