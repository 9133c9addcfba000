// QuickJS reads other date strings than Node does, gets some local times wrong, and prints neither locales nor the names of time zones.
import { define } from "./define.ts";
import { native, pack } from "./native.ts";

const EngineDate = Date;
const { getTime, setTime, getTimezoneOffset } = Date.prototype;
const parseInEngine = Date.parse;

/** The form that the standard defines, which both engines read alike. Most strings have it, and need no request. */
const isoInUtc = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{3})?Z)?$/;

function parse(value: unknown): number {
  const text = `${value}`;
  return isoInUtc.test(text) ? parseInEngine(text) : (native("parseDate", text) ?? Number.NaN);
}

const dayMs = 86_400_000;
/** Until 1973 some zones had offsets with seconds in them, and QuickJS keeps only the minutes. */
const wholeMinutesFrom = EngineDate.UTC(1973, 0);
const probe = new EngineDate();

function offsetAt(time: number): number {
  setTime.call(probe, time);
  return getTimezoneOffset.call(probe);
}

/** Whether QuickJS may have been wrong to make this time from a local one. It is, for some hours around a change of the clocks. */
const isDoubtful = (time: number): boolean =>
  time < wholeMinutesFrom || offsetAt(time - dayMs) !== offsetAt(time + dayMs);

const numbers = (args: unknown[]): unknown => pack(args.slice(0, 7).map(Number));

function MendedDate(...args: unknown[]): unknown {
  if (!new.target) return new EngineDate().toString();
  const date: Date = Reflect.construct(EngineDate, args, new.target);
  const first = args[0];
  if (args.length > 1) {
    if (isDoubtful(getTime.call(date))) setTime.call(date, native("localDate", numbers(args)) ?? Number.NaN);
  } else if (typeof first === "string" || first instanceof String || Array.isArray(first)) {
    setTime.call(date, parse(first));
  }
  return date;
}

function mendLocalMethod(name: string): void {
  const own: (...args: unknown[]) => number = Reflect.get(EngineDate.prototype, name);
  const ask = (time: number, args: unknown[]): number =>
    native("localDateMethod", name, pack(time), numbers(args)) ?? Number.NaN;
  function get(this: Date): number {
    const time = getTime.call(this);
    return time < wholeMinutesFrom ? ask(time, []) : own.call(this);
  }
  function set(this: Date, ...args: unknown[]): number {
    const before = getTime.call(this);
    const after = own.apply(this, args);
    return before < wholeMinutesFrom || isDoubtful(after) ? setTime.call(this, ask(before, args)) : after;
  }
  const method = Object.defineProperty(name.startsWith("get") ? get : set, "name", { value: name });
  define(EngineDate.prototype, { [name]: method });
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
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (/^[gs]et(FullYear|Month|Date|Day|Hours|Minutes|Seconds|Milliseconds)$/.test(name)) mendLocalMethod(name);
  }
  for (const name of ["toString", "toTimeString", "toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
    define(prototype, {
      [name](locales?: unknown, options?: unknown): string {
        return native("formatDate", name, pack(getTime.call(this)), pack(locales), pack(options));
      },
    });
  }
}
