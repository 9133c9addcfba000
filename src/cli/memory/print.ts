import type { FullRecord, MemoryRecord } from "../../memory/types.ts";
import { table } from "../table.ts";
import { oneLine, visible } from "../text.ts";

export function recordsText(records: readonly MemoryRecord[]): string {
  const rows = records.map(({ id, score, updatedAt, owner, shared, kind, archived, text }) => [
    oneLine(id, 100),
    score?.toFixed(2) ?? updatedAt.slice(0, 10),
    oneLine(`${owner}${shared ? " (shared)" : ""}`, 100),
    oneLine(archived ? `${kind} (archived)` : kind, 100),
    oneLine(text, 160),
  ]);
  const explained = (line: string, at: number): string => {
    const parts = Object.entries(records[at]?.why ?? {}).map(([name, part]) => `${name} ${part.toFixed(2)}`);
    return parts.length > 0 ? `${line}\n  = ${parts.join(" + ")}` : line;
  };
  return table(rows).split("\n").map(explained).join("\n");
}

export function details({ text, history, links, ...rest }: FullRecord, textOf: (id: string) => string): string {
  const shown = (value: unknown): string => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? ["", title, ...lines] : []);
  const related = links.map(({ from, relation, to }) => {
    const [way, other] = from === rest.id ? [`this ${relation} ${to}`, to] : [`${from} ${relation} this`, from];
    return `  ${way}: ${oneLine(textOf(other), 80)}`;
  });
  return visible(
    [
      text,
      "",
      table(Object.entries(rest).map(([name, value]) => [name, shown(value)])),
      ...section(
        "Earlier texts:",
        history.map((version) => `  ${version.at}  ${version.text}`),
      ),
      ...section("Links:", related),
    ].join("\n"),
  );
}
