import { remarks } from "../../prompt/wording.ts";
import type { CellReport } from "../control/middleware.ts";

interface Setting {
  /** The agent's writable fields that no variable hid before the cell. */
  fields: readonly string[];
  takesText: boolean;
}

/** Tells the model where a cell has not done what it was plainly meant to do. */
export async function remarksOn(code: string, { status, output }: CellReport, setting: Setting): Promise<string[]> {
  if (status === "error") return setting.takesText && output.startsWith("SyntaxError") ? [remarks.asText] : [];
  if (status !== "ok") return [];
  const { intentOf } = await import("../../cells/intent.ts");
  const intent = intentOf(code);
  if (!intent) return [];
  const { declared, defined, assigned, onlyDefines } = intent;
  const result = declared.find((name) => /^(result|answer)$/.test(name));
  // A `result` that came from the agent is more often a step on the way.
  const isFinal = result !== undefined && !onlyDefines && (!output || !intent.free.has("this"));
  return [
    ...(onlyDefines ? [remarks.neverCalled(defined), ...(setting.takesText ? [remarks.asText] : [])] : []),
    ...([...declared, ...assigned].includes("finish") ? [remarks.ownFinish] : []),
    ...assigned.filter((name) => setting.fields.includes(name) && !declared.includes(name)).map(remarks.notTheField),
    ...(isFinal ? [setting.takesText && output ? remarks.notAnswered : remarks.notFinished(result)] : []),
  ];
}
