import { AsyncLocalStorage } from "node:async_hooks";
import { isBun } from "../values/bun.ts";
import { headline, isMadeInCell } from "./explain.ts";

/** Thrown through a cell's code to stop it. The guards in `catch` and `finally` throw it on. */
export class Halt extends Error {
  override readonly name: string = "Stopped";
}

/** Whoever started the asynchronous work that is running. */
export interface Owner {
  report(error: unknown): void;
}

export const owners = new AsyncLocalStorage<Owner>();

/** How the report of such an error starts in a cell's output. */
export const uncaught = "Uncaught, in work that was not awaited:";

/** For an error that no model will read. */
export function warn(error: unknown): void {
  process.emitWarning(`Work that a cell left behind failed. ${headline(error)}`, "LacunaWarning");
}

type Emit = (event: string | symbol, ...args: unknown[]) => boolean;

const claimed = new WeakSet<object>();
let installed: Emit | undefined;

/** Takes an error if it is a cell's. A listener that the host calls has no owner, so its errors are known by their stack. */
function claim(error: unknown, isRejection: boolean): boolean {
  const owner = owners.getStore();
  if (owner && (isRejection || error instanceof Halt || isMadeInCell(error))) owner.report(error);
  else if (isMadeInCell(error) || (isRejection && error instanceof Halt)) warn(error);
  else return false;
  return true;
}

function claimException(error: unknown, origin: unknown): boolean {
  // In Node's strict mode a rejection is raised first, and then emitted as usual.
  return origin === "unhandledRejection" ? owners.getStore() !== undefined : claim(error, false);
}

/**
 * Keeps the errors that cells leave unhandled from the host. A listener could not: the host's own listeners would
 * still hear them, and its mere presence would stop Node from crashing on the host's errors. So `emit` is wrapped.
 */
export function catchUnhandled(): void {
  if (isBun) {
    listenInBun();
    return;
  }
  const target = process as unknown as { emit: Emit };
  if (target.emit === installed) return;
  const emit = target.emit;
  installed = function (this: unknown, event, ...args): boolean {
    if (event === "unhandledRejection" && claim(args[0], true)) {
      claimed.add(Object(args[1]));
      return true;
    }
    if (event === "rejectionHandled" && claimed.has(args[0] as object)) return true;
    if (event === "uncaughtException" && claimException(args[0], args[1])) return true;
    return emit.call(this, event, ...args);
  };
  target.emit = installed;
}

let isListening = false;

/** Bun calls its listeners without `emit`. Where these are the only ones, the host's own errors end it as before. */
function listenInBun(): void {
  if (isListening) return;
  isListening = true;
  for (const event of ["unhandledRejection", "uncaughtException"]) {
    process.on(event, (error: unknown) => {
      if (claim(error, event === "unhandledRejection") || process.listenerCount(event) > 1) return;
      if (event === "unhandledRejection" && process.listenerCount("uncaughtException") > 1) throw error;
      console.error(error);
      process.exit(1);
    });
  }
}
