// Fetching one large file over a connection that may break. The downloader in node-llama-cpp (ipull) cannot be given a
// proxy and checks no checksum, and the one in @huggingface/hub neither continues a download nor checks it.
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { LacunaError } from "./errors.ts";
import { httpFetch, reasonOf } from "./http.ts";

interface Address {
  url: string;
  /** Sent as a bearer token, which `fetch` drops at a redirect to another origin. */
  token?: string | undefined;
  /** What to do if the address cannot be reached, or refuses. */
  advice: string;
}

interface Source extends Address {
  /** What messages call the file. */
  label: string;
  /** Without it, the file is whole when a response ends cleanly. */
  size?: number | undefined;
  sha256?: string | undefined;
}

/** Smaller files arrive too quickly to be worth a progress bar. */
const quietBytes = 10e6;

/** Continues from what an earlier try left. `target` appears only when it is whole and checked. */
export async function transfer(source: Source, target: string): Promise<void> {
  const { label, size, sha256 } = source;
  const { default: retry } = await import("p-retry");
  await mkdir(dirname(target), { recursive: true });
  const part = `${target}.part`;
  let furthest = await sizeOf(part);
  await retry(() => fetchRest(source, part), {
    retries: 3,
    minTimeout: 250,
    shouldRetry: ({ error }) => error instanceof LacunaError && error.retryable,
    // A try that brought new bytes is not counted.
    async shouldConsumeRetry() {
      const before = furthest;
      furthest = Math.max(furthest, await sizeOf(part));
      return furthest === before;
    },
  });
  if ((size !== undefined && (await sizeOf(part)) !== size) || (sha256 && (await sha256Of(part)) !== sha256)) {
    await rm(part);
    const message = `${label} does not match its checksum and was discarded. Run again to fetch it anew.`;
    throw new LacunaError("provider", message, { retryable: true });
  }
  await rename(part, target);
}

async function fetchRest(source: Source, part: string): Promise<void> {
  const have = await sizeOf(part);
  if (have > 0 && have === source.size) return;
  // A range counts the bytes as they are sent, so they must not be compressed on the way.
  const response = await get(source, { "accept-encoding": "identity", ...(have > 0 && { range: `bytes=${have}-` }) });
  if (response.status === 416) {
    await response.body?.cancel();
    await rm(part);
    return fetchRest(source, part);
  }
  let done = response.status === 206 ? have : 0;
  const length = Number(response.headers.get("content-length"));
  const total = source.size ?? (length ? done + length : undefined);
  const { SingleBar } = await import("cli-progress");
  const bar = new SingleBar({
    format: `Downloading {label}: ${total === undefined ? "{value} MB" : "{percentage}% of {total} MB"}`,
    formatValue: (value, _options, type) => String(type === "percentage" ? value : Math.round(value / 1e6)),
    linewrap: true,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
  });
  const counted = async function* (): AsyncGenerator<Uint8Array> {
    for await (const chunk of response.body ?? []) {
      done += chunk.length;
      if (bar.isActive) bar.update(done);
      else if ((total ?? done) >= quietBytes) bar.start(total ?? Infinity, done, { label: source.label });
      yield chunk;
    }
  };
  try {
    await pipeline(counted, createWriteStream(part, { flags: done > 0 ? "a" : "w", highWaterMark: 1 << 22 }));
    if (done < (source.size ?? 0)) throw new Error("the server sent no more");
  } catch (cause) {
    const message = `The download of ${source.label} stopped at byte ${done}: ${reasonOf(cause)}.`;
    throw new LacunaError("provider", `${message} Run again to continue it.`, { retryable: true, cause });
  } finally {
    bar.stop();
  }
}

/** A successful response, or a 416 for a range past the file's end. */
export async function get({ url, token, advice }: Address, headers: Record<string, string> = {}): Promise<Response> {
  const init = { headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) } };
  const response = await httpFetch(url, init).catch((cause: unknown) => {
    if (cause instanceof LacunaError) throw cause;
    throw new LacunaError("provider", `Cannot reach ${url}: ${reasonOf(cause)}. ${advice}`, { retryable: true, cause });
  });
  if (response.ok || (response.status === 416 && headers.range)) return response;
  const body = await response.text().catch(() => "");
  const said = (token ? body.replaceAll(token, "[key]") : body).replace(/\s+/g, " ").trim().slice(0, 160);
  const retryable = response.status === 429 || response.status >= 500;
  const message = `${url} answered ${response.status}${said && ` (${said})`}. ${retryable ? "Try again later." : advice}`;
  throw new LacunaError("provider", message, { retryable });
}

/** 0 for a missing file. */
export async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

export async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 22 })) hash.update(chunk);
  return hash.digest("hex");
}
