import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "./faults.ts";

/** How often a request is sent in all. A server that is not there is most often a mistake, so that is told soon. */
const attempts: Partial<Record<Fault["kind"], number>> = { rate: 8, passing: 6, unreachable: 3, stalled: 3 };
/** With another model to ask, one quick retry is enough to tell a hiccup from an outage. */
const briefly = { attempts: { rate: 2, passing: 2 } as typeof attempts, longestWait: 2000 };
const firstDelay = 500;
const longestDelay = 30_000;
/** A longer `Retry-After` ends the request: the caller is better placed to wait that long. */
const longestWait = 120_000;
/** After a pause, waiting requests set out about this many milliseconds apart. */
const spacing = 10;

/** The retry policy of one model. After a 429 all of its requests wait, not only the one that was refused. */
export class Backoff {
  #pausedUntil = 0;
  #waiting = 0;
  #successes = 0;

  succeeded(): void {
    this.#successes++;
  }

  /** Resolves when a request may be sent. */
  async turn(signal: AbortSignal): Promise<void> {
    while (performance.now() < this.#pausedUntil) {
      const spread = Math.random() * Math.min(longestDelay, spacing * this.#waiting++);
      try {
        await sleep(Math.ceil(this.#pausedUntil - performance.now() + spread), undefined, { signal });
      } finally {
        this.#waiting--;
      }
    }
  }

  /** For one request: takes each fault, and gives the milliseconds to wait, or `undefined` to give up. */
  retries(hasFallback = false): (fault: Fault) => number | undefined {
    const most = hasFallback ? briefly : { attempts, longestWait };
    let failures = 0;
    let successes = this.#successes;
    return ({ kind, wait, final }) => {
      // While other requests get through, a 429 means that this one is in a queue, not that it is failing.
      if (kind === "rate" && !hasFallback && successes !== this.#successes) failures = 0;
      successes = this.#successes;
      failures++;
      if (final || failures >= (most.attempts[kind] ?? 1) || (wait ?? 0) > most.longestWait) return undefined;
      const delay =
        wait === undefined
          ? Math.min(longestDelay, firstDelay * 2 ** (failures - 1)) * (0.5 + Math.random() / 2)
          : wait + Math.min(wait, 5000) * (Math.random() / 5);
      if (kind === "rate") this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + (wait ?? delay));
      return Math.ceil(delay);
    };
  }
}
