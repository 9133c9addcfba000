// The rows of a spreadsheet, as records.
import { LacunaError } from "../../values/errors.ts";

/** A cell that a workbook could not compute is an error, which matters only in a column that is used. */
export type Cell = string | Error;
export type Row = { cells: readonly Cell[]; where: string };

/** How many rows of titles and notes may stand above the headings. */
export const mostTitleRows = 50;

/** "Final Answer" and final_answer are one heading. */
export const plainName = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");

const isFilled = (cell: Cell): boolean => cell instanceof Error || cell.trim() !== "";

/** The index of the row of headings: the first that has one of the known ones. Undefined if none has. */
export function headingRow(rows: readonly (readonly Cell[])[], known: readonly string[]): number | undefined {
  const names = new Set(known.map(plainName));
  const counts = rows.map((cells) => cells.filter((cell) => names.has(plainName(String(cell)))).length);
  const first = counts.findIndex((count) => count > 0);
  if (first < 0) return undefined;
  // A title can be such a word too, and so can the label of a note.
  const fuller = counts.findIndex((count) => count > 1);
  const width = (index: number): number => rows[index]?.filter(isFilled).length ?? 0;
  if (fuller === first || (fuller > first && width(fuller) > width(first))) return fuller;
  // Under rows as wide as its own, a single such word is a value.
  return rows.slice(0, first).some((_, index) => width(index) >= Math.max(2, width(first))) ? undefined : first;
}

/** One record for each row under the headings, with its place. */
export async function* tableRecords(
  rows: AsyncIterable<Row> | Iterable<Row>,
  known: readonly string[],
  path: string,
): AsyncIterable<[record: Record<string, string>, where: string]> {
  const used = new Set(known.map(plainName));
  let names: string[] | undefined;
  for await (const { cells, where } of fromHeadings(rows, known)) {
    const invalid = (problem: string): LacunaError => new LacunaError("invalid", `${path}, ${where}: ${problem}`);
    const texts = cells.map((cell) => (cell instanceof Error ? "" : cell));
    // Files that were joined end to end repeat their headings.
    if (cells.length > 1 && names?.every((name, column) => name === (texts[column] ?? "").trim())) continue;
    if (!names) {
      names = headerOf(texts, path);
      continue;
    }
    if (cells.slice(names.length).some(isFilled)) {
      throw invalid(
        `there are ${cells.length} cells under ${names.length} headings. Put quotes around cells that hold the separator.`,
      );
    }
    const broken = names.findIndex((name, column) => cells[column] instanceof Error && used.has(plainName(name)));
    if (broken >= 0) throw invalid(`the cell under "${names[broken]}" ${(cells[broken] as Error).message}`);
    yield [Object.fromEntries(names.map((name, column) => [name, texts[column] ?? ""])), where];
  }
}

/** The rows that are not empty, from that of the headings on. */
async function* fromHeadings(rows: AsyncIterable<Row> | Iterable<Row>, known: readonly string[]): AsyncIterable<Row> {
  let top: Row[] | undefined = [];
  const untitled = (some: Row[]): Row[] =>
    some.slice(
      headingRow(
        some.map(({ cells }) => cells),
        known,
      ) ?? 0,
    );
  for await (const row of rows) {
    if (!row.cells.some(isFilled)) continue;
    if (!top) yield row;
    else if (top.push(row) === mostTitleRows) {
      yield* untitled(top);
      top = undefined;
    }
  }
  yield* untitled(top ?? []);
}

function headerOf(cells: string[], path: string): string[] {
  const names = cells.map((cell) => cell.trim());
  const twice = names.find((name, column) => name && names.indexOf(name) !== column);
  if (twice) throw new LacunaError("invalid", `${path} has two columns named "${twice}". Rename one.`);
  return names;
}
