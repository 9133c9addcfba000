import { countLines } from "./text-file.ts";

/** A unified diff. `before` is undefined for a new file. */
export async function unifiedDiff(path: string, before: string | undefined, after: string): Promise<string> {
  const { formatPatch, OMIT_HEADERS, structuredPatch } = await import("diff");
  const old = before ?? "";
  // The time grows with the square of the difference, so a rewrite is shown as one block.
  const hunks = structuredPatch("", "", old, after, "", "", { context: 2, maxEditLength: 1000 })?.hunks ?? [
    {
      oldStart: 1,
      oldLines: size(old),
      newStart: 1,
      newLines: size(after),
      lines: [all("-", old), all("+", after)].filter(Boolean),
    },
  ];
  const unnamed = { oldFileName: "", newFileName: "", oldHeader: undefined, newHeader: undefined };
  return `--- ${before === undefined ? "/dev/null" : path}\n+++ ${path}\n${formatPatch({ ...unnamed, hunks }, OMIT_HEADERS)}`;
}

const size = (text: string): number => (text === "" ? 0 : countLines(text.replace(/\n$/, "")));

function all(sign: string, text: string): string {
  if (text === "") return "";
  const marked = sign + text.replace(/\n$/, "").replaceAll("\n", `\n${sign}`);
  return text.endsWith("\n") ? marked : `${marked}\n\\ No newline at end of file`;
}
