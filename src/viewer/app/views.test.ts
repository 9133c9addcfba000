import fc from "fast-check";
import { expect, test } from "vitest";
import { noUsage } from "../../values/usage.ts";
import { date, number, short } from "./format.ts";
import { logOf, turnsOf } from "./runs/steps.ts";
import { blocksOf, cachedShares, edited } from "./trace/blocks.ts";
import { Log } from "./trace/log.ts";
import { scaleOf } from "./trace/rows.ts";

const blocks = (sizes: number[]) => sizes.map((size) => ({ role: "user" as const, text: "x".repeat(size) }));
const usage = (cachedTokens: number) => ({ ...noUsage, inputTokens: 1000, cachedTokens });

test("the cached part is always a prefix", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 500 }), { minLength: 1 });
  const prefix = fc.property(sizes, fc.nat(1000), (given, cached) => {
    const shares = cachedShares(blocks(given), usage(cached));
    expect(shares).toEqual(shares.toSorted((a, b) => b - a));
    if (cached % 1000 === 0) expect(new Set(shares)).toEqual(new Set([cached / 1000]));
  });
  fc.assert(prefix, { seed: 1 });
});

test("the cache ends with the earlier request if the counts agree, and else by length", () => {
  const earlier = { blocks: blocks([100]), tokens: 520 };
  expect(cachedShares(blocks([100, 900]), usage(512), earlier)).toEqual([1, 0]);
  expect(cachedShares(blocks([100, 900]), usage(820), earlier)).toEqual([1, 0.8]);
});

test("an edit changes a copy of the prompt", () => {
  const prompt = { system: "a", messages: [{ role: "tool" as const, id: "1", name: "run", text: "b" }] };
  expect(blocksOf(edited(prompt, new Map([[1, "c"]]))).map(({ text }) => text)).toEqual(["a", "c"]);
  expect(prompt.messages[0]?.text).toBe("b");
});

test("the timeline keeps overlaps and leaves out idle time", () => {
  const nodes: any = [
    { start: 0, end: 60 },
    { start: 40, end: 100 },
    { start: 1e9, end: 1e9 + 100 },
  ];
  const { length, at } = scaleOf(new Log(), nodes);
  expect([length, at(40), at(5000), at(1e9 + 50)]).toEqual([200, 0.2, 0.5, 0.75]);
});

test("a finding leads to its step's turn, also in a subagent", () => {
  const part = (name: string) => ({
    agent: { name, version: "1" },
    steps: ["user", "agent", "agent", "system"].map((source, n) => ({
      step_id: n + 1,
      source,
      message: `${name} ${n + 1}`,
    })),
  });
  const trajectory: any = { ...part("main"), subagent_trajectories: [{ ...part("inner"), trajectory_id: "i" }] };
  const findings: any = [{ step: 2 }, { step: 4 }, { step: 2, subagent: "i" }, { step: 1 }];
  const { nodes } = logOf(trajectory).tree;
  const replies = turnsOf(trajectory, findings).map((seq) => nodes.get(seq!)?.output);
  expect(replies).toEqual(["main 2", "main 3", "inner 2", undefined]);
});

test("numbers have separators or a unit, and dates read as the clock shows them", () => {
  expect([number(-1234.5678), short(999_949), short(999_951)]).toEqual(["-1,234.568", "999.9K", "1M"]);
  expect([date(new Date(2026, 0, 2, 13, 4, 5).getTime()), date("soon")]).toEqual(["2026-01-02 13:04:05", "soon"]);
});
