import { messageOf } from "../../../values/errors.ts";
import { isRecord, plainName } from "../../data/records.ts";
import type { CaseOptions, OwnCase } from "./case.ts";
import { builtInScorers } from "./scorers.ts";

const isBlank = (value: unknown): boolean => value === undefined || (typeof value === "string" && !value.trim());
const isFiles = (value: unknown): boolean =>
  isRecord(value) && Object.values(value).every((text) => typeof text === "string");

export function readCase(record: Record<string, unknown>, index: number, options: CaseOptions): OwnCase {
  const columns = new Map(Object.entries(record).map(([name, value]) => [plainName(name), value]));
  const column = (...names: string[]): unknown =>
    columns.get(names.map(plainName).find((name) => columns.has(name)) ?? "\0");
  const label = (...names: string[]): string | undefined => {
    const value = column(...names) ?? undefined;
    return isBlank(value) ? undefined : String(value).trim();
  };
  const id = label("id") ?? String(index + 1);
  const fail = (problem: string): never => {
    throw new Error(`case ${index + 1}${label("id") ? ` (id ${id})` : ""} ${problem}`);
  };
  const lack = (what: "input" | "expected", names: string[]): never =>
    fail(
      column(...names) === undefined
        ? `has no column named ${names.join(" or ")}. It has: ${Object.keys(record).join(", ")}. Put the headings in the first row, or name the column with -B ${what}=NAME`
        : `has an empty ${what} cell. Fill it in, or remove the case`,
    );
  /** In a spreadsheet, a list or object is a cell of JSON. */
  const structure = <T>(name: string, what: string, fits: (value: unknown) => boolean): T | undefined => {
    let value = column(name) ?? undefined;
    if (isBlank(value)) return undefined;
    try {
      if (typeof value === "string") value = JSON.parse(value);
    } catch {
      // The message below says what it must be.
    }
    return fits(value) ? (value as T) : fail(`has ${name} that is not ${what}`);
  };

  const inputNames = options.input ? [options.input] : ["input", "prompt", "question"];
  const args = structure<unknown[]>("args", "a JSON list", Array.isArray);
  const input = isBlank(column(...inputNames) ?? undefined)
    ? (args ?? lack("input", inputNames))
    : column(...inputNames);
  const named = label("scorer") ?? options.scorer;
  const scorer = Object.hasOwn(builtInScorers, named.toLowerCase()) ? named.toLowerCase() : named;
  const expectedNames = options.expected
    ? [options.expected]
    : ["expected", "expected_output", "target", "answer", "output"];
  let expected = column(...expectedNames);
  if (Object.hasOwn(builtInScorers, scorer)) {
    if (isBlank(expected)) lack("expected", expectedNames);
    try {
      expected = builtInScorers[scorer]?.read?.(expected, options) ?? expected;
    } catch (error) {
      fail(messageOf(error));
    }
  }
  return {
    ...{ id, group: label("group", "category"), input, expected, cell: column(...expectedNames), record, scorer, args },
    system: label("system") ?? (options.system || undefined),
    schema: structure("schema", "a JSON Schema", isRecord),
    files: structure("files", "a JSON object of paths and texts", isFiles),
  };
}

/** Takes each case in turn. Where some numbers have a decimal comma, 1.200 may well be a thousand and more. */
export function decimalMarkCheck({ decimal }: CaseOptions): (item: OwnCase) => void {
  let comma: string | undefined;
  let point: string | undefined;
  return ({ scorer, cell }) => {
    if (decimal !== "auto" || scorer !== "numeric" || typeof cell !== "string") return;
    if (/^[^,]*\d,\d+\D*$/.test(cell)) comma = cell;
    if (/^\D*[1-9]\d{0,2}\.\d{3}\D*$/.test(cell)) point = cell;
    if (comma && point) {
      throw new Error(
        `beside "${comma}", "${point}" can be read two ways. Pass -B decimal=, if the comma is the decimal mark`,
      );
    }
  };
}
