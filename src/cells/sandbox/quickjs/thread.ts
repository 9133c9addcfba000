import { MessageChannel, Worker } from "node:worker_threads";
import { messageOf } from "../../../values/errors.ts";
import { Mailbox } from "./mailbox.ts";
import { drop, type Report, toHost, toWorker, type Wake, type WorkerData } from "./messages.ts";

/** For the worker's own JavaScript, which holds a few messages and what `Intl` needs. */
const resourceLimits = { maxOldGenerationSizeMb: 512, stackSizeMb: 16 };

/** The host's end of one worker thread. It never keeps the process alive. */
export class Thread {
  readonly #worker: Worker;
  readonly #signals = new Int32Array(new SharedArrayBuffer(12));
  readonly #mailbox: Mailbox<Report | string, Wake | string>;

  /** `onEnd` gets words that complete "The cell's sandbox …". */
  constructor(
    script: string,
    data: Omit<WorkerData, "port" | "signals">,
    onMessage: (message: Report | string) => void,
    onEnd: (how: string) => void,
  ) {
    const { port1, port2 } = new MessageChannel();
    const workerData: WorkerData = { ...data, port: port2, signals: this.#signals };
    // The worker gets none of the host's variables or preloaded modules.
    const options = { eval: true, workerData, transferList: [port2], env: {}, execArgv: [], resourceLimits };
    this.#worker = new Worker(script, options);
    this.#mailbox = new Mailbox(port1, this.#signals, toHost, toWorker);
    this.#worker.on("error", (error) => onEnd(`crashed (${messageOf(error)})`)).on("exit", () => onEnd("was ended"));
    port1.on("message", onMessage).unref();
    this.#worker.unref();
  }

  wake(wake: Wake): void {
    Atomics.store(this.#signals, drop, 0);
    this.#mailbox.post(wake, typeof wake.load === "object" ? wake.load.pages.buffer : undefined);
  }

  send(line: string): void {
    this.#mailbox.post(line);
  }

  /** Blocks for the next message. Undefined once `deadline` has passed. */
  take(deadline: number): Report | string | undefined {
    return this.#mailbox.take(deadline);
  }

  /** Interrupts the guest that is running, which is then reported as asleep or lost. */
  dropGuest(): void {
    Atomics.store(this.#signals, drop, 1);
    this.send("");
  }

  end(): void {
    void this.#worker.terminate();
  }
}
