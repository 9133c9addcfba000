// QuickJS's own limit counts what it has allocated, and not the gaps between. The memory's maximum is a real one.
const memorySection = 5;
const headerBytes = 8;
const pageBytes = 65_536;

/** Reads an unsigned LEB128 number. */
function readNumber(bytes: Uint8Array, from: number): [value: number, end: number] {
  let value = 0;
  for (let at = from, scale = 1; ; scale *= 128) {
    const byte = bytes[at++] ?? 0;
    value += (byte & 127) * scale;
    if (byte < 128) return [value, at];
  }
}

function writeNumber(value: number): number[] {
  return value < 128 ? [value] : [(value & 127) | 128, ...writeNumber(value >> 7)];
}

/** The WebAssembly module, with its one memory declared to grow to `maxBytes` at most. */
export function withMemoryCap(module: Uint8Array, maxBytes: number): Uint8Array {
  for (let at = headerBytes; at < module.length; ) {
    const [size, start] = readNumber(module, at + 1);
    if (module[at] === memorySection) {
      // The section holds the number of memories, whether there is a maximum, and the sizes in pages.
      const [initial] = readNumber(module, start + 2);
      const section = [1, 1, ...writeNumber(initial), ...writeNumber(Math.ceil(maxBytes / pageBytes))];
      const replaced = Buffer.from([memorySection, section.length, ...section]);
      return Buffer.concat([module.subarray(0, at), replaced, module.subarray(start + size)]);
    }
    at = start + size;
  }
  throw new Error("The engine's module declares no memory.");
}
