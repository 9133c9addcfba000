// Writes git's loose objects directly: `git add` would skip nested repositories and odd names, and cost a process.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, readSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createDeflate, deflateSync } from "node:zlib";

const fastest = { level: 1 };

function placeOf(store: string, id: string): string {
  return join(store, "objects", id.slice(0, 2), id.slice(2));
}

export const hasObject = (store: string, id: string): boolean => existsSync(placeOf(store, id));

/** Readers see all of the file or none of it. */
export function writeWhole(store: string, path: string, data: string | Buffer): void {
  const temporary = temporaryIn(store);
  writeFileSync(temporary, data, { mode: 0o600 });
  moveTo(temporary, path);
}

function temporaryIn(store: string): string {
  // `git prune` removes what a kill leaves under this name.
  return join(store, "objects", `tmp_${randomUUID()}`);
}

function moveTo(temporary: string, path: string): void {
  if (!existsSync(dirname(path))) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  renameSync(temporary, path);
}

export function putObject(
  store: string,
  type: "blob" | "tree" | "commit",
  body: Buffer,
  withheld?: ReadonlySet<string>,
): string {
  const whole = Buffer.concat([Buffer.from(`${type} ${body.length}\0`), body]);
  const id = createHash("sha1").update(whole).digest("hex");
  const place = placeOf(store, id);
  if (!existsSync(place) && !withheld?.has(id)) writeWhole(store, place, deflateSync(whole, fastest));
  return id;
}

/** Stores the first `size` bytes of an open file without holding them in memory. Undefined if it has shrunk. */
export async function putLarge(
  store: string,
  fd: number,
  size: number,
  withheld?: ReadonlySet<string>,
): Promise<string | undefined> {
  const hash = createHash("sha1");
  let left = size;
  async function* content(): AsyncGenerator<Buffer> {
    const header = Buffer.from(`blob ${size}\0`);
    hash.update(header);
    yield header;
    while (left > 0) {
      const chunk = Buffer.allocUnsafe(Math.min(left, 1 << 20));
      const read = chunk.subarray(0, readSync(fd, chunk, 0, chunk.length, size - left));
      if (read.length === 0) return;
      hash.update(read);
      left -= read.length;
      yield read;
    }
  }
  const temporary = temporaryIn(store);
  try {
    await pipeline(content, createDeflate(fastest), createWriteStream(temporary));
    if (left > 0) return undefined;
    const id = hash.digest("hex");
    if (!withheld?.has(id)) moveTo(temporary, placeOf(store, id));
    return id;
  } finally {
    rmSync(temporary, { force: true });
  }
}
