// Text for a terminal. What models and users wrote must not move its cursor or recolour it.
import { head } from "../values/text.ts";

/** Control characters, and those that reorder text or break a line unseen. */
const active = /[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu;
const escaped = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Shows such characters rather than drops them, since they may be the fault that is being looked for. */
export function visible(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(active, escaped);
}

/** For a command's result, which a pipe or a file must get exactly. */
export function forStdout(text: string): string {
  return process.stdout.isTTY ? visible(text) : text;
}

/** `JSON.stringify` leaves some of them as they are. */
export function inertJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(active, escaped);
}

export function oneLine(text: string, chars = Infinity): string {
  const start = head(text, chars * 8);
  const line = visible(start.replace(/\s+/g, " ").trim());
  return line.length <= chars && start === text ? line : `${head(line, chars - 1)}…`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
