// The pieces of the transcript. Each gives its lines for a width; `whole` says that nothing is to be folded.
import { Markdown, truncateToWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { head } from "../../../values/text.ts";
import { bold, clean, cyan, dim, green, markdownTheme, type Paint, plain, red } from "./style.ts";

export type Block = (width: number, whole: boolean) => string[];

/** Text under a two-column mark. */
export function marked(mark: string, text: string, paint: Paint = plain): Block {
  return (width) =>
    clean(text)
      .split("\n")
      .flatMap((line) => wrapTextWithAnsi(line, Math.max(1, width - 2)))
      .map((line, index) => `${index === 0 ? mark : " "} ${paint(line)}`);
}

export function prose(text: string): Block {
  return (width) => new Markdown(clean(text).trim(), 2, 0, markdownTheme).render(width).map((line) => line.trimEnd());
}

/** Lines beside a gutter. Folded, they are cut at the edge, and `most` are shown: half from each end. */
function listing(gutter: string, text: string, most: number, paintOf: (line: string) => Paint): Block {
  return (width, whole) => {
    const room = Math.max(1, width - 2);
    const all = text.trimEnd().split("\n");
    const show = (raw: string): string[] => {
      const line = clean(whole ? raw : head(raw, 4 * room));
      return (whole ? wrapTextWithAnsi(line, room) : [truncateToWidth(line, room, "…")]).map(paintOf(line));
    };
    const lines =
      whole || all.length <= most + 1
        ? all.flatMap(show)
        : [
            ...all.slice(0, most / 2).flatMap(show),
            dim(`… ${all.length - most} more lines (ctrl+o)`),
            ...all.slice(-most / 2).flatMap(show),
          ];
    return lines.map((line) => `${gutter} ${line}`);
  };
}

export const cell = (code: string): Block => listing(cyan("│"), code.trim(), 10, () => plain);

export const output = (text: string, failed: boolean, most = 6): Block =>
  listing(dim("┊"), text, most, () => (failed ? red : dim));

const colours: Record<string, Paint> = { "+": green, "-": red };

export function diff(path: string, unified: string): Block {
  const body = unified.split("\n").slice(2);
  const count = (sign: string): number => body.filter((line) => line.startsWith(sign)).length;
  const lines = listing(" ", body.join("\n"), 30, (line) => colours[line[0] ?? ""] ?? dim);
  const title = `± ${bold(clean(path))} ${green(`+${count("+")}`)} ${red(`-${count("-")}`)}`;
  return (width, whole) => [title, ...lines(width, whole)];
}

/** A diff of many files, with nothing folded. */
export function patch(unified: string): Block {
  const paintOf = (line: string): Paint =>
    line.startsWith("diff ") ? bold : /^(\+\+\+|---) (\/|"?[ab]\/)/.test(line) ? dim : (colours[line[0] ?? ""] ?? dim);
  return (width) => listing(" ", unified, Infinity, paintOf)(width, true);
}

/** The library ends the program at a line that is too wide. */
export function within(lines: string[], width: number): string[] {
  return lines.flatMap((line) => line.split("\n")).map((line) => truncateToWidth(line, width, "…"));
}
