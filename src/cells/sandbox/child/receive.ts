// Turns what the host sends into values for a cell.
import { type Outline, unread } from "../../../values/outline.ts";
import { Halt, type Owner, owners } from "../../unhandled.ts";
import { decodeBytes, decodeScalar, define, makeError, pairs, type Wire } from "../protocol.ts";
import { handle, hostDate, refreshDate } from "./collections.ts";
import { handleOf, later } from "./handle.ts";
import { quiet, request } from "./link.ts";
import { find, hold, keep, twins } from "./table.ts";

/** The host's promises that have not settled, by ticket. */
export const awaited = new Map<unknown, { resolve(value: unknown): void; reject(error: unknown): void }>();

export function decode(wire: Wire): unknown {
  if (typeof wire !== "object" || wire === null) return wire;
  const { 0: tag, 1: id } = wire as Wire[];
  if (typeof tag === "number") return id === undefined ? find(tag) : handle(tag, id as number).proxy;
  if (tag === "later") return later;
  if (tag === "unread") return unread;
  if (tag === "symbol") return Symbol(id as string);
  if (typeof id !== "number") return decodeScalar(wire as Wire[]);
  const known = find(id);
  if (known && tag === "date") refreshDate(known, decode((wire as Wire[])[2]) as number);
  if (known) return known;
  const made = standIn(wire as Wire[]);
  if (tag === "bytes" || tag === "url" || tag === "query") {
    hold(id, made);
    twins.add(id, made);
  } else keep(id, made);
  if (tag === "promise") addMembers(made, (wire as Wire[]).slice(3));
  if (tag === "error") {
    for (const [key, held] of pairs(wire as Wire[], 4)) {
      const value = decode(held);
      if (value === later) readFromHost(made, key as string);
      else define(made, key as string, value, key !== "cause");
    }
  }
  return made;
}

/** What a package has put on its promise, such as a loop over all pages, stays with the host. */
function addMembers(promise: object, [isIterable, ...names]: Wire[]): void {
  if (isIterable) Reflect.set(promise, Symbol.asyncIterator, () => request("iterate", [promise, "asyncIterator"]));
  for (const name of names as string[]) readFromHost(promise, name);
}

function readFromHost(object: object, name: string): void {
  Object.defineProperty(object, name, { get: () => request("get", [object, name]), configurable: true });
}

function expect(ticket: Wire): Promise<unknown> {
  // If no one handles its failure, that is reported to the cell that was given the promise.
  const owner = owners.getStore() as Owner;
  return new Promise((resolve, reject) =>
    awaited.set(ticket, { resolve, reject: (error) => owners.run(owner, reject, error) }),
  );
}

function standIn([tag, , first, second]: Wire[]): object {
  const [a, b] = [first as string, second as string];
  switch (tag) {
    case "date":
      return hostDate(decode(first) as number);
    case "promise":
      return expect(first);
    case "regexp":
      return new RegExp(a, b);
    case "url":
      return new URL(a);
    case "query":
      return new URLSearchParams(a);
    case "bytes":
      return decodeBytes(a, b);
    case "signal": {
      if (first) return AbortSignal.abort(decode(second));
      const controller = new AbortController();
      void expect(second).then((reason) => controller.abort(reason));
      return controller.signal;
    }
    default:
      return hostError(a, b);
  }
}

function hostError(name: string, message: string): Error {
  // It is made several frames above the cell's line, which its stack must reach.
  Error.stackTraceLimit += 20;
  const error = name === "Stopped" ? new Halt(message) : makeError(name, message);
  Error.stackTraceLimit -= 20;
  return error;
}

/** What a preview shows of a handle. The host works it out, from the object itself. */
export function outlineOfHandle(object: object): Outline | undefined {
  if (!handleOf(object)) return undefined;
  const read = (wire: Wire): Outline => {
    const outline = wire as Outline & { values?: Wire[] };
    const values = outline.values?.map(decode) ?? [];
    // A preview does not await them.
    for (const value of values) if (!handleOf(value) && value instanceof Promise) value.catch(() => {});
    if (outline.kind === "wrapped") return { ...outline, value: values[0] };
    if (outline.kind === "record") return { ...outline, read: (key) => values[outline.keys.indexOf(key)] };
    if (outline.kind === "map") return { ...outline, items: () => pairs(values) };
    return outline.kind === "list" ? { ...outline, items: () => values } : outline;
  };
  return request("outline", [object], { ...quiet, read });
}
