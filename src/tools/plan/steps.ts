import { z } from "zod";
import { LacunaError } from "../../values/errors.ts";
import { checkOptions, count, text } from "../../values/options.ts";
import type { Step } from "./types.ts";

const mostSteps = 50;

const commands = z.array(z.string());
const step = z.object({
  goal: text,
  pre: commands.default([]),
  post: commands.min(1),
  invariants: commands.default([]),
  turns: count.optional(),
});
const proposal = z.object({ steps: z.array(step) });

/** Frozen copies, so that no cell can change a step's checks once they are stated. */
export function fixSteps(
  given: readonly Step[],
  turns: number,
  where = "The result of propose is no Step[]",
): Required<Step>[] {
  const { steps } = checkOptions(proposal, { steps: given }, where);
  if (steps.length > mostSteps) {
    throw new LacunaError("limit", `A plan has at most ${mostSteps} steps, not ${steps.length}. Split the goal.`);
  }
  return steps.map((copy) => {
    for (const checks of [copy.pre, copy.post, copy.invariants]) Object.freeze(checks);
    return Object.freeze({ ...copy, turns: Math.min(copy.turns ?? turns, turns) });
  });
}
