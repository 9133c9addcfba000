// A generator's body runs in the context of whoever asks for its next value, and not in that of its method.
import { AsyncLocalStorage } from "node:async_hooks";
import { types } from "node:util";
import { currentFrame, outsideCall, within } from "./frame.ts";

type Step = () => IteratorResult<unknown> | Promise<IteratorResult<unknown>>;

export const isGenerator = (value: unknown): value is object => types.isGeneratorObject(value);

/** Puts `around` around each step. The generator stays itself, with all its helpers. */
export function aroundSteps<T extends object>(generator: T, around: (step: Step) => unknown): T {
  for (const name of ["next", "return", "throw"]) {
    const step = Reflect.get(generator, name) as Step;
    const value = (...args: unknown[]): unknown => around(() => Reflect.apply(step, generator, args));
    Reflect.defineProperty(generator, name, { value, writable: true, configurable: true });
  }
  return generator;
}

/**
 * Runs each step in the present context, such as a tracer's active span. The frame alone is that of whoever iterates,
 * since a later cell may, and the step must stop when that one does.
 */
export function resumeHere<T extends object>(generator: T, changes: Parameters<typeof within>[0]): T {
  const here = AsyncLocalStorage.snapshot();
  return aroundSteps(generator, (step) => {
    const frame = { ...currentFrame(), ...changes };
    return here(() => outsideCall(() => within(frame, step)));
  });
}
