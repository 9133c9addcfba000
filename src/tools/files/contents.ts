// Reads many files of an environment in one stream, so that the host can search them whatever is installed inside.
import { posix } from "node:path";
import type { Environment } from "../../environment/environment.ts";
import { type Decoder, decoderFor } from "../../values/decode.ts";
import { LacunaError } from "../../values/errors.ts";

export interface Source {
  path: string;
  /** Final once all its pieces have come. `legacy` is text in another encoding, of which only ASCII can be trusted. */
  kind: "unicode" | "legacy" | "binary";
}

export interface Piece {
  source: Source;
  text: string;
}

/** How many bytes of paths go to one command. `find` must be able to pass them all to one `tar`. */
const batchBytes = 25_000;

// A binary file of over 16 MiB is not sent. A file that has vanished or cannot be read is left out.
const packer = String.raw`
for program in find grep tar; do command -v $program >/dev/null || exit 127; done
exec find "$@" -prune \( -size -32769 -o -exec grep -Iq . {} \; \) -exec tar -chf - {} +`;

/** The text of these files, piece by piece and one file after another. A binary file's stops at its first NUL. */
export async function* piecesOf(environment: Environment, paths: string[], signal: AbortSignal): AsyncGenerator<Piece> {
  const { Parser } = await import("tar/parse");
  const waiting = [...paths];
  while (waiting.length > 0) {
    const batch = takeBatch(waiting);
    // tar drops a leading slash, so names are compared with one.
    const wanted = new Map(batch.map((path) => [posix.join("/", path), path]));
    const pieces: Piece[] = [];
    const parser = new Parser({
      onReadEntry(entry) {
        const path = wanted.get(posix.join("/", entry.path));
        // An archive has a file's bytes only under the first of its names, so the others are asked for again.
        if (path && entry.type === "Link") waiting.push(path);
        else if (path) entry.on("data", decodeInto(pieces, { path, kind: "unicode" }));
        entry.resume();
      },
    });
    for await (const chunk of archiveOf(environment, batch, signal)) {
      parser.write(chunk);
      yield* pieces.splice(0);
    }
  }
}

function takeBatch(paths: string[]): string[] {
  let count = 0;
  for (let bytes = 0; count < paths.length && bytes < batchBytes; count++)
    bytes += Buffer.byteLength(`./${paths[count]} `);
  return paths.splice(0, count);
}

async function* archiveOf(environment: Environment, paths: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  const args = paths.map((path) => (posix.isAbsolute(path) ? path : `./${path}`));
  // Else the tar of macOS would add files of attributes, and GNU's would take a backslash in a name for an escape.
  const env = { COPYFILE_DISABLE: "1", TAR_OPTIONS: "--no-unquote" };
  const child = await environment.spawn(["/bin/sh", "-c", packer, "sh", ...args], { env });
  const kill = (): void => child.kill();
  let code: number | undefined;
  signal.addEventListener("abort", kill);
  try {
    signal.throwIfAborted();
    child.stdin.end();
    child.stderr.resume();
    yield* child.stdout;
    code = await child.exited;
  } finally {
    signal.removeEventListener("abort", kill);
    if (code === undefined) kill();
  }
  signal.throwIfAborted();
  if (code < 126) return;
  throw new LacunaError("unsupported", `Searching needs find, grep and tar in the environment (exit code ${code}).`);
}

function decodeInto(pieces: Piece[], source: Source): (chunk: Buffer) => void {
  let decode: Decoder | undefined;
  return (chunk) => {
    if (source.kind === "unicode") {
      decode ??= decoderFor(source.path, chunk);
      try {
        pieces.push({ source, text: decode(chunk, { more: true }) });
      } catch {
        source.kind = "legacy";
      }
    }
    if (source.kind === "legacy" && chunk.includes(0)) source.kind = "binary";
    if (source.kind === "legacy") pieces.push({ source, text: chunk.toString() });
  };
}
