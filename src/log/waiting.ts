// Finds the approvals that wait in a stored session, from the end of its log.
import type { EventOf, LogEvent } from "./events.ts";
import { readAll } from "./log.ts";
import type { SessionInfo, Store } from "./store.ts";

const largestPage = 1024;

/** The approvals that were put off and are not settled, oldest first. */
export async function waitingIn(store: Store, info: SessionInfo): Promise<EventOf<"approval.pending">[]> {
  const waiting = new Map<string, EventOf<"approval.pending">>();
  for await (const events of readAll(store, info.session, (await firstToRead(store, info)) - 1)) {
    for (const event of events) {
      if (event.type === "approval.pending") waiting.set(event.id, event);
      if (event.type === "approval.end") waiting.delete(event.id);
    }
  }
  return [...waiting.values()];
}

/** The latest end of a call says where to start. If an earlier release wrote it, that is the first event. */
async function firstToRead(store: Store, { session, events }: SessionInfo): Promise<number> {
  for (let to = events, size = 2; to > 0; to -= size, size = Math.min(4 * size, largestPage)) {
    const page = (await store.read(session, Math.max(to - size, 0), Math.min(size, to))) as LogEvent[];
    const end = page.findLast((event) => event.type === "call.end");
    if (end) return end.waitingFrom ?? 1;
  }
  return 1;
}
