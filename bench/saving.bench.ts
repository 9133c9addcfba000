// What state costs in a SQLite store, with scripted replies. Times are CPU. SAVING_ONLY=size,turn picks among the four.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Agent, openStore, type Store } from "lacuna";
import { scripted } from "lacuna/testing";
import { Session } from "../src/agent/session/session.ts";
import type { LogEvent } from "../src/log/events.ts";
import { type Figure, median } from "./figure.ts";
import { chosen } from "./setting.ts";

type Figures = AsyncGenerator<Figure>;

/** Each row is about 500 bytes as JSON. */
class Table extends Agent {
  rows: { id: number; seen: number; note: string }[] = [];

  fill(count: number): void {
    this.rows = Array.from({ length: count }, (_, id) => ({ id, seen: 0, note: String(id).padEnd(470, "x") }));
  }

  /** Do what is next. */
  next(n: number, key?: string): Promise<number> {
    return this.act({ n }, { key });
  }
}

const addRow = 'this.rows.push({ id: n, seen: 0, note: "x".repeat(400) }); finish(this.rows.length)';
const changeRow = "this.rows[n % this.rows.length].seen = n; finish(this.rows.length)";
/** Cells run inline, so that the figures are those of saving. */
const table = (store: Store, session: string, cell: (turn: number) => string): Table =>
  new Table({ store, session, sandbox: false, model: scripted((_, turn) => cell(turn)) });

async function filled(store: Store, session: string, rows: number): Promise<void> {
  await using agent = table(store, session, () => "this.fill(n); finish(n)");
  await agent.next(rows);
}

async function bytes(store: Store, session: string, after = 0): Promise<number> {
  return (await store.read(session, after)).reduce((sum, event) => sum + Buffer.byteLength(JSON.stringify(event)), 0);
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function* size(store: Store): Figures {
  const agent = table(store, "size", () => addRow);
  let [calls, earlier] = [0, 0];
  for (const upTo of [50, 500]) {
    while (calls < upTo) if ((await agent.next(calls)) !== ++calls) throw new Error("A row is missing.");
    const now = await bytes(store, "size");
    yield { name: `stored by ${upTo} calls that each add a row`, value: now / 1e6, unit: "MB" };
    if (earlier) yield { name: "that over the one before", value: now / earlier, unit: "×", atMost: 12 };
    earlier = now;
  }
}

/** From one request to the next, within a call. */
async function* turn(store: Store): Figures {
  const turns = 5;
  for (const [name, rows] of Object.entries({ "50 KB": 100, "50 MB": 100_000 })) {
    await filled(store, name, rows);
    const before = (await store.read(name)).length;
    const marks: number[] = [];
    await using agent = table(store, name, (at) => {
      marks.push(cpuMs());
      return at < turns ? `this.rows[${rows / 2 + at}].seen++` : "finish(this.rows.filter((row) => row.seen).length)";
    });
    if ((await agent.next(0)) !== turns) throw new Error("A change is missing.");
    const value = median(marks.slice(1).map((mark, at) => mark - (marks[at] as number)));
    yield { name: `CPU of a turn that changes one row of ${name}`, value, unit: "ms" };
    yield {
      name: "stored by such a turn",
      value: (await bytes(store, name, before)) / turns,
      unit: "bytes",
      atMost: 5000,
    };
  }
}

/** Logs the events of call number `original` again under another number and id, which takes a fraction of a call's time. */
function copier(store: Store, session: string, events: LogEvent[], original: number): (n: number) => Promise<void> {
  const { log } = new Session(store, session);
  const id = (events.at(-1) as LogEvent).callId;
  const text = JSON.stringify(events.map(({ seq: _, time: __, ...rest }) => rest));
  return (n) =>
    log.hold(() => {
      const copy = text.replaceAll(id, String(n).padStart(id.length, "0")).replaceAll(String(original), String(n));
      for (const { callId, ...body } of JSON.parse(copy)) log.append(callId, body);
    });
}

/** A new agent makes one call. The mean is over many, since the last checkpoint can be near or far. */
async function* reopening(store: Store, keyed: boolean): Figures {
  const [rows, times, rounds] = [100, 20, 3];
  const [small, large] = [`1,000 ${keyed}`, `10,000 ${keyed}`];
  let n = 8_000_000;
  const call = async (agent: Table): Promise<void> => {
    if (keyed) await agent.send("Go on.", { id: `message-${n}` });
    if ((await agent.next(++n, keyed ? `order-${n}` : undefined)) !== rows) throw new Error("The rows are missing.");
  };
  for (const [session, calls] of [
    [small, 1000],
    [large, 10_000],
  ] as const) {
    await filled(store, session, rows);
    const before = (await store.read(session)).length;
    await call(table(store, session, () => changeRow));
    const events = (await store.read(session, before)).filter(({ type }) => type !== "checkpoint") as LogEvent[];
    for (const copy = copier(store, session, events, n), end = n + calls; n < end; ) await copy(++n);
  }

  const mean = async (session: string): Promise<number> => {
    globalThis.gc?.();
    const start = cpuMs();
    for (let time = 0; time < times; time++) await call(table(store, session, () => changeRow));
    return (cpuMs() - start) / times;
  };
  const samples: [number, number][] = [];
  for (let round = 0; round <= rounds; round++) samples.push([await mean(small), await mean(large)]);
  // The first round warms up.
  const [few, many] = [0, 1].map((side) => median(samples.slice(1).map((pair) => pair[side] as number))) as [
    number,
    number,
  ];
  const kind = keyed ? "calls that each have a key and a message" : "calls";
  yield { name: `CPU to reopen 50 KB of state and make a call, after 1,000 ${kind}`, value: few, unit: "ms" };
  yield { name: "the same, after 10,000", value: many, unit: "ms" };
  yield { name: "the second over the first", value: many / few, unit: "×", atMost: 2 };
}

export default async function* (): Figures {
  const folder = mkdtempSync(join(tmpdir(), "lacuna-bench-"));
  const store = await openStore(join(folder, "saving.db"));
  const parts = {
    size: () => size(store),
    turn: () => turn(store),
    reopening: () => reopening(store, false),
    keys: () => reopening(store, true),
  };
  try {
    for (const part of chosen("SAVING_ONLY", Object.keys(parts) as (keyof typeof parts)[])) yield* parts[part]();
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
