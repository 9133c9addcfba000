// What of a transcript an end user is shown. Whatever a browser gets of a method or of reasoning is decided here.
import { z } from "zod";
import type { Json } from "../../values/message.ts";
import { callback, texts } from "../../values/options.ts";
import type { Method, Part, Words } from "./transcript.ts";

/** @opaque */
export interface ViewOptions {
  /** Whether the model's reasoning is shown. It may quote the prompt, code and any data. Default: false. */
  reasoning?: boolean | undefined;
  /** The methods whose arguments, results and errors are shown, or `true` for all. Of others, only the name is. */
  details?: boolean | readonly string[] | undefined;
  /** Whether the person in the chat may decide an approval that was put off, and so sees its arguments. Default: no. */
  mayDecide?: ((approval: { method: string; data: Json[] }) => boolean) | undefined;
}

export const viewOptions = { reasoning: z.boolean(), details: z.union([z.boolean(), texts]), mayDecide: callback };

export interface MethodView {
  type: "method";
  id: string;
  method: string;
  status: Method["status"];
  /** `data` is the arguments of an approval that the person may decide, and `text` a preview of the arguments. */
  input: { data?: Json[]; text?: string };
  output: { status: Method["status"]; text?: string };
  /** Only if the person may decide it. */
  approval: { id: string; approved?: boolean } | undefined;
}

export function methodView(part: Method, { details, mayDecide }: ViewOptions): MethodView {
  const { id, method, status, approval } = part;
  const isDetailed = details === true || (details !== false && details?.includes(method));
  const { data = [], ...verdict } = structuredClone(approval) ?? { id: "" };
  const isTheirs = approval !== undefined && mayDecide?.({ method, data }) === true;
  return {
    type: "method",
    id,
    method,
    status,
    input: { ...(isTheirs && { data }), ...(isDetailed && { text: part.args }) },
    output: { status, ...(isDetailed && part.outcome && { text: part.outcome }) },
    approval: isTheirs ? verdict : undefined,
  };
}

export function isShown({ type }: Words, { reasoning }: ViewOptions): boolean {
  return type === "text" || reasoning === true;
}

export function viewOf(parts: readonly Part[], options: ViewOptions): (Words | MethodView)[] {
  return parts.flatMap((part): (Words | MethodView)[] => {
    if (part.type === "method") return [methodView(part, options)];
    return part.type !== "cell" && isShown(part, options) ? [part] : [];
  });
}
