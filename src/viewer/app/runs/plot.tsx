import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Summary } from "../../../eval/report/summary.ts";
import { href } from "../route.ts";
import type { Point } from "./chart.ts";

/** Score against the cost of an attempt or, if a run has no price or all are free, against its tokens. */
export function CostPlot({ runs }: { runs: { id: string; summary: Summary }[] }): JSX.Element | null {
  const element = useRef<HTMLDivElement>(null);
  const costs = runs.filter(({ summary }) => summary.score !== null).map(({ summary }) => summary.spent.usd);
  const priced = !costs.includes(undefined) && costs.some(Boolean);
  const points = runs.flatMap(({ id, summary: { score, interval, spent, scored, errors, incomplete } }): Point[] => {
    if (score === null) return [];
    const [low, high] = interval ?? [score, score];
    const cost = (priced ? (spent.usd ?? 0) : spent.inputTokens + spent.outputTokens) / (scored + errors);
    const label = incomplete ? `${id} (incomplete)` : id;
    return [{ label, link: href({ source: id }), cost, score, low: Math.max(low, 0), high: Math.min(high, 1) }];
  });
  useEffect(() => {
    // Setting the library up takes a while, so other pages are spared it.
    void import("./chart.ts").then(({ chart }) =>
      element.current?.replaceChildren(chart(points, priced, element.current.clientWidth)),
    );
  }, [JSON.stringify(points)]);
  return points.length === 0 ? null : <div class="plot" ref={element} />;
}
