// `util.types` for QuickJS. There is one realm, so a value's class says what it is.
import { handleKey } from "../../protocol.ts";

/** The language has no way to tell a proxy. Those that stand for the host's objects say so, and only they matter. */
function isProxy(value: unknown): boolean {
  if ((typeof value !== "object" || value === null) && typeof value !== "function") return false;
  try {
    return (value as Record<symbol, { proxy?: unknown } | undefined>)[handleKey]?.proxy === value;
  } catch {
    return true;
  }
}

const isA =
  (type: abstract new (...args: never[]) => unknown) =>
  (value: unknown): boolean =>
    value instanceof type && !isProxy(value);
const classOf = (value: object): (new () => unknown) => value.constructor as never;
// The bundler would lower async functions that are written out here.
const AsyncGeneratorFunction = classOf(Function("return async function* () {}")());
const AsyncFunction = classOf(Function("return async () => {}")());
const GeneratorFunction = classOf(function* () {});

export const types = {
  isProxy,
  isMap: isA(Map),
  isSet: isA(Set),
  isDate: isA(Date),
  isRegExp: isA(RegExp),
  isPromise: isA(Promise),
  isNativeError: isA(Error),
  isArrayBuffer: isA(ArrayBuffer),
  isAnyArrayBuffer: isA(ArrayBuffer),
  isTypedArray: isA(Object.getPrototypeOf(Uint8Array)),
  isStringObject: isA(String),
  isNumberObject: isA(Number),
  isBooleanObject: isA(Boolean),
  isAsyncFunction: (value: unknown): boolean => isA(AsyncFunction)(value) || isA(AsyncGeneratorFunction)(value),
  isGeneratorFunction: (value: unknown): boolean => isA(GeneratorFunction)(value) || isA(AsyncGeneratorFunction)(value),
};
