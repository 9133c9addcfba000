import { createContext, Script } from "node:vm";

let timer: { script: Script; context: { work?: () => unknown } } | undefined;

/** Runs synchronous work, and throws once it has taken `seconds`. Only a script's timeout can interrupt any code. */
export function withinSeconds<T>(seconds: number, subject: string, work: () => T): T {
  timer ??= { script: new Script("work()"), context: createContext({}) };
  timer.context.work = work;
  try {
    return timer.script.runInContext(timer.context, { timeout: seconds * 1000, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new RangeError(`${subject} took more than ${seconds} s. Use a simpler one.`);
  } finally {
    delete timer.context.work;
  }
}
