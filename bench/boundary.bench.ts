// The default mode beside the process sandbox, and beside Vercel's `run`, which the first run installs from npm.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scripted } from "lacuna/testing";
import { type Figure, median } from "./figure.ts";
import { Ledger, type Row } from "./ledger.ts";
import { installRun } from "./peers/install.ts";
import { setting } from "./setting.ts";

/** Does the work once, and gives its result. */
type Contestant = () => Promise<unknown>;

const rounds = setting("BOUNDARY_RUNS", 5);
const trips = 3000;
const rows = Array.from({ length: 100_000 }, (_, id) => ({
  id,
  region: id % 2 ? "north" : "south",
  total: (id * 7919) % 10_007,
}));

/** Expressions over `rows`, with what they must come to. */
const total = (some: Row[]): number => some.reduce((sum, row) => sum + row.total, 0);
const summed = ".reduce((sum, row) => sum + row.total, 0)";
const tasks = {
  ten: [`rows.slice(0, 10)${summed}`, total(rows.slice(0, 10))],
  sum: [`rows.filter((row) => row.region === "north")${summed}`, total(rows.filter((row) => row.region === "north"))],
  sort: ["[...rows].sort((a, b) => b.total - a.total)[0].total", 10_006],
} as const;

const lacuna =
  (code: string, sandbox?: true): Contestant =>
  () => {
    const agent = new Ledger({ model: scripted(code), sandbox, limits: { cellSeconds: 300 } });
    agent.rows = rows;
    return agent.work();
  };

/** The median milliseconds of each. They take turns, so that a slow moment falls on all, and the first round warms up. */
async function race(expected: number, contestants: Contestant[]): Promise<number[]> {
  const samples = contestants.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, contestant] of contestants.entries()) {
      const start = performance.now();
      const result = await contestant();
      samples[at]?.push(performance.now() - start);
      if (result !== expected) throw new Error(`Contestant ${at} gave ${result}, not ${expected}.`);
    }
  }
  return samples.map((times) => median(times.slice(1)));
}

function* figures(
  what: string,
  unit: string,
  times: number[],
  overProcess?: number,
  overRun?: number,
): Iterable<Figure> {
  const [quickjs = Number.NaN, confined = Number.NaN, peer] = times;
  yield { name: `${what}: QuickJS`, value: quickjs, unit };
  yield { name: "the process sandbox", value: confined, unit };
  yield { name: "QuickJS over the process", value: quickjs / confined, unit: "×", atMost: overProcess };
  if (peer === undefined) return;
  yield { name: "Vercel's run", value: peer, unit };
  yield { name: "QuickJS over run", value: quickjs / peer, unit: "×", atMost: overRun };
}

export default async function* (): AsyncGenerator<Figure> {
  const { run } = await import(pathToFileURL(join(installRun(), "run/dist/index.js")).href);
  const hostFunctions = { host: { rows: () => rows, add: (a: number, b: number) => a + b } };
  const limits = {
    timeoutMs: 300_000,
    memoryLimitBytes: 2 ** 29,
    maxHostFunctionOutputBytes: 2 ** 26,
    maxBridgeRequests: 2 * trips,
  };
  const peer =
    (source: string): Contestant =>
    async () =>
      (await run({ source, hostFunctions, limits })).value;
  const both = (code: string): Contestant[] => [lacuna(code), lacuna(code, true)];
  const onRows = ([code, expected]: readonly [string, number], withPeer: boolean): Promise<number[]> =>
    race(expected, [
      ...both(`const { rows } = this; finish(${code})`),
      ...(withPeer ? [peer(`const rows = await host.rows(); return ${code}`)] : []),
    ]);

  const loop = (add: string): string => `let n = 0; for (let i = 0; i < ${trips}; i++) n = ${add}(n, 1);`;
  const calls = await race(trips, [
    ...both(`${loop("this.add")} finish(n)`),
    peer(`${loop("await host.add")} return n`),
  ]);
  const [idleQuickjs = 0, idleProcess = 0, idlePeer = 0] = await race(0, [...both("finish(0)"), peer("return 0")]);
  const each = [idleQuickjs, idleProcess, idlePeer].map((idle, at) => (1000 * ((calls[at] ?? 0) - idle)) / trips);
  yield* figures("a call of one empty cell", "ms", [idleQuickjs, idleProcess, idlePeer]);
  yield* figures("a host method call, validated", "µs", each, 1, 0.3);
  yield* figures("a call that needs 10 of 100,000 rows", "ms", await onRows(tasks.ten, true), undefined, 0.02);
  const sum = await onRows(tasks.sum, true);
  yield* figures("a call that filters and sums them", "ms", sum, 2, 0.3);
  const sort = await onRows(tasks.sort, false);
  yield* figures("a call that sorts them", "ms", sort, 2);
  for (const [at, mode] of ["QuickJS", "the process"].entries()) {
    yield { name: `the sort over the sum, in ${mode}`, value: (sort[at] ?? 0) / (sum[at] ?? 0), unit: "×", atMost: 10 };
  }
}
