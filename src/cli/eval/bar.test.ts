import { stripVTControlCharacters } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { noUsage } from "../../values/usage.ts";
import { progressBar } from "./bar.ts";

/** The bars in a log, after a report each second. */
function logged(seconds: number, total: number, doneAt: (second: number) => number): string[] {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const lines: string[] = [];
  const { show } = progressBar({ isTTY: false, columns: 0, write: (text) => lines.push(text) }, false);
  for (let second = 0; second <= seconds; second++, vi.advanceTimersByTime(1000)) {
    show({ out: "run", total, done: doneAt(second), errors: 0, score: 1, spent: noUsage, secondsLeft: second });
  }
  return lines.slice(1).map((line) => /\d+\/\d+/.exec(line)![0]);
}

test("a log gets a line when an attempt has ended, and few while none does", () => {
  expect(logged(1000, 5, (second) => Number(second >= 100))).toEqual(["1/5", "1/5"]);
});

test("a terminal gets one line that fits it, and is left clear", () => {
  let screen = "";
  const bar = progressBar({ isTTY: true, columns: 30, write: (text) => (screen += text) }, false);
  bar.show({ out: "run", total: 4, done: 1, errors: 0, score: 1, spent: noUsage, secondsLeft: 5 });
  expect(stripVTControlCharacters(screen)).toBe(`4 attempts to do in run\n${"█".repeat(5)}${"░".repeat(15)} 1/4 · sco`);
  bar.clear();
  expect(screen.endsWith("\u001b[2K")).toBe(true);
});

test("a run of hours takes a hundred lines", () => {
  expect(logged(10_000, 10_000, (second) => second)).toHaveLength(100);
});
