// What QuickJS asks Node to work out, so that the web globals in a cell give Node's own results.
// The requests are untrusted. No operation keeps state, since a guest's memory moves between workers.
import { bytesOperations } from "./natives/bytes.ts";
import { oneOf, text } from "./natives/input.ts";
import { intlOperations } from "./natives/intl.ts";
import { timeOperations } from "./natives/time.ts";
import { urlOperations } from "./natives/url.ts";

const operations = { ...bytesOperations, ...intlOperations, ...timeOperations, ...urlOperations };
const names = Object.keys(operations) as (keyof Operations)[];
const maxRequestChars = 2 ** 27;

export type Operations = typeof operations;

export interface Answer {
  value?: unknown;
  error?: { name: string; message: string; code?: string };
}

/** Takes `[operation, ...arguments]` and gives an `Answer`, both as JSON. It never throws. */
export function answer(json: string): string {
  try {
    const [name, ...args] = JSON.parse(text(json, maxRequestChars));
    const operation: (...args: unknown[]) => unknown = operations[oneOf(name, names)];
    return JSON.stringify({ value: operation(...args.slice(0, operation.length)) } satisfies Answer);
  } catch (error) {
    const { name, message, code } = error as NodeJS.ErrnoException;
    return JSON.stringify({ error: { name, message, ...(typeof code === "string" && { code }) } } satisfies Answer);
  }
}
