import { setTimeout as sleep } from "node:timers/promises";
import { LacunaError } from "../values/errors.ts";

const patienceMs = 10_000;
const pauseMs = 50;

/**
 * Tries again while the session is busy and nothing `hasBegun`. A person who presses stop and sends at once is quicker
 * than the stopped call is to give the session up.
 */
export async function whenFree<T>(work: () => T, hasBegun: () => boolean = () => false): Promise<Awaited<T>> {
  for (const end = Date.now() + patienceMs; ; await sleep(pauseMs)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof LacunaError && error.code === "busy") || hasBegun() || Date.now() > end) throw error;
    }
  }
}
