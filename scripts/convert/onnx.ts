// Writes an ONNX model. The field numbers are those of onnx.proto.

type Bytes = Uint8Array[];

const types = { float: 1, int64: 7 };
const attributeTypes = { float: 1, int: 2, ints: 7 };

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.of(...bytes, Number(rest));
}

const int = (field: number, value: number): Bytes => [varint(field << 3), varint(value)];
const float = (field: number, value: number): Bytes => [
  varint((field << 3) | 5),
  new Uint8Array(Float32Array.of(value).buffer),
];
const text = (field: number, value: string): Bytes => nested(field, [Buffer.from(value)]);

function nested(field: number, ...parts: Bytes[]): Bytes {
  const body = parts.flat();
  return [varint((field << 3) | 2), varint(body.reduce((sum, part) => sum + part.length, 0)), ...body];
}

function attribute([name, value]: [string, number | number[]]): Bytes {
  const [type, body] = Array.isArray(value)
    ? [attributeTypes.ints, value.flatMap((item) => int(8, item))]
    : Number.isInteger(value)
      ? [attributeTypes.int, int(3, value)]
      : [attributeTypes.float, float(2, value)];
  return nested(5, text(1, name), body, int(20, type));
}

/** Each method adds a value to the graph and returns its name. */
export class Graph {
  readonly #parts: Bytes[] = [];

  input(name: string): string {
    const shape = nested(2, nested(1, int(1, 1)), nested(1, text(2, "tokens")));
    this.#parts.push(nested(11, text(1, name), nested(2, nested(1, int(1, types.int64), shape))));
    return name;
  }

  constant(type: keyof typeof types, shape: readonly number[], bytes: Uint8Array): string {
    const name = `v${this.#parts.length}`;
    this.#parts.push(
      nested(5, ...shape.map((size) => int(1, size)), int(2, types[type]), text(8, name), nested(9, [bytes])),
    );
    return name;
  }

  scalar(value: number): string {
    return this.constant("float", [], new Uint8Array(Float32Array.of(value).buffer));
  }

  ints(...values: number[]): string {
    return this.constant("int64", [values.length], new Uint8Array(BigInt64Array.from(values, BigInt).buffer));
  }

  op(type: string, inputs: readonly string[], attributes: Record<string, number | number[]> = {}): string {
    const name = `v${this.#parts.length}`;
    const ends = [...inputs.map((input) => text(1, input)), text(2, name)];
    this.#parts.push(nested(1, ...ends, text(4, type), ...Object.entries(attributes).map(attribute)));
    return name;
  }

  /** The model, in IR version 9 with operator set 20. */
  finish(output: string): Uint8Array {
    const result = nested(12, text(1, output), nested(2, nested(1, int(1, types.float))));
    return Buffer.concat(
      [int(1, 9), nested(8, int(2, 20)), nested(7, ...this.#parts, text(2, "model"), result)].flat(),
    );
  }
}
