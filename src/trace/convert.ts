import { z } from "zod";
import type { LogEvent } from "../log/events.ts";
import { checkOptions, optionsOf } from "../values/options.ts";
import type { Trajectory } from "./atif.ts";
import { fromAtif } from "./formats/atif.ts";
import { fromEvents } from "./formats/events.ts";
import { fromMessages } from "./formats/messages.ts";
import { defined } from "./loose.ts";

/** What an agent did: Lacuna's events, OpenAI messages, or a trajectory of any ATIF version 1.x. */
export type TraceRecord =
  | { format: "events"; events: readonly LogEvent[] }
  | { format: "messages"; messages: readonly unknown[] }
  | { format: "atif"; trajectory: unknown };

const list = z.custom(Array.isArray, "a list");
const recordSchema = z.discriminatedUnion("format", [
  z.strictObject({ format: z.literal("events"), events: list }),
  z.strictObject({ format: z.literal("messages"), messages: list }),
  z.strictObject({ format: z.literal("atif"), trajectory: z.unknown() }),
]);
const aboutOptions = optionsOf({ session: z.string(), agent: z.string(), model: z.string() });

/**
 * Gives a record as an ATIF 1.8 trajectory. One that is already ATIF keeps its own agent and session.
 * @example
 * const trajectory = toAtif({ format: "events", events: await agent.events.find() }, { session: "ticket-7" });
 */
export function toAtif(
  record: TraceRecord,
  about: { session?: string | undefined; agent?: string | undefined; model?: string | undefined } = {},
): Trajectory {
  checkOptions(recordSchema, record, "toAtif");
  checkOptions(aboutOptions, about, "toAtif");
  const agent = { name: about.agent, model_name: about.model };
  const session = defined({ session_id: about.session });
  if (record.format === "atif") return { ...session, ...fromAtif(record.trajectory) };
  const { schema_version, ...rest } =
    record.format === "events" ? fromEvents(record.events, agent) : fromMessages(record.messages, agent);
  return { schema_version, ...session, ...rest };
}
