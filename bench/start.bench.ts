import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Figure, median } from "./figure.ts";
import { installAiSdk } from "./peers/install.ts";
import { userProject } from "./project.ts";

/** What a first call adds is its time less that of the second. */
const program = (kind: string): string => `
import { Agent } from "lacuna";
import { scripted } from "lacuna/testing";

/**
 * @typedef {{ id: string, delivered: boolean, placed: Date, lines: { sku: string, count: number }[] }} Order
 * @typedef {{ kind: "refund" | "bug" | "other", priority: number, order?: Order }} Ticket
 */
class OrderDb {
  #rows = new Map();
  /** @param {string} id @returns {Order | undefined} */
  find(id) { return this.#rows.get(id); }
}
/** You are a support agent. */
class Support extends Agent {
  orders = new OrderDb();
  /** Triage the message. @param {string} message @returns {Promise<Ticket>} */
  triage(message) { return this.${kind}({ message }); }
}

const value = { kind: "bug", priority: 2 };
const model = scripted(({ schema }) => (schema ? { value } : "finish({ ..." + JSON.stringify(value) + ", order: this.orders.find('a') })"));
const call = async () => { const start = performance.now(); await new Support({ model }).triage("x"); return performance.now() - start; };
console.log((await call()) - (await call()));
`;

/** Runs a program in a fresh process, and gives the number that it prints. */
function measure(dir: string, source: string, env: NodeJS.ProcessEnv = {}): number {
  writeFileSync(join(dir, "main.mjs"), source);
  return Number(execFileSync(process.execPath, ["main.mjs"], { cwd: dir, env: { ...process.env, ...env } }));
}

function imports(dir: string): Figure[] {
  symlinkSync(join(installAiSdk(), "ai"), join(dir, "node_modules/ai"), "junction");
  const time = (name: string): number =>
    measure(dir, `const start = performance.now(); await import("${name}"); console.log(performance.now() - start);`);
  // They take turns, so that a slow moment falls on both.
  const rounds = Array.from({ length: 15 }, () => ({ lacuna: time("lacuna"), ai: time("ai") }));
  const lacuna = median(rounds.map((round) => round.lacuna));
  const ai = median(rounds.map((round) => round.ai));
  return [
    { name: 'import "lacuna"', value: lacuna, unit: "ms" },
    { name: 'import "ai"', value: ai, unit: "ms" },
    { name: "the first over the second", value: lacuna / ai, unit: "×", atMost: 1 },
  ];
}

function firstCalls(dir: string, kind: string): Figure[] {
  const run = (index: number): number => measure(dir, program(kind), { LACUNA_CACHE: join(dir, `${kind}-${index}`) });
  return ["cold", "cached"].map((state) => ({
    name: `first ${kind} adds, ${state}`,
    value: median([0, 1, 2, 3, 4].map(run)),
    unit: "ms",
  }));
}

export default async function (): Promise<Figure[]> {
  const dir = userProject(mkdtempSync(join(tmpdir(), "lacuna-bench-")));
  try {
    return [...imports(dir), ...firstCalls(dir, "predict"), ...firstCalls(dir, "act")];
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
