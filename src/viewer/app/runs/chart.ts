import { dot, plot, ruleX, text } from "@observablehq/plot";

export interface Point {
  label: string;
  link: string;
  cost: number;
  score: number;
  low: number;
  high: number;
}

export function chart(points: Point[], priced: boolean, width: number): Element {
  const place = { x: "cost", y: "score", href: "link" };
  const most = Math.max(...points.map(({ cost }) => cost)) || 1;
  return plot({
    ...{ width, height: 320, marginTop: 32, marginBottom: 44, marginLeft: 48, style: { fontSize: "12px" } },
    ariaLabel: "Score against cost",
    x: {
      domain: [0, most * 1.25],
      ticks: 6,
      ...(priced ? { label: "Cost per attempt", tickFormat: "$~f" } : { label: "Tokens per attempt" }),
    },
    y: { domain: [0, 1], label: "Score, with its 95% interval", ticks: 5, tickFormat: ".0%", grid: true },
    marks: [
      ruleX(points, { x: "cost", y1: "low", y2: "high", stroke: "var(--accent)", strokeOpacity: 0.4, strokeWidth: 3 }),
      dot(points, { ...place, r: 5, fill: "var(--accent)" }),
      text(points, {
        ...place,
        text: "label",
        dx: 10,
        textAnchor: "start",
        stroke: "var(--panel)",
        fill: "var(--text)",
      }),
    ],
  });
}
