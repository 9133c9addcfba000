import type { Settings } from "../../models/model.ts";
import { UsageError } from "../usage.ts";

export interface Flags {
  data?: string;
  harness?: string[];
  model?: string[];
  env?: string;
  out?: string;
  benchmarkOption?: Record<string, string>;
  harnessOption?: Record<string, string>;
  scorer?: string;
  judge?: string;
  userModel?: string;
  analyzer?: string[];
  confirm?: boolean;
  task?: string[];
  group?: string[];
  limit?: number;
  seed?: number;
  repeats?: number;
  temperature?: number;
  reasoning?: Settings["reasoning"];
  maxOutputTokens?: number;
  turns?: number;
  seconds?: number;
  tokens?: number;
  usd?: number;
  budget?: number;
  budgetTokens?: number;
  concurrency?: number;
  threshold?: number;
  retryErrors?: boolean;
  queue?: string;
  json?: boolean;
  quiet?: boolean;
}

/** A flag that may be repeated, or hold several values with commas between. `\,` is a comma itself. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/(?<!\\),/).map((value) => value.replaceAll("\\,", ",").trim())];
}

export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new UsageError(`An option is written name=value, not "${text}".`);
  return { ...earlier, [name]: value };
}

export function count(flag: string): (text: string) => number {
  return (text) => {
    if (Number.isSafeInteger(Number(text)) && Number(text) > 0) return Number(text);
    throw new UsageError(`${flag} takes a whole number above 0, not "${text}".`);
  };
}

export function number(flag: string, most: number): (text: string) => number {
  return (text) => {
    if (text.trim() && Number(text) >= 0 && Number(text) <= most) return Number(text);
    throw new UsageError(`${flag} takes a number from 0${most === Infinity ? "" : ` to ${most}`}, not "${text}".`);
  };
}

/** Refuses the flags of a run where a subcommand would ignore them. */
export function only(flags: object, command: string, known: readonly string[]): void {
  const stray = Object.keys(flags).find((name) => name !== "json" && name !== "quiet" && !known.includes(name));
  if (stray) throw new UsageError(`${command} does not take --${stray.replace(/[A-Z]/g, "-$&").toLowerCase()}.`);
}
