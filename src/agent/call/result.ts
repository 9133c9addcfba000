import type { Checked } from "../../contract/types.ts";
import type { NewEvent } from "../../log/events.ts";
import type { Task } from "../../prompt/task.ts";
import type { MembersOf } from "../../values/declared.ts";
import { messageOf } from "../../values/errors.ts";
import { clip } from "../../values/text.ts";

const problemChars = 10_000;

/** A valid result. `raw` is what the model gave, which is what a store keeps, so that it can be checked again. */
export interface Result {
  value: unknown;
  raw: unknown;
  /** The end of the cell that gave it. This is logged together with the call's end, so that no crash can part them. */
  cellEnd?: NewEvent;
}

/** What a result must pass: the task's type, and then the developer's `verify`. */
export interface Expected {
  task: Pick<Task, "result">;
  verify: ((result: never) => unknown) | undefined;
}

/** Gives the result, or the text for the model if the value fails. That quotes only what `membersOf` shows. */
export async function checkResult(
  { task, verify }: Expected,
  raw: unknown,
  form: "live" | "json",
  membersOf?: MembersOf,
): Promise<Result | string> {
  const checked: Checked = await (form === "json" ? task.result.decode(raw) : task.result.check(raw, membersOf));
  if (!checked.ok) return clip(checked.problems.join("\n"), problemChars);
  try {
    const verdict = await verify?.(checked.value as never);
    if (verdict === false) return "It did not pass verification.";
    if (typeof verdict === "string" && verdict) return clip(verdict, problemChars);
  } catch (error) {
    return clip(messageOf(error) || "It did not pass verification.", problemChars);
  }
  return { value: checked.value, raw };
}
