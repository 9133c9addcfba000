import { cellGlobals } from "./globals.ts";

export type Variables = Record<string, unknown>;

function notDefined(name: string): ReferenceError {
  const hint = name in globalThis ? " Cells do not have it: use what `this` and the variables offer." : "";
  return new ReferenceError(`${name} is not defined.${hint}`);
}

/** Ends the chain of prototypes, so that only a name which is found nowhere pays for a proxy. */
const missing: object = new Proxy(Object.create(null), {
  get(_, name): undefined {
    if (typeof name === "string") throw notDefined(name);
  },
});

const globals: Variables = Object.fromEntries(cellGlobals.map((name) => [name, Reflect.get(globalThis, name)]));
Object.setPrototypeOf(globals, missing);

export function setVariable(variables: object, name: string, value: unknown): void {
  Object.defineProperty(variables, name, { value, writable: true, enumerable: true, configurable: true });
}

/**
 * An object whose own properties are a call's variables. It inherits `builtIns` and the globals, and reading any other
 * name throws. `global` is the cell's `globalThis`: the same object, without the throw.
 */
export function createVariables(builtIns: Variables): { variables: Variables; global: object } {
  // Numeric loops lean on `Math`, and V8 inlines its functions only when it is found this near.
  const inherited = { ...builtIns, Math, globalThis: {} };
  const variables: Variables = Object.create(Object.setPrototypeOf(inherited, globals));
  inherited.globalThis = new Proxy(variables, {
    get: (_, name): unknown => (name in variables ? Reflect.get(variables, name) : undefined),
    getPrototypeOf: (): null => null,
  });
  return { variables, global: inherited.globalThis };
}
