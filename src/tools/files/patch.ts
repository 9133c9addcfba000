// Patches as models write them: a unified diff whose counts may be wrong, or the form that begins `*** Begin Patch`.
import { LacunaError } from "../../values/errors.ts";
import { hint } from "./match.ts";
import { type Splice, withLf } from "./text-file.ts";

interface Hunk {
  /** Where the header says that the old lines start, which only chooses among equal matches. */
  line: number | undefined;
  /** Lines that come before it, such as its function's first. */
  anchors: string[];
  /** Each starts with a space, `-`, `+` or a backslash. */
  lines: string[];
  isAtEnd?: boolean;
}

/** A new file has no `from`, and a deleted one no `to`. */
export interface FilePatch {
  from: string | undefined;
  to: string | undefined;
  hunks: Hunk[];
  mode?: string;
}

const invalid = (message: string): LacunaError => new LacunaError("invalid", `Nothing was changed. ${message}`);
const gitNotes = /^([iI]ndex:? |={10,}$|diff -\w|(dis)?similarity index |old mode |\*\*\* (Begin|End) Patch)/;

export function parsePatch(text: string): FilePatch[] {
  const lines = withLf(text)
    .replace(/^\n+|\n+$/g, "")
    .split("\n");
  const files: FilePatch[] = [];
  let file: FilePatch | undefined;
  let hunk: Hunk | undefined;
  /** Whether `diff --git` has opened the file that the next `---` names. */
  let isOpened = false;
  const open = (from: string | undefined, to: string | undefined): void => {
    [file, hunk] = [{ from, to, hunks: [] }, undefined];
    files.push(file);
  };
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const [, verb, path] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(line) ?? [];
    const [, note, value = ""] =
      /^(\*\*\* Move to:|rename from|rename to|(?:new|deleted) file mode|new mode) (.+)/.exec(line) ?? [];
    // In a hunk, the same two lines can remove `-- a` and add `++ b`.
    const isHeader = /^--- .*\n\+\+\+ /.test(`${line}\n${lines[at + 1]}`) && (!hunk || lines[at + 2]?.startsWith("@@"));
    if (path) open(verb === "Add" ? undefined : path.trim(), verb === "Delete" ? undefined : path.trim());
    else if (line.startsWith("diff --git ")) {
      const [, from = "", to = ""] = /^diff --git (.+) ("?b\/.+|\S+)$/.exec(line) ?? [];
      open(...pathsOf(from, to));
      isOpened = true;
    } else if (isHeader) {
      const [from, to] = pathsOf(line.slice(4), lines[++at]?.slice(4) ?? "");
      if (file && isOpened) Object.assign(file, { from, to });
      else open(from, to);
      isOpened = false;
    } else if (gitNotes.test(line) || (!hunk && line === "")) continue;
    else if (!file) throw invalid(`Line ${at + 1} of the patch comes before a file's "--- old" and "+++ new" lines.`);
    else if (note) Object.assign(file, noted(note, value));
    else if (line === "*** End of File" && hunk) hunk.isAtEnd = true;
    else if (line.startsWith("@@")) {
      const start = /^@@ -(\d+)/.exec(line)?.[1];
      const anchor = start
        ? ""
        : line
            .replace(/^@@|@@$/g, "")
            .replace(/^\s*\.\.\.\s*$/, "")
            .trim();
      if (hunk?.lines.length !== 0) hunk = addHunk(file, start ? Number(start) : undefined);
      if (anchor) hunk.anchors.push(anchor);
    } else if (/^([ +\\-]|$)/.test(line)) {
      hunk ??= addHunk(file, undefined);
      hunk.lines.push(line);
    } else throw invalid(`Line ${at + 1} of the patch must start with a space, - or +: ${line.slice(0, 200)}`);
  }
  if (files.length === 0) throw invalid("The patch names no file.");
  return files;
}

function addHunk(file: FilePatch, line: number | undefined): Hunk {
  const hunk = { line, anchors: [], lines: [] };
  file.hunks.push(hunk);
  return hunk;
}

function noted(note: string, value: string): Partial<FilePatch> {
  if (note === "new file mode") return { from: undefined, ...(value.endsWith("755") && { mode: "755" }) };
  if (note === "new mode") return { mode: value.slice(-3) };
  if (note === "deleted file mode") return { to: undefined };
  return note === "rename from" ? { from: unquoted(value) } : { to: unquoted(value) };
}

/** Git writes a name that is not ASCII in quotes, with its bytes in octal. */
function unquoted(name: string): string {
  const inner = /^"(.*)"$/.exec(name.trim())?.[1];
  if (inner === undefined) return name.trim();
  const bytes = Buffer.from(inner).toString("latin1");
  const byte = (_: string, code: string): string =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : code;
  return Buffer.from(bytes.replace(/\\([0-7]{3}|["\\])/g, byte), "latin1").toString();
}

function pathsOf(...names: [string, string]): [string | undefined, string | undefined] {
  const [from, to] = names
    .map((name) => unquoted(name.split("\t")[0] ?? ""))
    .map((name) => (name === "/dev/null" ? undefined : name));
  const hasPrefixes = (from?.startsWith("a/") ?? true) && (to?.startsWith("b/") ?? true);
  return hasPrefixes ? [from?.slice(2), to?.slice(2)] : [from, to];
}

/** What the hunks do to a text, in order. Lines of context keep their bytes. */
export function splicesOf(path: string, text: string, hunks: readonly Hunk[]): Splice[] {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  let offset = 0;
  const starts = [0, ...lines.map(({ length }) => (offset += length))];
  const splices: Splice[] = [];
  let previousEnd = 0;
  for (const hunk of hunks) {
    // Blank lines between hunks are spacing.
    const body = hunk.lines
      .slice(0, hunk.lines.findLastIndex(Boolean) + 1)
      // Git shows a BOM as part of the first line.
      .map((line) => line.replace(/^([ -])\uFEFF/, "$1") || " ");
    let at = locate(
      path,
      lines,
      hunk,
      body.filter((line) => /^[ -]/.test(line)).map((line) => line.slice(1)),
      previousEnd,
    );
    const isMarked = body.some((line) => line.startsWith("\\"));
    for (const [index, line] of body.entries()) {
      const from = starts[at] ?? 0;
      if (line[0] === "-") splices.push({ from, to: starts[at + 1] ?? 0, text: "" });
      if (line[0] === " " || line[0] === "-") at++;
      if (line[0] !== "+") continue;
      const last = splices.at(-1);
      const isOpenEnded = at === lines.length && text !== "" && !text.endsWith("\n");
      const needsBreak = isOpenEnded && last?.to !== from;
      const staysOpen = isMarked ? body[index + 1]?.startsWith("\\") : isOpenEnded && index === body.length - 1;
      splices.push({ from, to: from, text: `${needsBreak ? "\n" : ""}${line.slice(1)}${staysOpen ? "" : "\n"}` });
    }
    previousEnd = at;
  }
  splices.sort((a, b) => a.from - b.from);
  if (splices.some(({ from, to }, index) => to > from && from < (splices[index - 1]?.to ?? 0)))
    throw invalid(`Two hunks change the same lines of ${path}.`);
  return splices
    .map((splice, index) => ({ ...splice, from: Math.max(splice.from, splices[index - 1]?.to ?? 0) }))
    .map((splice) => ({ ...splice, to: Math.max(splice.to, splice.from) }));
}

function locate(path: string, lines: string[], hunk: Hunk, old: string[], previousEnd: number): number {
  let floor = 0;
  for (const anchor of hunk.anchors) {
    const find = (from: number): number => lines.findIndex((line, at) => at >= from && line.includes(anchor));
    floor = find(Math.max(floor, previousEnd)) < 0 ? find(floor) : find(Math.max(floor, previousEnd));
    if (floor < 0) throw invalid(`${path} has no line "${anchor}", which a hunk names after @@.`);
  }
  if (old.length === 0) return Math.min(hunk.line ?? (hunk.anchors.length > 0 ? floor + 1 : Infinity), lines.length);
  const fits = (at: number): boolean => old.every((line, index) => lines[at + index]?.trimEnd() === line.trimEnd());
  const all = [...lines.keys()].filter((at) => at >= floor && fits(at));
  if (all.length === 0) throw invalid(`A hunk's old lines are not in ${path}. ${hint(lines.join(""), old.join("\n"))}`);
  const later = all.filter((at) => at >= previousEnd);
  const meant = hunk.isAtEnd ? all.at(-1) : hunk.anchors.length > 0 ? all[0] : all.find((at) => at + 1 === hunk.line);
  const only = meant ?? [later, all].find(({ length }) => length === 1)?.[0];
  if (only !== undefined) return only;
  const places = all.slice(0, 10).map((at) => at + 1);
  throw invalid(`A hunk fits ${path} at lines ${places.join(", ")}. Give it more context.`);
}
