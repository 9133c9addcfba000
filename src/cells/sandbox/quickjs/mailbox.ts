import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";

/** The places in a lane's header. */
const count = 0;
/** One more than the bytes of the line that the lane holds, or 0. */
const filled = 1;
/** The reader will look into the lane without being told. */
const watched = 2;
const headerBytes = 16;
const lineBytes = 65_536;
/** To be woken takes longer than a quick answer. */
const spinMs = 0.06;
const mostSkips = 256;

/** Shared memory for one short line at a time, which crosses in a tenth of the time that a port takes. */
class Lane {
  readonly header: Int32Array;
  readonly #bytes: Buffer;

  constructor(memory: SharedArrayBuffer) {
    this.header = new Int32Array(memory, 0, headerBytes / 4);
    this.#bytes = Buffer.from(memory, headerBytes);
  }

  /** Says whether there was room. */
  write(line: string): boolean {
    if (3 * line.length > lineBytes || Atomics.load(this.header, filled) > 0) return false;
    Atomics.store(this.header, filled, this.#bytes.write(line) + 1);
    return true;
  }

  read(): string | undefined {
    const end = Atomics.load(this.header, filled) - 1;
    if (end < 0) return undefined;
    const line = this.#bytes.toString("utf8", 0, end);
    Atomics.store(this.header, filled, 0);
    return line;
  }
}

export const laneMemory = (): SharedArrayBuffer => new SharedArrayBuffer(headerBytes + lineBytes);

/** One end of a port on which either side can block for the next message. */
export class Mailbox<In, Out> {
  readonly #port: MessagePort;
  readonly #incoming: Lane;
  readonly #outgoing: Lane;
  /** The other end hears of messages from its event loop too, and so must be told of a line in the lane. */
  readonly #rings: boolean;
  /** How many waits are still to go without a spin, and how many did after the last spin that was in vain. */
  #skips = 0;
  #backoff = 0;

  constructor(port: MessagePort, incoming: SharedArrayBuffer, outgoing: SharedArrayBuffer, { rings = false } = {}) {
    this.#port = port;
    this.#incoming = new Lane(incoming);
    this.#outgoing = new Lane(outgoing);
    this.#rings = rings;
  }

  /** Never keeps the process alive. */
  listen(onMessage: (message: In | string) => void): void {
    this.#port.on("message", (message: In | null) => {
      const heard = message ?? this.takeLine();
      if (heard !== undefined) onMessage(heard);
    });
    this.#port.unref();
  }

  post(message: Out | string, transfer?: ArrayBuffer): void {
    const { header } = this.#outgoing;
    if (typeof message !== "string" || !this.#outgoing.write(message)) {
      this.#port.postMessage(message, transfer && [transfer]);
    } else if (this.#rings && Atomics.load(header, watched) === 0) this.#port.postMessage(null);
    Atomics.add(header, count, 1);
    Atomics.notify(header, count);
  }

  takeLine(): string | undefined {
    return this.#incoming.read();
  }

  /** Undefined once `deadline` has passed. */
  take(deadline: number): In | string | undefined {
    const { header } = this.#incoming;
    for (;;) {
      const seen = Atomics.load(header, count);
      const message = this.takeLine() ?? receiveMessageOnPort(this.#port)?.message;
      if (message === null) continue;
      if (message !== undefined) return message;
      if (performance.now() >= deadline) return undefined;
      Atomics.store(header, watched, 1);
      if (!this.#spin(seen)) Atomics.wait(header, count, seen, deadline - performance.now());
      Atomics.store(header, watched, 0);
    }
  }

  /** Says whether a message came. On a busy machine a spin keeps the other side from its core, so failures make them rare. */
  #spin(seen: number): boolean {
    if (this.#skips-- > 0) return false;
    const { header } = this.#incoming;
    for (const end = performance.now() + spinMs; Atomics.load(header, count) === seen && performance.now() < end; );
    const hasCome = Atomics.load(header, count) !== seen;
    this.#backoff = hasCome ? 0 : Math.min(2 * this.#backoff + 1, mostSkips);
    this.#skips = this.#backoff;
    return hasCome;
  }
}
