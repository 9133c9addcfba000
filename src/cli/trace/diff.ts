import { type StructuredPatchHunk, structuredPatch } from "diff";
import { head } from "../../values/text.ts";
import { oneLine, visible } from "../text.ts";
import { UsageError } from "../usage.ts";
import { summaryLine, summaryOf } from "./overview.ts";
import { transcript } from "./passages.ts";
import { type Session, sessionAt, type Where } from "./source.ts";
import { footer, labelOf, type Page, pageOf, type Report, turnOf } from "./text.ts";

const lineChars = 200;
/** Comparing takes time that grows with the square of this. */
const mostChanges = 2000;

/** What was said and done, without times, tokens and ids, which differ in any two sessions. */
function linesOf(session: Session): { texts: string[]; turns: (number | undefined)[] } {
  const texts: string[] = [];
  const turns: (number | undefined)[] = [];
  for (const [node, passages] of transcript(session)) {
    const label = node.kind === "turn" ? `turn with ${oneLine(node.name, 100)}` : labelOf(node);
    const turn = node.kind === "call" ? undefined : turnOf(session.tree, node);
    const body = passages.flatMap(([part, text]) => [`  ${part}:`, ...text.split("\n").flatMap(pieces)]);
    for (const line of [`${label}: ${node.status}`, ...body]) {
      texts.push(line);
      turns.push(turn);
    }
  }
  return { texts, turns };
}

/** A long line is split, not cut, or a difference near its end would not show. */
function pieces(line: string): string[] {
  const found: string[] = [];
  for (let rest = visible(line); rest || found.length === 0; ) {
    const piece = head(rest, lineChars);
    found.push(`    ${piece}`);
    rest = rest.slice(piece.length);
  }
  return found;
}

function hunksOf(before: readonly string[], after: readonly string[]): StructuredPatchHunk[] | undefined {
  const joined = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("");
  const options = { context: 2, maxEditLength: mostChanges };
  return structuredPatch("", "", joined(before), joined(after), "", "", options)?.hunks;
}

export async function diff(
  name: string,
  other: string | undefined,
  flags: Where & Page & { against?: string },
): Promise<Report> {
  if (other === undefined && !flags.against) throw new UsageError("Name a second session, or give --against.");
  const a = await sessionAt(flags.store, name);
  const b = await sessionAt(flags.against ?? flags.store, other ?? a.name);
  const [before, after] = [linesOf(a), linesOf(b)];
  const whole = hunksOf(before.texts, after.texts);
  const end = before.texts.findIndex((line, at) => line !== after.texts[at]);
  const window = (end < 0 ? before.texts.length : end) + mostChanges / 2;
  const hunks = whole ?? hunksOf(before.texts.slice(0, window), after.texts.slice(0, window)) ?? [];
  const changes = hunks.flatMap(({ oldStart, newStart, lines }) => {
    const first = lines.findIndex((line) => !line.startsWith(" ")) - 1;
    const places = [before.turns[oldStart + first], after.turns[newStart + first]];
    return [`@@ ${places.map((turn) => (turn ? `turn ${turn}` : "call")).join(" | ")} @@`, ...lines];
  });
  const summaries = { a: summaryOf(a), b: summaryOf(b) };
  const shown = pageOf(changes, flags);
  const same = changes.length === 0;
  const body = same ? ["They say and do the same."] : [...shown, ...footer(changes.length, flags)];
  if (!whole)
    body.push(`They differ so much that only ${mostChanges / 2} lines from the first difference are compared.`);
  return {
    json: { ...summaries, same, complete: whole !== undefined, total: changes.length, lines: shown },
    lines: [`--- ${summaryLine(summaries.a)}`, `+++ ${summaryLine(summaries.b)}`, ...body],
  };
}
