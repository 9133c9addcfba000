import type { CallShapes } from "../src/contract/types.ts";
import { open, publicPrograms, refusalsOf, scoreTranscripts, shapesOf } from "./check/measure.ts";
import { type Figure, timed } from "./figure.ts";

function cell(n: number): string {
  return `const order${n} = await this.orders.get("A${n}");
const dear${n} = order${n}.items.filter((item) => item.price > ${n}).map((item) => item.sku);
if (this.isRefundable(order${n})) await this.refund(order${n}.id, order${n}.total, { reason: dear${n}.join() });`;
}

/** One long call, in which every cell is different and declares new variables. */
async function speed(shapes: CallShapes): Promise<Figure[]> {
  const checker = open(shapes);
  const names: string[] = [];
  const next = async (): Promise<void> => {
    const n = names.length;
    const refusal = await checker.check(cell(n), names);
    if (refusal) throw new Error(refusal);
    checker.ran(cell(n));
    names.push(`order${n}`, `dear${n}`);
  };
  const first = await timed(1, next);
  const early = await timed(100, next);
  await timed(4800, next);
  const late = await timed(100, next);
  return [
    { name: "first cell of a process", value: first, unit: "ms" },
    { name: "check a cell", value: early, unit: "ms", atMost: 6 },
    { name: "check the 5,000th cell of a call", value: late, unit: "ms", atMost: 6 },
  ];
}

function crowd(shapes: CallShapes): Promise<number> {
  const call = async (_: unknown, agent: number): Promise<void> => {
    const checker = open(shapes);
    for (let turn = 0; turn < 10; turn++) {
      await checker.check(cell(agent * 10 + turn), []);
      checker.ran(cell(agent * 10 + turn));
    }
  };
  return timed(1, () => Promise.all(Array.from({ length: 1000 }, call)));
}

export default async function check(): Promise<Figure[]> {
  const shapes = await shapesOf("Shop");
  const figures = await speed(shapes);
  figures.push({ name: "check 1,000 concurrent calls × 10 cells", value: await crowd(shapes), unit: "ms" });
  const programs = publicPrograms();
  if (programs.length > 0) {
    const { length } = await refusalsOf(programs);
    figures.push({ name: `refused of ${programs.length} public programs`, value: length, unit: "programs", atMost: 0 });
  }
  const { cells, refused, seeded } = await scoreTranscripts();
  figures.push({ name: `refused of ${cells} model-written cells`, value: refused.length, unit: "cells", atMost: 0 });
  for (const fault of new Set(seeded.map((mutant) => mutant.fault))) {
    const all = seeded.filter((mutant) => mutant.fault === fault);
    const value = (100 * all.filter((mutant) => mutant.caught).length) / all.length;
    figures.push({ name: `caught of ${all.length} seeded: ${fault}`, value, unit: "%", atLeast: 95 });
  }
  return figures;
}
