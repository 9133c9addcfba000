import type { Agent } from "../index.ts";

/**
 * From the log, so that it outlasts a restart: the checkpoint from before the task with this key, if that was begun,
 * and the one from before the tasks that were cut off just ahead of it. A task's message has the id `KEY@CHECKPOINT`.
 */
export async function startsOf({ events }: Agent, key: string): Promise<{ own?: string; cutOff?: string }> {
  const logged = await Promise.all(
    (["message", "call.start", "call.end"] as const).map((type) => events.find({ type })),
  );
  const all = logged.flat();
  const ended = new Set(all.flatMap((event) => (event.type === "call.end" && !event.error ? event.callId : [])));
  const finished = new Set(
    all.flatMap((event) => (event.type === "call.start" && ended.has(event.callId) ? event.key : [])),
  );
  const tasks = all.flatMap((event) => {
    const [, task, start] = (event.type === "message" && /^(.*)@([\da-f]{40}|)$/s.exec(event.id)) || [];
    return task === undefined ? [] : { task, start };
  });
  const own = tasks.find(({ task }) => task === key);
  const earlier = own ? tasks.slice(0, tasks.indexOf(own)) : tasks;
  return { own: own?.start, cutOff: earlier[earlier.findLastIndex(({ task }) => finished.has(task)) + 1]?.start };
}
