// What every front says.
import type { ApprovalRequest } from "../../agent/extend.ts";
import type { CoderProgress } from "../../coder/index.ts";
import type { Step } from "../../tools/plan/types.ts";
import type { Change } from "../../tools/workspace/tree.ts";
import type { Outcome, Told } from "./conversation.ts";

const listed = 20;

export function changesText(changes: readonly Change[]): string {
  const lines = changes.slice(0, listed).map(({ kind, path }) => `${kind} ${path}`);
  return [...lines, ...(changes.length > listed ? [`and ${changes.length - listed} more`] : [])].join("\n");
}

export function verdictOf(outcome: Exclude<Outcome, Told>): string {
  if (outcome.type !== "result") {
    return `${outcome.type === "undo" ? "Undone" : "Redone"}${outcome.changes.length > 0 ? "." : ": no files differed."}`;
  }
  const { unproven, doubt, check, changes, isNew, weakened = [] } = outcome;
  const shown = isNew ? "Passes on the new code" : changes?.length ? "Fails before, passes now" : "Passes";
  const verdict = unproven ? `Unproven. ${doubt}` : check ? `${shown}: ${check}` : "";
  const tests = weakened.length > 0 ? ["Existing tests were changed, and may be weaker:", ...weakened] : [];
  return [verdict, tests.join("\n  ")].filter(Boolean).join("\n");
}

export function outcomeText(outcome: Outcome): string {
  if ("text" in outcome) return outcome.text;
  const summary = outcome.type === "result" ? outcome.summary : "";
  return [summary, changesText(outcome.changes ?? []), verdictOf(outcome)].filter(Boolean).join("\n\n");
}

export function checkText({ command, on }: Extract<CoderProgress, { type: "check" }>): string {
  const where = { workspace: "", original: " the original code", copy: " the changed code again" }[on];
  return `Checking${where}: ${command}`;
}

/** With every command that accepting the plan would run. */
export function planText(steps: readonly Step[]): string {
  const checks = (label: string, commands: string[] = []): string[] =>
    commands.map((command) => `   ${label}: ${command}`);
  return steps
    .flatMap(({ goal, pre, post, invariants }, index) => [
      `${index + 1}. ${goal}`,
      ...[...checks("before", pre), ...checks("after", post), ...checks("always", invariants)],
    ])
    .join("\n");
}

export function questionOf({ method, args }: ApprovalRequest): string {
  if (method === "cell") return "Run this cell?";
  if (method === "plan") return "Carry out this plan?";
  if (method === "web.read") return `Let the agent read ${args[0]}, and other pages of that site?`;
  if (method === "web.search") return `Let the agent search the web, now for ${JSON.stringify(args[0])}?`;
  return method === "network.connect" ? `Let commands connect to ${args.join(":")}?` : `Allow ${method}?`;
}

export const addressText = (address: string): string => `To sign in, open this in a browser:\n${address}`;
