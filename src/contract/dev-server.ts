// A bundler's development server, such as `next dev`, runs chunks that it rewrites on disk and modules that it only
// evaluates. It reloads neither when an edit leaves the compiled code as it was.
import { findSourceMap, type SourceMapPayload } from "node:module";
import { isLibrary, readText } from "./files.ts";
import type { Position } from "./shape.ts";
import { type Place, type Site, toPath } from "./site.ts";
import { offsetOf } from "./sources.ts";

type Payload = SourceMapPayload & { sections?: { map: Payload }[] };

/** Where the code at a site is in its source as that is now. Undefined unless a development server bundled it. */
export async function servedSource({ module, running, mapped }: Site): Promise<Place | undefined> {
  // A loader that maps its own stacks runs each file by itself, and a class is as old as the process.
  if (process.env.NODE_ENV !== "development" || String(mapped.at) !== String(running.at)) return undefined;
  // Node keeps the map that the code was loaded with, while the one on disk may be newer.
  const map = findSourceMap(module);
  const entry = map?.findEntry(running.at[0] - 1, running.at[1] - 1);
  if (!map || !entry || !("originalSource" in entry)) return undefined;
  const file = toPath(entry.originalSource);
  const [then, now] = [contentOf(map.payload, entry.originalSource), readText(file)];
  if (then === undefined || now === undefined || file === running.file || isLibrary(file)) return undefined;
  return { file, at: await moved([entry.originalLine + 1, entry.originalColumn + 1], then, now) };
}

function contentOf({ sections = [], sources, sourcesContent }: Payload, source: string): string | undefined {
  return sourcesContent?.[sources.indexOf(source)] ?? sections.map(({ map }) => contentOf(map, source)).find(Boolean);
}

/** Where a position in one text is in its edited form. */
export async function moved(at: Position, then: string, now: string): Promise<Position> {
  if (then === now) return at;
  const { diffWordsWithSpace } = await import("diff");
  let [left, before] = [offsetOf(then, at), ""];
  for (const { added, removed, value } of diffWordsWithSpace(then, now)) {
    if (!removed) before += added ? value : value.slice(0, left);
    if (!added) left -= value.length;
    if (left < 0) break;
  }
  const lines = before.split("\n");
  return [lines.length, (lines.at(-1)?.length ?? 0) + 1];
}
