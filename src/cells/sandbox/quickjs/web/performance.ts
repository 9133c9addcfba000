// QuickJS's own `performance` counts whole milliseconds from the moment at which the memory image was made.
import { natives } from "../node/process.ts";
import { native } from "./native.ts";

interface Entry {
  name: string;
  entryType: string;
  startTime: number;
  duration: number;
  detail: unknown;
}

type Moment = string | number | undefined;

let entries: Entry[] = [];

function record(entry: Entry): Entry {
  entries.push(entry);
  return entry;
}

function timeOf(moment: Moment): number | undefined {
  if (typeof moment !== "string") return moment;
  const mark = entries.findLast(({ name, entryType }) => name === moment && entryType === "mark");
  if (!mark) throw new DOMException(`The "${moment}" performance mark has not been set`, "SyntaxError");
  return mark.startTime;
}

function clear(type: string, name?: string): void {
  entries = entries.filter((entry) => entry.entryType !== type || (name !== undefined && entry.name !== name));
}

export const performance = {
  get timeOrigin(): number {
    return native("timeOrigin");
  },
  now: natives.now,
  mark(name: string, { startTime = natives.now(), detail = null } = {}): Entry {
    return record({ name, entryType: "mark", startTime, duration: 0, detail });
  },
  measure(name: string, from?: Moment | { start?: Moment; end?: Moment; detail?: unknown }, to?: Moment): Entry {
    const { start, end, detail = null } = typeof from === "object" ? from : { start: from, end: to };
    const startTime = timeOf(start) ?? 0;
    const duration = (timeOf(end) ?? natives.now()) - startTime;
    return record({ name, entryType: "measure", startTime, duration, detail });
  },
  getEntries: (): Entry[] => entries.toSorted((a, b) => a.startTime - b.startTime),
  getEntriesByName: (name: string): Entry[] => performance.getEntries().filter((entry) => entry.name === name),
  getEntriesByType: (type: string): Entry[] => performance.getEntries().filter((entry) => entry.entryType === type),
  clearMarks: (name?: string): void => clear("mark", name),
  clearMeasures: (name?: string): void => clear("measure", name),
};
