import { once } from "node:events";
import type { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { AgentOptions } from "lacuna";
import { scripted } from "lacuna/testing";
import { spawnConfinedNode } from "../src/environment/confined-node.ts";
import { type Figure, median, timed } from "./figure.ts";
import { Ledger } from "./ledger.ts";

const trips = 20_000;

/** One whole call, with a scripted model. */
function call(code: string, length = 0, options: AgentOptions = {}): Promise<number> {
  const agent = new Ledger({ model: scripted(code), sandbox: true, limits: { cellSeconds: 300 }, ...options });
  agent.rows = Array.from({ length }, (_, id) => ({ id, region: id % 2 ? "north" : "south", total: id % 100 }));
  return agent.work();
}

async function medianOf(runs: number, measure: () => Promise<number>): Promise<number> {
  const samples: number[] = [];
  while (samples.length < runs) samples.push(await measure());
  return median(samples);
}

/** The milliseconds that the code takes, by the cell's own clock. Each run has a new process. */
function inCell(runs: number, code: string, length = 0): Promise<number> {
  return medianOf(runs, () =>
    call(`const start = performance.now(); ${code}; finish(performance.now() - start)`, length),
  );
}

async function perCall(step: string): Promise<number> {
  return (1000 * (await inCell(3, `for (let i = 0; i < ${trips}; i++) ${step}`))) / trips;
}

function sumRows(runs: number, length: number): Promise<number> {
  const sum = 'this.rows.filter((row) => row.region === "north").reduce((sum, row) => sum + row.total, 0)';
  return inCell(runs, `if (${sum} !== ${length * 25}) throw new Error("wrong sum")`, length);
}

async function bareStart(): Promise<unknown> {
  return once(await spawnConfinedNode({ script: { source: "0" }, stdio: [] }), "close");
}

/** A confined child blocks for each byte that the host's event loop sends back. */
async function bareTrip(): Promise<number> {
  const source = `const { readSync, writeSync } = require("fs"), byte = Buffer.alloc(1), start = performance.now();
    for (let i = 0; i < ${trips}; i++) { writeSync(3, byte); readSync(3, byte) }
    writeSync(1, String(performance.now() - start))`;
  const child = await spawnConfinedNode({ script: { source }, stdio: ["ignore", "pipe", "ignore", "pipe"] });
  const pipe = child.stdio[3] as Socket;
  pipe.on("data", (byte) => pipe.write(byte));
  const [elapsed] = await once(child.stdout as Socket, "data");
  return (1000 * Number(elapsed)) / trips;
}

async function megabytesAfter(calls: number): Promise<number> {
  for (let made = 0; made < calls; made++) await call("finish(this.rows.filter((row) => row.id > 5).length)", 1000);
  await setTimeout(100);
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

export default async (): Promise<Figure[]> => {
  const typed = (n: number): string => `const n: number = ${n}; finish(n)`;
  await call("finish(1)", 0, { sandbox: false });
  const figures: Figure[] = [
    { name: "a process's first sandboxed call", value: await timed(1, () => call("finish(1)")), unit: "ms" },
    { name: "floor: a confined Node that does nothing", value: await timed(21, bareStart), unit: "ms" },
    { name: "a whole call of one cell", value: await timed(21, (n) => call(`finish(${n})`)), unit: "ms", atMost: 80 },
    { name: "the same in TypeScript", value: await timed(21, (n) => call(typed(n))), unit: "ms", atMost: 80 },
    { name: "floor: a round trip of one byte", value: await medianOf(3, bareTrip), unit: "µs" },
    { name: "a host method call", value: await perCall("this.add(i, 1)"), unit: "µs", atMost: 60 },
    { name: "an async host method call", value: await perCall("await this.addLater(i, 1)"), unit: "µs" },
  ];
  const [some, many] = [await sumRows(7, 1e5), await sumRows(3, 1e6)];
  const before = await megabytesAfter(100);
  const growth = (await megabytesAfter(1000)) - before;
  return [
    ...figures,
    { name: "filter and sum 100,000 host rows", value: some, unit: "ms", atMost: 300 },
    { name: "1,000,000 rows ÷ 100,000", value: many / some, unit: "×", atMost: 12 },
    { name: "growth of host memory over 1,000 calls", value: growth, unit: "MB", atMost: 2 },
  ];
};
