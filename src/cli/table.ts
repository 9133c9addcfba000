import stringWidth from "string-width";
import textTable from "text-table";
import { oneLine } from "./text.ts";

export type Row = readonly (string | number)[];

/** One line for each row. Rows that are `false` are left out. */
export function table(rows: readonly (Row | false)[]): string {
  const cells = rows.filter((row) => row !== false).map((row) => row.map((cell) => oneLine(String(cell))));
  return textTable(cells, { stringLength: stringWidth });
}
