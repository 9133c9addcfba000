import { AsyncResource } from "node:async_hooks";
import { after } from "../../../values/signal.ts";
import type { Channel } from "../channel.ts";
import { quickjsEngine, quickjsGuest, quickjsWorker } from "../scripts.ts";
import { withMemoryCap } from "./cap.ts";
import { type Guest, Pool } from "./pool.ts";

let pool: Promise<Pool> | undefined;

async function openPool(memoryMb: number): Promise<Pool> {
  const memoryBytes = memoryMb * 2 ** 20;
  const compiled = quickjsEngine().then((base64) =>
    WebAssembly.compile(withMemoryCap(Buffer.from(base64, "base64"), memoryBytes)),
  );
  const [worker, guest, engine] = await Promise.all([quickjsWorker(), quickjsGuest(), compiled]);
  return new Pool(worker, guest, { engine, memoryBytes });
}

/** A new guest in the process's one pool of workers. The first call sets the memory that each guest may use. */
export async function connectToQuickjs(memoryMb: number): Promise<Channel> {
  pool ??= openPool(memoryMb);
  return new QuickjsChannel(await pool);
}

/** The host's end of the line to one guest. The guest runs only when there is news for it, or one of its timers is due. */
class QuickjsChannel implements Channel, Guest {
  readonly #pool: Pool;
  #onLine: (line: string) => void = () => undefined;
  #onEnd: (how: string) => void = () => undefined;
  #hasNews = false;
  #cancelTimer = (): void => undefined;

  constructor(pool: Pool) {
    this.#pool = pool;
    pool.add(this);
  }

  get isAsleep(): boolean {
    return !this.#pool.isRunning(this);
  }

  listen(onLine: (line: string) => void, onEnd: (how: string) => void): void {
    // A worker's messages arrive in the asynchronous context of whichever call started it.
    this.#onLine = AsyncResource.bind(onLine);
    this.#onEnd = AsyncResource.bind(onEnd);
  }

  send(line: string): void {
    this.#pool.send(this, line);
  }

  ring(): void {
    this.#hasNews = true;
    this.#pool.wake(this);
  }

  receive(deadline: number): string | undefined {
    return this.#pool.receive(this, deadline);
  }

  async close(): Promise<void> {
    this.#cancelTimer();
    this.#pool.remove(this);
  }

  hear(line: string): void {
    this.#onLine(line);
  }

  onSleep(wakeInMs: number): void {
    this.#cancelTimer();
    if (this.#hasNews || wakeInMs === 0) this.#pool.wake(this);
    else if (wakeInMs < Infinity) this.#cancelTimer = after(wakeInMs, () => this.#pool.wake(this));
  }

  onLost(how: string): void {
    this.#onEnd(how);
  }

  takeNews(): boolean {
    const had = this.#hasNews;
    this.#hasNews = false;
    return had;
  }
}
