// What passes between the server and the page. Browsers load this file, so it imports only types.
import type { Attempt, FullAttempt } from "../eval/attempt/attempt.ts";
import type { Result } from "../eval/folder/saved.ts";
import type { Comparison } from "../eval/report/compare.ts";
import type { Summary } from "../eval/report/summary.ts";
import type { LogEvent } from "../log/events.ts";
import type { SessionInfo } from "../log/store.ts";
import type { FullRecord, Link, MemoryRecord } from "../memory/types.ts";
import type { ModelReply } from "../models/model.ts";
import type { Prompt } from "../values/message.ts";

export const pageSize = 200;

/** `id` is a path from the folder that is served, so that a link works wherever that folder is. */
export interface SourceInfo {
  id: string;
  kind: "store" | "memory" | "run";
}

/** A search gives one page. `partial` says that it stopped early, so there may be more. */
export interface Page<Row> {
  total: number;
  rows: Row[];
  partial?: boolean;
}

/** `call` is the session's first, and `error` is what ended its last. */
export type SessionRow = SessionInfo & { call?: string | undefined; error?: string | undefined; open: boolean };
export type AttemptRow = Attempt & { result: Result };
export type AttemptWork = Pick<FullAttempt, "trajectory"> & { attempt: AttemptRow; leftOut?: true };

/** Names a log: a store's `session`, or a run's `task` and `repeat`. */
export type LogName = Partial<Record<"session" | "task" | "repeat", string | undefined>>;

/** `time` is that of the event `seq`. It keeps a note off a later session of the same name. */
export interface Note extends LogName {
  seq: number;
  time: number;
  text: string;
}

/** The members of a page's address. A read takes the same ones. */
export type Query = LogName &
  Partial<
    Record<
      | "source"
      | "offset"
      | "after"
      | "time"
      | "q"
      | "at"
      | "tab"
      | "result"
      | "finding"
      | "group"
      | "against"
      | "record"
      | "owner"
      | "archived",
      string | undefined
    >
  >;

/** What `GET /api/NAME` answers. */
export interface Reads {
  sources: { name: string; sources: SourceInfo[] };
  sessions: Page<SessionRow>;
  /** `reset` says that the session is no longer the one that was being read. */
  events: { events: LogEvent[]; more: boolean; reset?: true };
  notes: Note[];
  summary: Summary;
  attempts: Page<AttemptRow>;
  attempt: AttemptWork;
  comparison: Comparison;
  owners: string[];
  records: Page<MemoryRecord>;
  record: { record: FullRecord; graph: { records: MemoryRecord[]; links: Link[] } };
}

/** What `POST /api/NAME` takes and answers. */
export interface Writes {
  note: { body: Note; answer: Note[] };
  fork: { body: { model: string; prompt: Prompt }; answer: ModelReply & { model: string; ms: number } };
}

/** The id of the element that holds an attempt's large parts in an exported run. */
export const workId = ({ position, repeat }: Attempt): string => `work-${position}-${repeat}`;

export const sameLog = (a: LogName, b: LogName): boolean =>
  a.session === b.session && a.task === b.task && (a.repeat ?? "0") === (b.repeat ?? "0");
