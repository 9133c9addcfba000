// Bun's engine has proper tail calls, so after `return this.act()` the calling method is no longer on the stack. It
// still is while `this.act` is read.
import { frames } from "./site.ts";

let caller: NodeJS.CallSite | undefined;

/** Where the `act` or `predict` that is now being called was read from its agent. */
export function notedCaller(): NodeJS.CallSite | undefined {
  return caller;
}

function noting(name: string): PropertyDescriptor {
  function get(this: object): unknown {
    const [frame] = frames(get, 1);
    const method = Reflect.get(Object.getPrototypeOf(this), name, this);
    return function (this: unknown, ...args: unknown[]): unknown {
      const outer = caller;
      caller = frame;
      try {
        return Reflect.apply(method, this, args);
      } finally {
        caller = outer;
      }
    };
  }
  function set(this: object, value: unknown): void {
    Object.defineProperty(this, name, { value, writable: true });
  }
  return { get, set, configurable: true };
}

const accessors = { act: noting("act"), predict: noting("predict") };

export function noteCallers(agent: object): void {
  Object.defineProperties(agent, accessors);
}
