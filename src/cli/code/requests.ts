// A conversation's requests, undos and redos are its log's messages. Each one's id says which it is.
import type { EventOf, LogEvent } from "../../log/events.ts";

export type Mark = { version: 1; id: string } & (
  | { kind: "request"; check?: string | undefined; plan?: boolean | undefined }
  | { kind: "undo"; replaced: string }
  | { kind: "redo" }
  | { kind: "refusal" }
  | { kind: "shell"; command: string }
);

export interface Request {
  key: string;
  task: string;
  check?: string | undefined;
  plan?: boolean | undefined;
  /** The checkpoint of the files before it, if one was made. */
  start: string;
  finished: boolean;
  /** The user refused its plan, so there is nothing to go on with. */
  isRefused?: true;
}

export interface Requests {
  /** Oldest first. */
  done: Request[];
  undone: { request: Request; replaced: string }[];
}

type Unstamped<T> = T extends unknown ? Omit<T, "version" | "id"> : never;

export function idOf(mark: Unstamped<Mark>): string {
  return JSON.stringify({ version: 1, id: crypto.randomUUID(), ...mark });
}

/** `Coder` puts the checkpoint after a request's key. Any other message is the user steering. */
export function markOf(messageId: string): (Mark & { key: string; start: string }) | undefined {
  const [, key, start = ""] = /^(\{"version":1,.*\})(?:@(\w*))?$/s.exec(messageId) ?? [];
  return key === undefined ? undefined : { ...JSON.parse(key), key, start };
}

export function requestsIn(events: readonly LogEvent[]): Requests {
  const { done, undone }: Requests = { done: [], undone: [] };
  const seen = new Set<string>();
  const keys = new Map<string, string | undefined>();
  const acted = new Set<Request | undefined>();
  for (const event of events) {
    const last = done.at(-1);
    if (event.type === "call.start") keys.set(event.callId, event.key);
    if (event.type === "call.start" && event.method === "execute") acted.add(last);
    if (event.type === "call.end" && !event.error && last && keys.get(event.callId) === last.key) last.finished = true;
    if (event.type !== "message" || seen.has(event.id)) continue;
    seen.add(event.id);
    const mark = markOf(event.id);
    if (mark?.kind === "request") {
      const { key, start, check, plan } = mark;
      done.push({ key, start, check, plan, task: event.text, finished: false });
      undone.length = 0;
    }
    if (mark?.kind === "refusal" && last) {
      // Edits that no check has covered yet stay the next request's to answer for.
      Object.assign(last, { isRefused: true, finished: !acted.has(last) && done.at(-2)?.finished !== false });
    }
    if (mark?.kind === "undo") undone.push(...done.splice(-1).map((request) => ({ request, replaced: mark.replaced })));
    if (mark?.kind === "redo") done.push(...undone.splice(-1).map(({ request }) => request));
  }
  return { done, undone };
}

/** The checkpoint from before the requests that were cut off just ahead of this one, leaving out those that are undone. */
export function baselineOf({ done }: Requests, key: string): string | false {
  const earlier = done.filter((request) => request.key !== key);
  return earlier[earlier.findLastIndex(({ finished }) => finished) + 1]?.start || false;
}

/** What the user typed for a message, if anything. */
export function typedFor({ id, text }: EventOf<"message">): string | undefined {
  const mark = markOf(id);
  if (!mark || mark.kind === "request") return text;
  if (mark.kind === "refusal") return undefined;
  return mark.kind === "shell" ? `!${mark.command}` : `/${mark.kind}`;
}

/** The summary that a request's call ended with. */
export function summaryOf({ saved }: EventOf<"call.end">): string | undefined {
  const summary = (saved?.set?.result as { summary?: unknown } | null | undefined)?.summary;
  return typeof summary === "string" ? summary : undefined;
}
