// The other parts of Node that the guest's modules import, as far as the guest uses them.
import { natives } from "./process.ts";

export const { performance } = globalThis;

export function compileFunction(body: string, parameters: string[], { filename }: { filename: string }): unknown {
  return natives.evaluate(`(function(${parameters.join()}){${body}\n})`, filename);
}

/** With no hooks, a cell's stretch of computing ends at the next promise job that the clock queues itself. */
export const promiseHooks = { createHook: (): (() => void) => () => undefined };

/** The modules that the guest shares with the host can read files, as in `Image.fromFile`. */
function noFiles(): never {
  throw new Error("A cell cannot read files.");
}

export { noFiles as basename, noFiles as fileURLToPath, noFiles as readFile, noFiles as readFileSync };
