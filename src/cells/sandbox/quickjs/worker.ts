// A worker thread: it runs one guest at a time, from when the host wakes it until it has nothing to do.
import { workerData } from "node:worker_threads";
import { maxMessageBytes } from "../protocol.ts";
import { causeOf, Engine, isOrderly } from "./engine.ts";
import { Mailbox } from "./mailbox.ts";
import type { Report, Wake, WorkerData } from "./messages.ts";
import { answer } from "./natives.ts";

/** A guest that always has another task goes back to the host after this many, so that it hears the news. */
const tasksInARow = 16;

const { port, toWorker, toHost, drop, engine: wasm, memoryBytes, start } = workerData as WorkerData;
const mailbox = new Mailbox<Wake, Report>(port, toWorker, toHost, { rings: true });
/** The guest has asked the host something, and has not read the answer. */
let isAsking = false;
/** What the guest did that ends it. */
let breach: string | undefined;

const shouldStop = (): boolean => breach !== undefined || Atomics.load(drop, 0) === 1;

function send(line: string): void {
  if (isAsking && !shouldStop()) breach ??= "spoke out of turn";
  if (line.length > maxMessageBytes) breach ??= "sent a message that is too large";
  if (shouldStop()) throw new Error("The guest has been ended.");
  isAsking = true;
  mailbox.post(line);
}

function receive(): string {
  if (!isAsking && !shouldStop()) breach ??= "waited for an answer to no question";
  // The host follows a drop with an empty line, so this never waits in vain.
  const line = shouldStop() ? undefined : mailbox.take(Infinity);
  if (shouldStop() || typeof line !== "string") throw new Error("The guest has been ended.");
  isAsking = false;
  return line;
}

function run(engine: Engine, { load, hasNews }: Wake): Report {
  if (load === "new") engine.enter("start", crypto.randomUUID());
  if (hasNews) engine.enter("poll");
  let wakeInMs = -1;
  for (let tasks = 0; wakeInMs < 0 && (tasks < tasksInARow || isAsking) && !shouldStop(); tasks++) {
    wakeInMs = engine.enter("step");
  }
  if (shouldStop()) isAsking = false;
  if (isAsking) breach ??= "left a question open";
  if (breach) throw new Error(breach);
  return { type: "asleep", wakeInMs: Math.max(0, wakeInMs), byteLength: engine.byteLength };
}

async function main(): Promise<void> {
  const engine = await Engine.open({ wasm, memoryBytes, shouldStop, natives: { send, receive, web: answer } }, start);
  if ("script" in start) mailbox.post({ type: "image", image: engine.image });
  for (;;) {
    const wake = mailbox.take(Infinity);
    // A line here is an answer to a guest that was dropped.
    if (typeof wake !== "object") continue;
    mailbox.takeLine();
    if (wake.evict) {
      const saved = engine.save();
      mailbox.post({ type: "evicted", saved }, saved.changes.buffer);
    }
    try {
      if (wake.load) await engine.load(wake.load === "new" ? undefined : wake.load);
      mailbox.post(run(engine, wake));
    } catch (error) {
      const wasDropped = breach === undefined && shouldStop() && isOrderly(error);
      isAsking = false;
      if (wasDropped) mailbox.post({ type: "asleep", wakeInMs: Infinity, byteLength: engine.byteLength });
      // The host ends this worker. If it ended by itself, the news of that could overtake the cause.
      else mailbox.post({ type: "lost", how: breach ?? causeOf(error) });
    }
  }
}

void main();
