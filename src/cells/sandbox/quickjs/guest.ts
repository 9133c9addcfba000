// The guest in QuickJS. Its worker drives the event loop from outside, one task at a time.
import "./setup.ts";
import { poll, startGuest } from "../child/guest.ts";
import { request } from "../child/link.ts";
import { type Entry, entryName } from "./messages.ts";
import { awaiting, bind, iterating, leaveContext } from "./node/async_hooks.ts";
import { natives, process, runTicks } from "./node/process.ts";
import { runTimer } from "./node/timers.ts";

/** For each promise that was rejected with no handler, what reports it in the context of the code that rejected it. */
const unhandled = new Map<object, () => void>();

/** sfc32, since QuickJS seeds its own generator once, before its memory is copied for each guest. */
function random(seed: string): () => number {
  let [a = 0, b = 0, c = 0, d = 0] = (seed.replaceAll("-", "").match(/.{8}/g) ?? []).map((hex) => parseInt(hex, 16));
  const next = (): number => {
    const sum = (a + b + d++) | 0;
    [a, b, c] = [b ^ (b >>> 9), (c + (c << 3)) | 0, (((c << 21) | (c >>> 11)) + sum) | 0];
    return sum >>> 0;
  };
  return () => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;
}

/** QuickJS takes a new stack trace at every throw, so a `catch` in each frame of a full stack would cost a second. */
function beforeHalt(): void {
  const limit = Error.stackTraceLimit;
  if (limit === 0) return;
  queueMicrotask(() => Reflect.set(Error, "stackTraceLimit", limit));
  Reflect.set(Error, "stackTraceLimit", 0);
}

const entry: Entry = {
  start(seed) {
    Math.random = random(seed);
  },
  poll() {
    leaveContext();
    poll();
  },
  step() {
    leaveContext();
    runTicks();
    if (unhandled.size === 0) return runTimer();
    const reports = [...unhandled.values()];
    unhandled.clear();
    for (const report of reports) report();
    return -1;
  },
  rejected(promise, reason, isHandled) {
    if (isHandled) unhandled.delete(promise);
    else
      unhandled.set(
        promise,
        bind(() => process.emit("unhandledRejection", reason, promise)),
      );
  },
};

Object.defineProperty(globalThis, entryName, { value: Object.freeze(entry), writable: false, configurable: false });

startGuest({
  send: natives.send,
  receive: natives.receive,
  spareFrames: 30,
  collectGarbage: natives.collectGarbage,
  bytesOf: (blob) => Reflect.get(blob, Symbol.for("lacuna.bytes")).call(blob),
  import: (name) => request("import", [name]),
  require: (name) => request("require", [name]),
  awaiting,
  iterating,
  beforeHalt,
});
