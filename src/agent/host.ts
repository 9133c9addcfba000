import { z } from "zod";
import type { MembersOf } from "../values/declared.ts";
import { abortSignal, checkOptions, optionsOf } from "../values/options.ts";
import { preview } from "../values/preview.ts";
import { lookup } from "../values/walk.ts";
import { currentCall } from "./call/enclosing.ts";
import { ask, modelOf } from "./calls.ts";
import { currentFrame, outsideCall } from "./control/frame.ts";
import { coreOfAgent } from "./core.ts";
import { forcedOptions } from "./options.ts";

interface AskOptions {
  /** A JSON Schema or a Standard Schema. Without one the answer is text. */
  schema?: unknown;
  signal?: AbortSignal | undefined;
}

const askOptions = optionsOf<AskOptions>({ schema: z.unknown(), signal: abortSignal });

export interface HostOf<A> {
  readonly agent: A;
  /** The name of the field that holds the object. */
  readonly field: string;
  /** The members of an object that the model may see, or undefined where the agent's types do not declare them. */
  readonly membersOf: MembersOf;
  /** A preview of the value at a path of visible data members, such as `orders.open`. No code runs. */
  lookup(path: string): string | undefined;
  /** Fires when the running code should stop: its cell, job or call has been ended. Undefined outside a call. */
  signal(): AbortSignal | undefined;
  /**
   * One request to the agent's model, logged in its session and charged to its budget. It belongs to no running call,
   * so it can go on in the background.
   */
  ask(prompt: string, values?: object, options?: AskOptions): Promise<unknown>;
}

/** What an object on this field of the agent would be given by `attach`, for code that is on no field. */
export function hostOf<A extends object>(agent: A, field = ""): HostOf<A> {
  const core = coreOfAgent(agent, "hostOf");
  const { membersOf } = core.fields;
  return {
    agent,
    field,
    membersOf,
    lookup: (path) => {
      const typed = core.fields.typing()?.membersOf ?? membersOf;
      const found = lookup(agent, path, typed);
      return found && preview(found.value, { membersOf: typed, chars: 500 });
    },
    signal: () => (currentCall() ? currentFrame().signal : undefined),
    ask: async (prompt, values, given = {}) => {
      const options = { ...checkOptions(askOptions, given, "ask"), model: modelOf(core) };
      const forced = { ...forcedOptions.value, signal: undefined };
      return outsideCall(() => forcedOptions.with(forced, () => ask(core, prompt, values, options)));
    },
  };
}
