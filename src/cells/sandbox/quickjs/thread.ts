import { MessageChannel, Worker } from "node:worker_threads";
import { messageOf } from "../../../values/errors.ts";
import { laneMemory, Mailbox } from "./mailbox.ts";
import type { Report, Wake, WorkerData } from "./messages.ts";

/** For the worker's own JavaScript, which holds a few messages and what `Intl` needs. QuickJS must fill its stack before V8 does. */
const resourceLimits = { maxOldGenerationSizeMb: 512, stackSizeMb: 64 };

/** A question that comes this soon after an answer is probably one of many. */
const closeMs = 0.25;
/** The longest that a guest's questions keep the host from its event loop. */
const burstMs = 2;

/** The host's end of one worker thread. It never keeps the process alive. */
export class Thread {
  readonly #worker: Worker;
  readonly #drop = new Int32Array(new SharedArrayBuffer(4));
  readonly #mailbox: Mailbox<Report, Wake>;
  readonly #onMessage: (message: Report | string) => void;
  #answeredAt = 0;

  /** `onEnd` gets words that complete "The cell's sandbox …". */
  constructor(
    script: string,
    data: Pick<WorkerData, "engine" | "memoryBytes" | "start">,
    onMessage: (message: Report | string) => void,
    onEnd: (how: string) => void,
  ) {
    const { port1, port2 } = new MessageChannel();
    const [toWorker, toHost] = [laneMemory(), laneMemory()];
    const workerData: WorkerData = { ...data, port: port2, toWorker, toHost, drop: this.#drop };
    // The worker gets none of the host's variables or preloaded modules.
    const options = { eval: true, workerData, transferList: [port2], env: {}, execArgv: [], resourceLimits };
    this.#worker = new Worker(script, options);
    this.#mailbox = new Mailbox(port1, toHost, toWorker);
    this.#onMessage = onMessage;
    this.#worker.on("error", (error) => onEnd(`crashed (${messageOf(error)})`)).on("exit", () => onEnd("was ended"));
    this.#mailbox.listen((message) => this.#hear(message));
    this.#worker.unref();
  }

  wake(wake: Wake): void {
    Atomics.store(this.#drop, 0, 0);
    this.#mailbox.post(wake, typeof wake.load === "object" ? wake.load.changes.buffer : undefined);
  }

  send(line: string): void {
    this.#mailbox.post(line);
    this.#answeredAt = performance.now();
  }

  /** Blocks for the next message. Undefined once `deadline` has passed. */
  take(deadline: number): Report | string | undefined {
    return this.#mailbox.take(deadline);
  }

  /** Interrupts the guest that is running, which is then reported as asleep or lost. */
  dropGuest(): void {
    Atomics.store(this.#drop, 0, 1);
    this.send("");
  }

  end(): void {
    void this.#worker.terminate();
  }

  /** While questions follow each other closely, the host waits for the next without going round its event loop. */
  #hear(first: Report | string): void {
    const start = performance.now();
    const isClose = start - this.#answeredAt < closeMs;
    for (let message: Report | string | undefined = first; message !== undefined; ) {
      const before = this.#answeredAt;
      this.#onMessage(message);
      if (!isClose || this.#answeredAt === before || this.#answeredAt - start > burstMs) return;
      message = this.take(this.#answeredAt + closeMs);
    }
  }
}
