import { list, oneOf, text, unpack } from "./input.ts";

const dateFormats = ["toString", "toTimeString", "toLocaleString", "toLocaleDateString", "toLocaleTimeString"] as const;

const units = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
const localMethods = ["getDay", ...units.flatMap((unit) => [`get${unit}`, `set${unit}`])];
const numbers = (packed: unknown): number[] => list(unpack(packed), 7).map(Number);

/** NaN arrives as null. */
export const timeOperations = {
  localDate: (parts: unknown): number | null => Reflect.construct(Date, numbers(parts)).getTime(),
  localDateMethod(method: unknown, time: unknown, args: unknown): number | null {
    const date = new Date(Number(unpack(time)));
    return Reflect.apply(Reflect.get(date, oneOf(method, localMethods)), date, numbers(args));
  },
  parseDate: (string: unknown): number | null => Date.parse(text(string)),
  formatDate(method: unknown, time: unknown, locales: unknown, options: unknown): string {
    const date = new Date(Number(unpack(time)));
    return Reflect.apply(date[oneOf(method, dateFormats)], date, [unpack(locales), unpack(options)]);
  },
  timeOrigin: (): number => performance.timeOrigin,
};
