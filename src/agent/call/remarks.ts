import { remarks } from "../../prompt/wording.ts";
import type { CellReport } from "../control/middleware.ts";

interface Setting {
  /** The agent's visible fields. */
  fields: readonly string[];
  /** The variables that existed before the cell. */
  variables: readonly string[];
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
  // A cell that uses nothing of the task's is a sum on the side, and not a look at the data.
  const standsAlone = !["this", "doc", "ask", ...setting.variables].some((name) => intent.free.has(name));
  const isAnswer = setting.takesText && standsAlone && declared.length > 0 && output !== "";
  return [
    ...(onlyDefines ? [remarks.neverCalled(defined), ...(setting.takesText ? [remarks.asText] : [])] : []),
    ...([...declared, ...assigned].includes("finish") ? [remarks.ownFinish] : []),
    ...assigned
      .filter((name) => setting.fields.includes(name) && ![...declared, ...setting.variables].includes(name))
      .map(remarks.notTheField),
    ...(isAnswer ? [remarks.notAnswered] : []),
    ...(result && !isAnswer && !onlyDefines && (standsAlone || !output) ? [remarks.notFinished(result)] : []),
  ];
}
