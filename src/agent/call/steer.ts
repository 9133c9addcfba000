// Messages to a call that is running, or to the next one.
import { z } from "zod";
import type { NewEvent } from "../../log/events.ts";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions, optionsOf, text as someText } from "../../values/options.ts";
import type { Home } from "../session/place.ts";
import { newId, type Place } from "../session/session.ts";
import type { Call } from "./call.ts";

const mostChars = 200_000;

export interface SendOptions {
  /** A message whose id the session has seen is dropped, so that delivering one twice is harmless. */
  id?: string | undefined;
  /** Sends it only to a call on this thread. */
  thread?: string | undefined;
}

const sendOptions = optionsOf<SendOptions>({ id: z.union([z.string(), z.number()]), thread: someText });

/** A message with no thread is not for a call beneath another of the same agent, since the user never made that one. */
function accepts(call: Call, thread: string | undefined): boolean {
  if (thread !== undefined) return call.plan.thread === thread;
  return call.lineage.findLast(({ place }) => place.fields === call.place.fields) === call;
}

/** The calls of one agent that can be written to. */
export class RunningCalls {
  readonly #home: Home;
  readonly #emitOutsideCall: (place: Place, event: NewEvent) => void;
  readonly #calls = new Set<Call>();

  constructor(home: Home, emitOutsideCall: (place: Place, event: NewEvent) => void) {
    this.#home = home;
    this.#emitOutsideCall = emitOutsideCall;
  }

  /** Oldest first. */
  all(): Call[] {
    return [...this.#calls].filter(({ inbox }) => !inbox.isClosed);
  }

  /** Adds a call that is starting, and hands it the messages that found none running. */
  add(call: Call): void {
    const { session, path } = call.place;
    this.#deliverWaiting(call, { session, path });
    // A subagent that was written to before it first ran kept the message in a session of its own.
    const own = this.#home.ownSession;
    if (path && own && !own.log.stored) this.#deliverWaiting(call, { session: own, path: "" });
    this.#calls.add(call);
  }

  delete(call: Call): void {
    this.#calls.delete(call);
  }

  /** Tells the calls on a thread that a result has been logged there. */
  wake(thread: string): void {
    for (const { log, inbox } of this.all()) if (log.thread === thread) inbox.post("result");
  }

  async send(text: string, options: SendOptions): Promise<void> {
    if (typeof text !== "string" || !text.trim())
      throw new LacunaError("invalid", "send takes text that is not empty.");
    if (text.length > mostChars) throw new LacunaError("limit", `A message can have ${mostChars} characters at most.`);
    const { id: givenId, thread } = checkOptions(sendOptions, options, "send");
    const id = String(givenId ?? newId());
    const place = this.#recipient(thread)?.place ?? this.#home.place;
    const { log } = place.session;
    const deliver = (): void => {
      if (place.session.ledger.messageIds.has(id)) return;
      const message = { type: "message", id, text, agent: place.path, ...(thread && { to: thread }) } as const;
      const call = this.#recipient(thread);
      if (call) call.log.emit(message);
      else this.#emitOutsideCall(place, message);
      call?.inbox.post("message");
    };
    // A running call holds the session already, and must hear of the message before anything else happens.
    if (!this.#recipient(thread)) return log.hold(deliver);
    deliver();
    await log.flush();
  }

  #recipient(thread: string | undefined): Call | undefined {
    const calls = this.all().filter((call) => accepts(call, thread));
    return calls.findLast(({ task }) => task.kind === "act") ?? calls.at(-1);
  }

  #deliverWaiting(call: Call, { session, path }: Pick<Place, "session" | "path">): void {
    for (const { id, text } of session.ledger.takeMessages(({ agent, to }) => agent === path && accepts(call, to))) {
      call.log.emit({ type: "message", id, text, agent: call.place.path });
    }
  }
}
