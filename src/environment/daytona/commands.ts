// The host's side of the commands in one sandbox.
import { randomUUID } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { LacunaError } from "../../values/errors.ts";
import type { Process } from "../environment.ts";
import type { Defer } from "../host.ts";
import type { Backend } from "../lazy.ts";
import * as scripts from "./scripts.ts";
import type { RunScript } from "./service.ts";

const killed = 137;
const inputBytes = 512 << 10;

export function commandsOver(service: RunScript, cpuSeconds: number | undefined, defer: Defer): Backend["launch"] {
  const open = new Set<RemoteCommand>();
  const done: string[] = [];
  let outage: LacunaError | undefined;
  let isOpen = true;
  defer(() => {
    isOpen = false;
    for (const command of open) command.abandon(undefined);
  });

  // After an outage nothing more runs, since a command that was cut off leaves the work in an unknown state.
  const run: RunScript = async (script) => {
    if (outage) throw outage;
    return service(script).catch((error: LacunaError) => {
      if (!isOpen) return "";
      outage ??= error;
      for (const command of open) command.abandon(outage);
      throw outage;
    });
  };

  return async (request) => {
    const [folder, mark] = [`/tmp/.lacuna-${randomUUID()}`, randomUUID()];
    const said = await run(scripts.start(folder, mark, request, cpuSeconds, done.splice(0)));
    const group = /^started (\d+)$/m.exec(said)?.[1] ?? "";
    if (!group && isOpen) throw new LacunaError("invalid", `The command did not start: ${said.trim()}`);
    const command = new RemoteCommand(run, { folder, mark, group });
    // One that was starting as the sandbox was deleted ends like those that ran.
    if (!isOpen) command.abandon(undefined);
    open.add(command);
    void command.closed.then(() => open.delete(command) && done.push(folder));
    return command;
  };
}

class RemoteCommand implements Process {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exited: Promise<number>;
  /** Resolves when nothing is left to read. */
  readonly closed: Promise<void>;
  failure: LacunaError | undefined;
  readonly #run: RunScript;
  readonly #folder: string;
  readonly #mark: string;
  readonly #group: string;
  readonly #wakers = new Set<() => void>();
  /** The outputs on which the mark of the command's end has yet to come. */
  readonly #unmarked = new Set<scripts.Output>(["out", "err"]);
  #exit = (_code: number): void => {};
  #code = killed;
  #written = 0;
  #isKilled = false;
  #isAbandoned = false;

  constructor(run: RunScript, { folder, mark, group }: Record<"folder" | "mark" | "group", string>) {
    this.#run = run;
    this.#folder = folder;
    this.#mark = mark;
    this.#group = group;
    // One turn of the event loop lets flowing streams hand over the last output first.
    this.exited = new Promise((resolve) => (this.#exit = (code) => void setImmediate(resolve, code)));
    this.stdout = new Readable({ read: () => this.#wake() });
    this.stderr = new Readable({ read: () => this.#wake() });
    const finish = (work: Promise<unknown>, done: () => void): void => void work.catch(() => {}).then(() => done());
    this.stdin = new Writable({
      highWaterMark: inputBytes,
      writev: (parts, done) => finish(this.#write(Buffer.concat(parts.map(({ chunk }) => chunk))), done),
      final: (done) => finish(run(scripts.endInput(folder, this.#written)), done),
    });
    this.closed = Promise.all([this.#read("out", this.stdout), this.#read("err", this.stderr)]).then(() => {});
  }

  readonly kill: Process["kill"] = (signal = "SIGKILL") => {
    if (this.#isAbandoned) return;
    const sent = this.#run(scripts.signal(this.#group, signal));
    // What a killed command has left is bounded, and need not wait for a reader.
    const drain = (): void => {
      this.#isKilled ||= signal === "SIGKILL";
      this.#wake();
    };
    sent.then(drain, () => {});
  };

  abandon(failure: LacunaError | undefined): void {
    if (this.#unmarked.size > 0) this.failure = failure;
    this.#isAbandoned = true;
    this.#wake();
    this.#exit(killed);
  }

  #wake(): void {
    for (const wake of this.#wakers) wake();
    this.#wakers.clear();
  }

  #marked(name: scripts.Output): void {
    if (this.#unmarked.delete(name) && this.#unmarked.size === 0) this.#exit(this.#code);
  }

  async #write(data: Buffer): Promise<void> {
    for (let start = 0; start < data.length && this.#unmarked.size > 0 && !this.#isAbandoned; start += inputBytes) {
      const index = this.#written++;
      let said = await this.#run(scripts.write(this.#folder, index, data.subarray(start, start + inputBytes)));
      while (said === "unread\n" && this.#unmarked.size > 0) {
        said = await this.#run(scripts.write(this.#folder, index, undefined));
      }
    }
  }

  async #read(name: scripts.Output, stream: Readable): Promise<void> {
    const isFull = (): boolean =>
      stream.readableLength >= stream.readableHighWaterMark &&
      !stream.destroyed &&
      !(this.#isKilled && this.#unmarked.has(name));
    for (let next = 0, quiet = 0; !this.#isAbandoned; ) {
      if (isFull()) {
        await new Promise<void>((wake) => this.#wakers.add(wake));
        continue;
      }
      // What a background process writes is fetched now and then, without keeping the host alive.
      const isRunning = this.#unmarked.has(name);
      if (!isRunning && quiet++ > 0) await sleep(Math.min(quiet * 100, 5000), undefined, { ref: false });
      if (this.#isAbandoned) break;
      const patience = isRunning ? 45 : quiet === 1 ? 5 : 0;
      const said = await this.#run(scripts.read(this.#folder, name, next, patience)).catch(() => ".");
      const chunks = said.split(",");
      const isLast = chunks.pop()?.trim() === ".";
      next += chunks.length;
      for (const chunk of chunks) this.#push(name, stream, Buffer.from(chunk, "base64"));
      if (chunks.length > 0) quiet = Math.min(quiet, 1);
      if (isLast) break;
    }
    stream.push(null);
    this.#marked(name);
  }

  #push(name: scripts.Output, stream: Readable, chunk: Buffer): void {
    const at = this.#unmarked.has(name) ? chunk.indexOf(this.#mark) : -1;
    const end = at + this.#mark.length + 3;
    const data = at < 0 ? chunk : Buffer.concat([chunk.subarray(0, at), chunk.subarray(end)]);
    if (data.length > 0 && !stream.destroyed) stream.push(data);
    if (at < 0) return;
    const code = Number(chunk.toString("latin1", end - 3, end));
    if (Number.isInteger(code)) this.#code = code;
    this.#marked(name);
  }
}
