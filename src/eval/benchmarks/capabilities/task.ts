import { isDeepStrictEqual } from "node:util";
import { withOptions } from "../../../agent/extend.ts";
import { clip } from "../../../values/text.ts";
import { asText } from "../../attempt/outcome.ts";
import type { OracleContext, Outcome, Score } from "../../benchmark.ts";
import type { HarnessContext } from "../../harness.ts";
import act from "../../harnesses/act.ts";
import { lastJson } from "../../scorers/answers.ts";
import { finalNumber } from "../../scorers/numbers.ts";
import type { PreparedTask } from "../../types.ts";
import type { Probe } from "./probe.ts";

const usualTurns = 5;

export function taskOf(probe: Probe): PreparedTask {
  if ("agent" in probe) return { prompt: "", agent: probe.agent, limits: { turns: probe.turns ?? usualTurns } };
  const { prompt, values, schema, tools, later = [], effect, turns = usualTurns + 2 * later.length } = probe;
  const unsaid = later.map((text) => ({ text }));
  const user = later.length > 0 ? () => unsaid.shift() : undefined;
  return { prompt, values, schema, tools, user, collect: effect?.read, limits: { turns } };
}

/** A harness without typed results may put its number or JSON in a sentence. */
function answerIn({ answer }: Outcome, expected: unknown): unknown {
  if (typeof answer !== "string") return answer;
  if (typeof expected === "number") return finalNumber(answer) ?? answer;
  return typeof expected === "object" ? (lastJson(answer, (value) => value) ?? answer) : answer.trim();
}

export function grade(probe: Probe, outcome: Outcome): Score {
  const effect = "agent" in probe ? undefined : probe.effect;
  const found = answerIn(outcome, probe.expected);
  const [wanted, got] = effect
    ? [
        { answer: probe.expected, effect: effect.expected },
        { answer: found, effect: outcome.state },
      ]
    : [probe.expected, found];
  if (isDeepStrictEqual(wanted, got)) return { score: 1 };
  const show = (value: unknown): string => clip(asText(value), 500) || "nothing";
  return { score: 0, explanation: `Expected ${show(wanted)}, found ${show(got)}.` };
}

/** Runs the `act` harness, with the run's limits and confinement, on a model that gives the reference replies. */
export async function solve(probe: Probe, { call }: Pick<OracleContext, "call">): Promise<unknown> {
  const { scripted } = await import("../../../testing/scripted.ts");
  const task = { ...taskOf(probe), id: "", hasWorkspace: false };
  const options = { model: scripted(probe.script) };
  return (await withOptions(options, () => act.run(task, { call } as HarnessContext))).answer;
}
