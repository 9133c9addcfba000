import { oneOf, text, unpack } from "./input.ts";

const dateFormats = ["toString", "toTimeString", "toLocaleString", "toLocaleDateString", "toLocaleTimeString"] as const;

export const timeOperations = {
  /** NaN arrives as null. */
  parseDate: (string: unknown): number | null => Date.parse(text(string)),
  formatDate(method: unknown, time: unknown, locales: unknown, options: unknown): string {
    const date = new Date(Number(unpack(time)));
    return Reflect.apply(date[oneOf(method, dateFormats)], date, [unpack(locales), unpack(options)]);
  },
  /** The process's clock, which is the same in every worker. */
  uptime: (): number => process.uptime() * 1000,
  timeOrigin: (): number => performance.timeOrigin,
};
