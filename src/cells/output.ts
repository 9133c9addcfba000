import { previewAll } from "../values/preview.ts";
import { clip, gap, head, tail } from "../values/text.ts";
import type { Scope } from "./executor.ts";

type View = Pick<Scope, "membersOf" | "outputChars">;

/** A value as a cell's output shows it. Text of several lines is easier to read unquoted. */
export function display(value: unknown, { membersOf, outputChars }: View): string {
  if (typeof value === "string" && value.includes("\n")) return clip(value, outputChars);
  return previewAll([value], outputChars, { membersOf, chars: outputChars, items: 200, depth: 5 }).join("");
}

/** Lines of text in bounded memory: the first and the last are kept. */
export class Output {
  readonly maxChars: number;
  #head = "";
  #tail = "";
  #length = 0;

  constructor(maxChars: number) {
    this.maxChars = maxChars;
  }

  write(line: string): void {
    const { maxChars } = this;
    const text = this.#length > 0 ? `\n${line}` : line;
    this.#length += text.length;
    if (this.#head.length < maxChars) this.#head += text.slice(0, maxChars);
    this.#tail += text.slice(-maxChars);
    if (this.#tail.length > 4 * maxChars) this.#tail = this.#tail.slice(-maxChars);
  }

  /** Takes it together with what cells logged after their end. */
  takeWith(late: Output): string {
    const text = late.take();
    if (text) this.write(`[Logged by a cell that had already ended]\n${text}`);
    return this.take();
  }

  take(): string {
    let text = this.#head;
    if (this.#length > this.maxChars) {
      const half = Math.max(1, Math.floor((this.maxChars - gap(Number.MAX_SAFE_INTEGER).length) / 2));
      const [start, end] = [head(this.#head, half), tail(this.#tail, half)];
      text = start + gap(this.#length - start.length - end.length) + end;
    }
    this.#head = "";
    this.#tail = "";
    this.#length = 0;
    return text.toWellFormed();
  }
}

function format(values: readonly unknown[], view: View): string {
  const show = (value: unknown): string => (typeof value === "string" ? value : display(value, view));
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(show).join(" ");
  const filled = first.replace(/%[sdifoOjc]/g, (slot) => {
    if (rest.length === 0) return slot;
    const value = rest.shift();
    return slot === "%c" ? "" : show(value);
  });
  return [filled, ...rest.map(show)].join(" ");
}

/** A `console` whose every method writes previews, and nothing to the host's streams. */
export function cellConsole(write: (line: string) => void, view: View): object {
  const log = (...values: unknown[]): void => write(format(values, view));
  const counts = new Map<string, number>();
  const starts = new Map<string, number>();
  const elapsed = (label = "default"): void =>
    log(`${label}: ${(performance.now() - (starts.get(label) ?? Number.NaN)).toFixed(1)} ms`);
  const printers = ["log", "info", "warn", "error", "debug", "trace", "group", "groupCollapsed"];
  return {
    ...Object.fromEntries(printers.map((name) => [name, log])),
    dir: (value: unknown): void => log(value),
    table: (value: unknown): void => log(value),
    assert: (holds: unknown, ...values: unknown[]): void => (holds ? undefined : log("Assertion failed", ...values)),
    count: (label = "default"): void => log(`${label}:`, counts.set(label, (counts.get(label) ?? 0) + 1).get(label)),
    countReset: (label = "default"): void => void counts.delete(label),
    time: (label = "default"): void => void starts.set(label, performance.now()),
    timeLog: elapsed,
    timeEnd: elapsed,
    groupEnd: (): void => undefined,
    clear: (): void => undefined,
  };
}
