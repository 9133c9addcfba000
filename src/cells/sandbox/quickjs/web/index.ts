// Runs inside QuickJS, and gives it the globals that a cell has in Node.
import { AbortController, AbortSignal } from "./abort.ts";
import { Blob, File } from "./blob.ts";
import { Buffer } from "./buffer.ts";
import { structuredClone } from "./clone.ts";
import { crypto } from "./crypto.ts";
import { mendDate } from "./date.ts";
import { define, defineClasses } from "./define.ts";
import { Event, EventTarget, reportListenerErrorsTo } from "./events.ts";
import { makeIntl } from "./intl.ts";
import { mendLocaleMethods } from "./locale-methods.ts";
import { connect } from "./native.ts";
import { performance } from "./performance.ts";
import { defineStreams } from "./streams.ts";
import { TextDecoder, TextEncoder } from "./text.ts";
import { URL, URLSearchParams } from "./url.ts";

/**
 * `call` reaches `answer` of natives.ts, and is first used here. `report` takes what an event listener throws.
 * This must run before any code that keeps a reference to `Date`, which it replaces.
 */
export function installWebGlobals(call: (json: string) => string, report: (error: unknown) => void): void {
  connect(call);
  reportListenerErrorsTo(report);
  defineClasses(globalThis, { AbortController, AbortSignal, Event, EventTarget });
  defineClasses(globalThis, { Blob, File, TextDecoder, TextEncoder, URL, URLSearchParams });
  // Buffer keeps the tag of Uint8Array, as in Node.
  Object.defineProperty(Buffer, "name", { value: "Buffer" });
  define(globalThis, { Buffer, crypto, Intl: makeIntl(), performance, structuredClone });
  defineStreams();
  mendDate();
  mendLocaleMethods();
}
