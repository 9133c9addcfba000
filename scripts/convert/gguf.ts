// The GGUF container, version 3: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md

/** A bare number is stored as an unsigned 32-bit integer. */
export type Field = string | boolean | number | { float: number } | string[] | Int32Array;

export interface Tensor {
  name: string;
  /** Outermost dimension first. Vectors are stored as floats, matrices as Q8_0. */
  shape: number[];
}

const alignment = 32;
/** Q8_0 stores 32 weights as one half-precision scale and 32 signed bytes. */
export const blockWeights = 32;
const blockBytes = 34;

/** Everything before the first tensor's data. The tensors must follow in this order, each `padded`. */
export function header(fields: Record<string, Field>, tensors: readonly Tensor[]): Buffer {
  const entries = Object.entries(fields);
  const parts = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(entries.length)];
  for (const [key, value] of entries) parts.push(text(key), field(value));
  let offset = 0;
  for (const { name, shape } of tensors) {
    const weights = shape.reduce((a, b) => a * b, 1);
    const matrix = shape.length > 1;
    parts.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(matrix ? 8 : 0), u64(offset));
    offset += aligned(matrix ? (weights / blockWeights) * blockBytes : weights * 4);
  }
  return padded(Buffer.concat(parts));
}

export function padded(data: Buffer): Buffer {
  return data.length % alignment === 0 ? data : Buffer.concat([data], aligned(data.length));
}

/** The value of each bfloat16, which is the upper half of a float. */
const values = new Float32Array(Uint32Array.from({ length: 1 << 16 }, (_, bits) => bits << 16).buffer);

export function widen(weights: Uint16Array): Buffer {
  return Buffer.from(Float32Array.from(weights, (bits) => values[bits] as number).buffer);
}

/** From bfloat16 to Q8_0. */
export function quantize(weights: Uint16Array): Buffer {
  const out = new Int8Array((weights.length / blockWeights) * blockBytes);
  for (let i = 0; i * blockBytes < out.length; i++) quantizeBlock(weights, i * blockWeights, out, i * blockBytes);
  return Buffer.from(out.buffer);
}

/** Runs some fifty million times for one model, so it compares bits and rounds by truncating. */
function quantizeBlock(weights: Uint16Array, from: number, out: Int8Array, to: number): void {
  let largest = 0;
  for (let i = 0; i < 32; i++) {
    const size = (weights[from + i] as number) & 0x7fff;
    if (size > largest) largest = size;
  }
  if (largest === 0) return;
  const scale = 127 / (values[largest] as number);
  const step = half(1 / scale);
  out[to] = step;
  out[to + 1] = step >> 8;
  for (let i = 0; i < 32; i++) {
    out[to + 2 + i] = (((values[weights[from + i] as number] as number) * scale + 128.5) | 0) - 128;
  }
}

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** The half-precision bits of a number that is not negative. */
function half(value: number): number {
  if (value < 1 / 0x4000) return Math.round(value * 0x1000000);
  float[0] = value;
  return Math.min(0x7bff, ((floatBits[0] as number) + 0x1000 - (112 << 23)) >>> 13);
}

function field(value: Field): Buffer {
  if (typeof value === "string") return Buffer.concat([u32(8), text(value)]);
  if (typeof value === "boolean") return Buffer.concat([u32(7), Buffer.of(Number(value))]);
  if (typeof value === "number") return Buffer.concat([u32(4), u32(value)]);
  if (Array.isArray(value)) return Buffer.concat([u32(9), u32(8), u64(value.length), ...value.map(text)]);
  if (value instanceof Int32Array) return Buffer.concat([u32(9), u32(5), u64(value.length), Buffer.from(value.buffer)]);
  return Buffer.concat([u32(6), Buffer.from(Float32Array.of(value.float).buffer)]);
}

function aligned(size: number): number {
  return Math.ceil(size / alignment) * alignment;
}

function text(value: string): Buffer {
  return Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
}

function u32(value: number): Buffer {
  const out = Buffer.alloc(4);
  out.writeUInt32LE(value);
  return out;
}

function u64(value: number): Buffer {
  const out = Buffer.alloc(8);
  out.writeBigUInt64LE(BigInt(value));
  return out;
}
