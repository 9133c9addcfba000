import type { ChildProcess } from "node:child_process";
import { readSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { availableParallelism } from "node:os";
import type { Channel } from "./channel.ts";
import { descriptors, maxMessageBytes } from "./protocol.ts";

const newline = 10;
const spins = 20;
/** To be woken costs more than to answer, so while questions follow each other this closely the event loop does not sleep. */
const awakeMs = availableParallelism() > 1 ? 0.15 : 0;
const sleeper = new Int32Array(new SharedArrayBuffer(4));
const scratch = Buffer.allocUnsafe(65_536);

const wouldBlock = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "EAGAIN";

/** Reads and writes the descriptor itself where it must, since a synchronous callback cannot wait for the event loop. */
export class ProcessChannel implements Channel {
  readonly #child: ChildProcess;
  readonly #socket: Socket;
  readonly #bell: Socket;
  readonly #fd: number;
  readonly #closed: Promise<void>;
  #chunks: Buffer[] = [];
  #received = 0;
  #unsent: Buffer | undefined;
  #errors = "";
  #answeredAt = 0;
  #isAwake = false;
  #onEnd: (how: string) => void = () => undefined;

  constructor(child: ChildProcess) {
    this.#child = child;
    this.#socket = child.stdio[descriptors.data] as Socket;
    this.#bell = child.stdio[descriptors.bell] as Socket;
    this.#fd = (this.#socket as unknown as { _handle: { fd: number } })._handle.fd;
    for (const stream of child.stdio) stream?.on("error", () => {});
    child.stderr?.on("data", (chunk: Buffer) => {
      if (this.#errors.length > 2 ** 20) child.stderr?.destroy();
      else this.#errors += chunk.toString();
    });
    this.#bell.resume().on("data", () => this.#onEnd("wrote where it should only read"));
    this.#closed = new Promise((resolve) => {
      child.once("close", (code, signal) => {
        this.#onEnd(ending(signal === "SIGKILL" ? 137 : code, this.#errors));
        resolve();
      });
    });
  }

  listen(onLine: (line: string) => void, onEnd: (how: string) => void): void {
    this.#onEnd = onEnd;
    this.#socket.on("data", (chunk: Buffer) => {
      const line = this.#take(chunk);
      if (line === undefined) return;
      const isClose = performance.now() - this.#answeredAt < awakeMs;
      onLine(line);
      this.#answeredAt = performance.now();
      if (isClose && !this.#isAwake) this.#stayAwake();
    });
  }

  send(line: string): void {
    const text = `${line}\n`;
    let written = 0;
    try {
      if (!this.#socket.destroyed) written = writeSync(this.#fd, text);
    } catch {
      // The next try tells a full pipe from a broken one.
    }
    if (written === Buffer.byteLength(text)) return;
    this.#unsent = Buffer.from(text).subarray(written);
    this.#drain();
  }

  ring(): void {
    if (this.#bell.writableLength === 0) this.#bell.write("!");
  }

  receive(deadline: number): string | undefined {
    for (let tries = 0; !this.#socket.destroyed && performance.now() < deadline; tries++) {
      this.#flush();
      try {
        const length = readSync(this.#fd, scratch);
        if (length === 0) break;
        const line = this.#take(Buffer.from(scratch.subarray(0, length)));
        if (line !== undefined) return line;
        tries = 0;
      } catch (error) {
        if (!wouldBlock(error)) break;
        if (tries > spins) Atomics.wait(sleeper, 0, 0, 0.1);
      }
    }
    return undefined;
  }

  close(): Promise<void> {
    this.#child.kill("SIGKILL");
    for (const stream of this.#child.stdio) stream?.destroy();
    this.#chunks = [];
    return this.#closed;
  }

  readonly #stayAwake = (): void => {
    this.#isAwake = performance.now() - this.#answeredAt < awakeMs;
    if (this.#isAwake) setImmediate(this.#stayAwake);
  };

  readonly #drain = (): void => {
    this.#flush();
    if (this.#unsent) setTimeout(this.#drain, 1);
  };

  #flush(): void {
    try {
      while (this.#unsent && !this.#socket.destroyed) {
        const written = writeSync(this.#fd, this.#unsent);
        this.#unsent = written < this.#unsent.length ? this.#unsent.subarray(written) : undefined;
      }
    } catch (error) {
      if (wouldBlock(error)) return;
    }
    this.#unsent = undefined;
  }

  /** One question at a time, so a child cannot make the host queue questions or answers. */
  #take(chunk: Buffer): string | undefined {
    const end = chunk.indexOf(newline);
    this.#received += chunk.length;
    if (this.#received > maxMessageBytes + 1) this.#onEnd("sent a message that is too large");
    else if (this.#unsent || (end >= 0 && end < chunk.length - 1)) this.#onEnd("spoke out of turn");
    else if (end < 0) this.#chunks.push(chunk);
    else {
      this.#received = 0;
      return (this.#chunks.length > 0 ? Buffer.concat([...this.#chunks.splice(0), chunk]) : chunk).toString();
    }
    return undefined;
  }
}

function ending(code: number | null, errors: string): string {
  if (/out of memory|allocation failed|bad_alloc|invalid (size|array length|table size)/i.test(errors)) {
    return "ran out of memory (sandbox.memoryMb)";
  }
  if (code === 137 || code === 152) return "was killed, as happens past sandbox.cpuSeconds";
  const words = errors.trim().slice(-500);
  return `crashed (exit code ${code}${words && `: ${words}`})`;
}
