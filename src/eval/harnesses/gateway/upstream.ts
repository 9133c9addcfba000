// The provider's side of the gateway.
import { setTimeout as sleep } from "node:timers/promises";
import { Backoff } from "../../../models/backoff.ts";
import { errorOf, faultOf } from "../../../models/faults.ts";
import { type Address, providerFetch } from "../../../models/providers.ts";
import { type Loose, object, objects, parsed } from "../../../trace/loose.ts";
import type { LacunaError } from "../../../values/errors.ts";
import { reasonOf } from "../../../values/http.ts";
import type { Outgoing } from "./routes.ts";

export interface Refusal {
  error: LacunaError;
  /** The provider's own answer, if it is about this request, so that the program may mend that and ask again. */
  answer?: { status: number; text: string } | undefined;
}

/** A piece of a reply, as it was sent and as it reads. */
export interface Frame {
  text: string;
  events: Loose[];
}

/** All attempts on one model wait together after a 429. */
const backoffs = new Map<string, Backoff>();

/** Passing faults are retried here, so that all harnesses ride them out alike and none costs a turn. */
export async function ask(address: Address, request: Outgoing, signal: AbortSignal): Promise<Response | Refusal> {
  const name = `${address.id}@${address.url}`;
  const backoff = backoffs.get(name) ?? new Backoff();
  backoffs.set(name, backoff);
  const delayAfter = backoff.retries();
  const init = { method: "POST", headers: request.headers, body: JSON.stringify(request.body), signal };
  for (let attempt = 1; ; attempt++) {
    await backoff.turn(signal);
    const reply = await providerFetch(address.url + request.path, init).catch((error: Error) => error);
    signal.throwIfAborted();
    if (!(reply instanceof Error) && reply.ok) {
      backoff.succeeded();
      return reply;
    }
    const raw = reply instanceof Error ? { message: reasonOf(reply), isRetryable: true } : await errorIn(reply);
    const fault = faultOf(raw, address);
    const { kind, status = 0 } = fault;
    const delay = request.free ? undefined : delayAfter(fault);
    if (delay !== undefined) await sleep(delay, undefined, { signal });
    else {
      const isMendable = kind === "overflow" || (kind === "refused" && (status === 400 || status === 422));
      const answer = isMendable && "responseBody" in raw && { status, text: withoutKey(raw.responseBody, address) };
      return { error: errorOf(fault, address, attempt), answer: answer || undefined };
    }
  }
}

async function errorIn(reply: Response): Promise<Loose & { responseBody: string }> {
  const responseBody = await reply.text().catch(reasonOf);
  const { message = "" } = object(object(parsed(responseBody)).error);
  return { statusCode: reply.status, message, responseBody, responseHeaders: Object.fromEntries(reply.headers) };
}

/** Servers quote the key in their errors. */
export const withoutKey = (text: string, { key }: Address): string =>
  key && key.length >= 8 ? text.replaceAll(key, "[key]") : text;

/** Each server-sent event as it comes, or else the whole body. */
export async function* framesOf(reply: Response): AsyncGenerator<Frame> {
  if (!reply.headers.get("content-type")?.includes("text/event-stream") || !reply.body) {
    const text = await reply.text();
    return yield { text, events: objects([parsed(text)].flat()) };
  }
  const frame = (text: string): Frame => {
    const data = text.split(/\r?\n/).flatMap((line) => (line.startsWith("data:") ? line.slice(5) : []));
    return { text, events: objects([parsed(data.join("\n"))]) };
  };
  let rest = "";
  for await (const piece of reply.body.pipeThrough(new TextDecoderStream())) {
    rest += piece;
    let taken = 0;
    for (const { 0: gap, index } of rest.matchAll(/\r?\n\r?\n/g)) {
      yield frame(rest.slice(taken, index + gap.length));
      taken = index + gap.length;
    }
    rest = rest.slice(taken);
  }
  if (rest) yield frame(rest);
}

/** The failure that an event of a reply reports, if it does. */
export const failureIn = (event: Loose): unknown =>
  event.error || object(event.response).error || (event.type === "error" && event) || undefined;
