// QuickJS reads other date strings than Node does, and prints neither locales nor the names of time zones.
import { define } from "./define.ts";
import { native, pack } from "./native.ts";

const EngineDate = Date;
const { getTime } = Date.prototype;
const parseInEngine = Date.parse;

/** The form that the standard defines, which both engines read alike. Most strings have it, and need no request. */
const isoInUtc = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{3})?Z)?$/;

function parse(value: unknown): number {
  const text = `${value}`;
  return isoInUtc.test(text) ? parseInEngine(text) : (native("parseDate", text) ?? Number.NaN);
}

function MendedDate(...args: unknown[]): unknown {
  if (!new.target) return new EngineDate().toString();
  const isText = args.length === 1 && (typeof args[0] === "string" || args[0] instanceof String);
  return Reflect.construct(EngineDate, isText ? [parse(args[0])] : args, new.target);
}

export function mendDate(): void {
  const { prototype, now, UTC } = EngineDate;
  Object.defineProperties(MendedDate, {
    name: { value: "Date" },
    length: { value: 7 },
    prototype: { value: prototype },
  });
  define(MendedDate, { now, UTC, parse });
  define(prototype, { constructor: MendedDate });
  define(globalThis, { Date: MendedDate });
  for (const name of ["toString", "toTimeString", "toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    define(prototype, {
      [name](locales?: unknown, options?: unknown): string {
        return native("formatDate", name, pack(getTime.call(this)), pack(locales), pack(options));
      },
    });
  }
}
