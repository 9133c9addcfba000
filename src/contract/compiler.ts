import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import type { API } from "typescript/async";

/** Spans the first calls of a program's classes. After those, the process would only hold 70 MB. */
const idleMilliseconds = 2000;

/** The API offers no way to unref its process or to learn of its death, so this reaches for its client. */
interface Internals {
  client: { connect(): Promise<void>; close(): Promise<void>; process?: ChildProcess };
}

/** One compiler process. It needs no signal when the host dies, because it exits once its stdin closes. */
class Compiler {
  readonly api: API;
  stopped = false;
  readonly #child: ChildProcess;
  /** Rejects each piece of work in flight: the API leaves a dead process's requests pending for ever. */
  readonly #working = new Set<(error: Error) => void>();
  readonly #idle = setTimeout(() => this.#working.size === 0 && this.stop(), idleMilliseconds).unref();

  constructor(api: API, child: ChildProcess) {
    this.api = api;
    this.#child = child;
    child.once("exit", () => this.stop());
    child.stdout?.once("end", () => this.stop());
    child.stdin?.on("error", () => this.stop());
    this.#holdHost(false);
  }

  async run<T>(work: (api: API) => Promise<T>): Promise<T> {
    let abandon: (error: Error) => void = () => {};
    try {
      return await new Promise<T>((resolve, reject) => {
        abandon = reject;
        if (this.#working.add(reject).size === 1) this.#holdHost(true);
        work(this.api).then(resolve, reject);
      });
    } finally {
      this.#working.delete(abandon);
      if (this.#working.size === 0 && !this.stopped) {
        this.#holdHost(false);
        this.#idle.refresh();
      }
    }
  }

  stop(): void {
    if (this.stopped) return;
    this.stopped = true;
    current = undefined;
    clearTimeout(this.#idle);
    for (const abandon of this.#working) abandon(new Error("The TypeScript compiler's process ended."));
    (this.api as unknown as Internals).client.close().catch(() => {});
    this.#child.kill("SIGKILL");
  }

  #holdHost(hold: boolean): void {
    for (const handle of [this.#child, this.#child.stdin as Socket, this.#child.stdout as Socket]) {
      // In Bun a pipe that is only written to holds nothing, and has neither method.
      if (hold) handle.ref?.();
      else handle.unref?.();
    }
  }
}

let current: Promise<Compiler> | undefined;

async function start(): Promise<Compiler> {
  const { API } = await import("typescript/async");
  const api = new API();
  const { client } = api as unknown as Internals;
  await client.connect();
  if (!client.process) throw new Error("This version of TypeScript started no compiler process.");
  return new Compiler(api, client.process);
}

/**
 * Runs `work` with the one compiler process that everything shares, started on demand. If the process dies, `work` is
 * run once more with a new one. Snapshots belong to their `api`: key a cache of them by it, in a `WeakMap`.
 */
export async function withCompiler<T>(work: (api: API) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    current ??= start().catch((error: unknown) => {
      current = undefined;
      throw error;
    });
    const compiler = await current;
    try {
      return await compiler.run(work);
    } catch (error) {
      if (!compiler.stopped || attempt === 2) throw error;
    }
  }
}

/** Ends the process behind `api`, for one that hangs. Work in flight moves to a new process. */
export async function stopCompiler(api: API): Promise<void> {
  const compiler = await current?.catch(() => undefined);
  if (compiler?.api === api) compiler.stop();
}
