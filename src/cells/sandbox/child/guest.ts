// The guest of both confined modes: the runtime of inline cells, with handles in place of the host's objects.
import { setImmediate } from "node:timers";
import { foreign } from "../../../values/preview.ts";
import { clip } from "../../../values/text.ts";
import type { Cell, Outcome } from "../../executor.ts";
import { headline } from "../../explain.ts";
import { Runtime } from "../../runtime.ts";
import type { Owner } from "../../unhandled.ts";
import { maxMessageBytes, pairs, type Wire } from "../protocol.ts";
import { detached } from "./collections.ts";
import { learn } from "./handle.ts";
import { cells, connect, places, quiet, request, start } from "./link.ts";
import { type Platform, platform, usePlatform } from "./platform.ts";
import { awaited, decode, outlineOfHandle } from "./receive.ts";
import { Encoder } from "./send.ts";
import { Kept, twins } from "./table.ts";
import { release, tidyIfDue, unswept } from "./tidy.ts";

/** A cell's first lines are sent one by one, so that they survive a crash. Later ones go in batches. */
const promptLines = 200;
const batchChars = 65_536;
/** A cell's last value is of use to the host only when the cell became a job, so a large one stays here. */
const valueBytes = 100_000;

let executor: Runtime;
const placesOfCells = new WeakMap<object, number>();
/** Any other place is a job's. */
const cellPlaces = new Set<number | undefined>();
const log = { cell: {} as object, lines: [] as string[], chars: 0, count: 0 };

function flush(): void {
  if (log.lines.length === 0) return;
  const text = log.lines.splice(0).join("\n");
  log.chars = 0;
  places.run(placesOfCells.get(log.cell) ?? 0, () => request("write", [text], quiet));
}

function write(cell: object, line: string): void {
  if (cell !== log.cell) flush();
  log.cell = cell;
  log.chars += line.length + 1;
  if (log.lines.push(clip(line, 2 ** 20)) === 1 && log.count >= promptLines) setImmediate(flush);
  if (log.count++ < promptLines || log.chars > batchChars) flush();
}

function open([self, cellSeconds, outputChars, hasFetch, importCount, ...rest]: unknown[]): void {
  const scope = {
    self: self as object,
    variables: {},
    classes: Object.fromEntries(pairs(rest, importCount as number)),
    imports: rest.slice(0, importCount as number) as string[],
    membersOf: (): undefined => undefined,
    cellSeconds: Number(cellSeconds),
    outputChars: Number(outputChars),
    say: (text: string): void => request("say", [text], quiet),
    doc: (subject: unknown): string => request("doc", [subject]),
    show: (media: unknown): void => request("show", [media], quiet),
    ask: (...args: unknown[]): Promise<unknown> => request("ask", args),
    beforeFinish: (reason?: string): void => request("finish", [reason], quiet),
    isInJob: (): boolean => !cellPlaces.has(places.getStore()),
  };
  const builtIns = {
    structuredClone: (value: unknown, options?: object): unknown => structuredClone(detached(value), options),
    ...(hasFetch === true && { fetch: (...args: Parameters<typeof fetch>) => fetch(...args) }),
  };
  executor = new Runtime(scope, {
    ...platform,
    write,
    catchUp: async () => request("catchUp", [], quiet),
    builtIns,
    transform: (code) => request("transform", [code], quiet),
  });
}

function reportLoose(): void {
  for (const cell of cells.values()) {
    const loose = cell.takeLoose();
    if (loose) places.run(placesOfCells.get(cell) ?? 0, () => request("loose", [loose.done, ...loose.names], quiet));
  }
}

function report(outcome: Outcome): void {
  const send = (status: string, words: string, value?: unknown): boolean =>
    request("outcome", [status, words, value, ...executor.names()], { ...quiet, encoder: new Encoder("copy") });
  flush();
  try {
    twins.refill();
    request("sync", []);
    if (outcome.status === "finished") reportLoose();
    if (outcome.status === "error") send("error", outcome.error);
    else if (outcome.status === "finished") send("finished", "", outcome.value);
    else {
      const value = new Encoder().fitted(outcome.value, valueBytes);
      if (!send("ok", outcome.preview, value) && value instanceof Kept) release([value.id]);
    }
  } catch (error) {
    send("error", headline(error));
  }
  unswept.hasRun = true;
}

function run([place, id, code, body]: unknown[]): void {
  log.count = 0;
  cellPlaces.add(place as number);
  twins.refill();
  places.run(place as number, () => {
    const cell = executor.start(code as string, body as string) as Cell & Owner;
    cells.set(id as number, cell);
    placesOfCells.set(cell, place as number);
    void cell.outcome.then(report);
  });
}

async function sendVariables(): Promise<void> {
  request("copying", [], quiet);
  const measure = new Encoder();
  const fit = (value: unknown): unknown => measure.fitted(value, measure.room - maxMessageBytes / 2);
  const variables = Object.entries(await executor.variables());
  const send = (each: (value: unknown) => unknown): void =>
    request(
      "variables",
      variables.flatMap(([name, value]) => [name, each(value)]),
      { ...quiet, encoder: new Encoder("save") },
    );
  try {
    send(fit);
  } catch {
    send((value) => new Kept(value));
  }
}

function hear([kind, ...args]: unknown[]): void {
  const [first, second, third] = args;
  if (kind === "open") open(args);
  else if (kind === "run") run(args);
  else if (kind === "define") executor.define(first as string, second);
  else if (kind === "stop") cells.get(first as number)?.stop(second as string);
  else if (kind === "variables") void sendVariables();
  else if (kind === "call") start(args);
  else {
    awaited.get(first)?.[second ? "resolve" : "reject"](third);
    awaited.delete(first);
  }
}

/** A cell that waits makes no request, and the host must still learn what it did to the objects that both hold. */
function sendChanges(): void {
  try {
    if (twins.weight > 0) request("changes", []);
  } catch {
    // The next poll meets the same fault, and reports it.
  }
}

/** Fetches the host's news and acts on it. */
export function poll(): void {
  const read = (wire: Wire): unknown[][] => (wire as Wire[][]).map((news) => news.map(decode));
  let all: unknown[][];
  try {
    all = request("poll", [], { read });
  } catch (error) {
    write(log.cell, `A change to an object that the host holds was not sent. ${headline(error)}`);
    all = request("poll", [], { ...quiet, read });
  }
  for (const news of all) hear(news);
  if (all.length > 0) setImmediate(sendChanges);
}

export function startGuest(given: Platform): void {
  usePlatform(given);
  connect({ encoder: () => new Encoder(), decode, learn, tidy: tidyIfDue });
  foreign.outlineOf = outlineOfHandle;
}
