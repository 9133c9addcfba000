import { after, onAbort } from "../../values/signal.ts";
import type { Clock } from "../control/clock.ts";

/** A user's `message`, the `result` of a job or an approval, or a streaming job's `report`. */
type News = "message" | "result" | "report";

/** Which kinds of news have been logged since a call's last request, and how long the call waits for more. */
export class Inbox {
  readonly #unread = new Set<News>();
  readonly #watchers = new Set<() => void>();
  readonly #signal: AbortSignal;
  readonly #clock: Pick<Clock, "paused">;
  readonly #heartbeatSeconds: number;
  /** Heartbeats since the last real news. */
  #beats = 0;
  #isClosed = false;

  constructor(signal: AbortSignal, clock: Pick<Clock, "paused">, heartbeatSeconds = 600) {
    this.#signal = signal;
    this.#clock = clock;
    this.#heartbeatSeconds = heartbeatSeconds;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** The call has its result, so a message from now on is for the next one. */
  close(): void {
    this.#isClosed = true;
  }

  has(news?: News): boolean {
    return news ? this.#unread.has(news) : this.#unread.size > 0;
  }

  post(news: News): void {
    if (news === "report" && this.#unread.has(news)) return;
    this.#unread.add(news);
    this.poke();
  }

  /** Has the watchers look again. */
  poke(): void {
    for (const watcher of [...this.#watchers]) watcher();
  }

  clear(): void {
    this.#unread.clear();
  }

  watch(watcher: () => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /**
   * Waits until `ready` holds, and says whether it did before a heartbeat was due. Each heartbeat doubles the wait for
   * the next, and none is due while an approval is awaited.
   */
  async untilHeartbeat(ready: () => boolean): Promise<boolean> {
    while (!(await this.until(ready, this.#heartbeatSeconds * 1000 * 2 ** this.#beats))) {
      if (this.#clock.paused) continue;
      this.#beats++;
      return false;
    }
    return true;
  }

  resetHeartbeat(): void {
    this.#beats = 0;
  }

  /** Waits until `ready` holds, and says whether it did before `ms` had passed. */
  until(ready: () => boolean, ms: number): Promise<boolean> {
    const signal = this.#signal;
    if (ready()) return Promise.resolve(true);
    const stops: (() => void)[] = [];
    return new Promise<boolean>((resolve, reject) => {
      stops.push(
        this.watch(() => ready() && resolve(true)),
        after(ms, () => resolve(false)),
        onAbort(signal, () => reject(signal.reason)),
      );
    }).finally(() => {
      for (const stop of stops) stop();
    });
  }
}
