// A cell's read of a member cannot wait for a promise, so packages are read with the compiler's synchronous API.
import { createRequire } from "node:module";
import type * as Ast from "typescript/ast";
import type * as Sync from "typescript/sync";

/** Answers are kept, so a settled program asks nothing more, and the process would only hold memory. */
const idleMilliseconds = 120_000;

export interface Compiler {
  readonly api: Sync.API;
  readonly ts: typeof Sync;
  readonly ast: typeof Ast;
}

let current: { compiler: Compiler; idle: NodeJS.Timeout } | undefined;
let absent = false;

function start(): Compiler | undefined {
  try {
    // Bundlers do not follow this, so a bundle has a compiler only if one is installed beside it.
    const load = createRequire(import.meta.url);
    const ts: typeof Sync = load("typescript/sync");
    const compiler = { api: new ts.API(), ts, ast: load("typescript/ast") };
    current = { compiler, idle: setTimeout(stop, idleMilliseconds).unref() };
    return compiler;
  } catch {
    absent = true;
    return undefined;
  }
}

function stop(): void {
  const stopping = current;
  current = undefined;
  clearTimeout(stopping?.idle);
  try {
    stopping?.compiler.api.close();
  } catch {
    // Its process has ended already.
  }
}

/** Runs `work` with the shared compiler, and with a new one if that fails. Undefined where no compiler can run. */
export function withSyncCompiler<T>(work: (compiler: Compiler) => T): T | undefined {
  for (let attempt = 0; attempt < 2 && !absent; attempt++) {
    const compiler = current?.compiler ?? start();
    current?.idle.refresh();
    try {
      return compiler && work(compiler);
    } catch {
      stop();
    }
  }
  return undefined;
}
