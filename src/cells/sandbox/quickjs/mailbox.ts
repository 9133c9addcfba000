import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";

/** One end of a port on which either side can block for the next message. */
export class Mailbox<In, Out> {
  readonly #port: MessagePort;
  readonly #signals: Int32Array;
  readonly #incoming: number;
  readonly #outgoing: number;

  /** `incoming` and `outgoing` are the places in `signals` that count the messages sent each way. */
  constructor(port: MessagePort, signals: Int32Array, incoming: number, outgoing: number) {
    this.#port = port;
    this.#signals = signals;
    this.#incoming = incoming;
    this.#outgoing = outgoing;
  }

  post(message: Out, transfer?: ArrayBuffer): void {
    this.#port.postMessage(message, transfer && [transfer]);
    Atomics.add(this.#signals, this.#outgoing, 1);
    Atomics.notify(this.#signals, this.#outgoing);
  }

  /** Undefined once `deadline` has passed. It spins for `spinMs` first, since to be woken takes longer than a quick answer. */
  take(deadline: number, spinMs = 0): In | undefined {
    for (;;) {
      const count = Atomics.load(this.#signals, this.#incoming);
      const received = receiveMessageOnPort(this.#port);
      if (received) return received.message;
      const now = performance.now();
      if (now >= deadline) return undefined;
      const spinUntil = Math.min(now + spinMs, deadline);
      while (Atomics.load(this.#signals, this.#incoming) === count && performance.now() < spinUntil);
      Atomics.wait(this.#signals, this.#incoming, count, deadline - performance.now());
    }
  }
}
