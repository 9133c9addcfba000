// The streams are bundled as text and compiled on first use, since few cells use them and every call's memory would
// hold their code.
// @ts-expect-error TypeScript does not know that this import gives a string.
import source from "web-streams-polyfill/dist/ponyfill.js" with { type: "text" };
import { define } from "./define.ts";

const compile = Function;
let streams: Record<string, unknown> | undefined;

function load(): Record<string, unknown> {
  if (!streams) {
    streams = {};
    compile("exports", "module", source)(streams, {});
  }
  return streams;
}

export function defineStreams(): void {
  for (const name of ["ReadableStream", "WritableStream", "TransformStream"]) {
    Object.defineProperty(globalThis, name, {
      get: (): unknown => load()[name],
      set: (value: unknown): void => define(globalThis, { [name]: value }),
      configurable: true,
    });
  }
}
