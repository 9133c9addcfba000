import { notes } from "../../prompt/wording.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { preview } from "../../values/preview.ts";
import { previewArgs } from "../control/approval.ts";
import { type CellFrame, type Invocation, within } from "../control/frame.ts";
import { guardReachable, watchMethods } from "../control/intercept.ts";
import { compose, wraps } from "../control/middleware.ts";
import type { Call } from "./call.ts";

/** A loop over a million rows may invoke a method for each. Middleware sees them all, and the log only these first. */
const loggedPerCell = 100;

type Outcome = { value: unknown } | { error: unknown };

/** Logs the methods that a call's cells invoke, and runs them through the middleware. */
export class Invocations {
  readonly #call: Call;
  /** The synchronous methods that the model has been told to await. */
  readonly #madeAsync = new Set<string>();

  constructor(call: Call) {
    this.#call = call;
  }

  /** Intercepts the methods that a cell can reach now, and gives the frame to run it in. */
  frameFor(cellId: string): CellFrame {
    const { place, task, plan, log } = this.#call;
    const { fields } = place;
    const { confirms } = task.contract.agent;
    if (confirms || fields.declaredAtRunTime().length > 0)
      guardReachable([fields.agent, task.values], fields.membersOf);
    watchMethods(fields.agent, fields.membersOf);
    for (const [, value] of fields.visible()) watchMethods(value, fields.membersOf);

    const hasMiddleware = wraps(plan.middleware, "method");
    let count = 0;
    const invoke: CellFrame["invoke"] = (invocation, member, run) => {
      if (log.isClosed) return run();
      const method = (): unknown => within({ inMethod: invocation }, run);
      const isLogged = ++count <= loggedPerCell;
      if (!hasMiddleware && !isLogged && !confirms) return method();
      const field = invocation.target === fields.agent ? undefined : fields.nameOf(invocation.target);
      const name = field ? `${field}.${invocation.name}` : invocation.name;
      const step = hasMiddleware ? () => this.#throughMiddleware(name, invocation, member.async, method) : method;
      return this.#observe(isLogged ? cellId : undefined, name, invocation.args, step);
    };
    return { id: cellId, invoke };
  }

  /** Logs an invocation if there is a `cell` to log it for, and guards what it returns. */
  #observe(cell: string | undefined, method: string, args: unknown[], step: () => unknown): unknown {
    const { log, place, task } = this.#call;
    const { membersOf } = place.fields;
    const start = cell && log.emit({ type: "invoke.start", cell, method, args: previewArgs(args, membersOf) })?.seq;
    const returned = (value: unknown): unknown => {
      if (task.contract.agent.confirms) guardReachable([value], membersOf);
      if (start) log.emit({ type: "invoke.end", start, result: preview(value, { membersOf, chars: 500 }) });
      return value;
    };
    const threw = (error: unknown): never => {
      if (start) log.emit({ type: "invoke.end", start, error: messageOf(error).slice(0, 1000).toWellFormed() });
      throw error;
    };
    let result: unknown;
    try {
      result = step();
    } catch (error) {
      threw(error);
    }
    return result instanceof Promise ? result.then(returned, threw) : returned(result);
  }

  /** A synchronous method stays synchronous for the cell, unless a middleware awaits before it calls `next`. */
  #throughMiddleware(method: string, { args }: Invocation, isAsync: boolean, run: () => unknown): unknown {
    const { id: callId, plan, log } = this.#call;
    const seen: { outcome?: Outcome } = {};
    const last = (): unknown => {
      try {
        seen.outcome = { value: run() };
        return seen.outcome.value;
      } catch (error) {
        seen.outcome = { error };
        throw error;
      }
    };
    const composed = compose(plan.middleware, "method", () => ({ callId, method, args }), last);
    // The middleware is the developer's code: what it calls on the agent does not come back through it.
    const result = within({ inMethod: { target: composed, name: "", args } }, () => composed(undefined));
    const { outcome } = seen;
    const gavePromise = outcome && "value" in outcome && outcome.value instanceof Promise;
    if (isAsync || gavePromise || !(result instanceof Promise)) return result;
    if (!outcome) {
      if (!this.#madeAsync.has(method)) log.emit({ type: "note", text: notes.madeAsync(method) });
      this.#madeAsync.add(method);
      return result;
    }
    // The method has run and the cell expects its value now. If the middleware objects afterwards, the call must not go on.
    const tooLate = (): void => this.#call.abort(lateMiddleware(method));
    result.then(
      (value) => ("value" in outcome && value === outcome.value) || tooLate(),
      (error) => ("error" in outcome && error === outcome.error) || tooLate(),
    );
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  }
}

function lateMiddleware(method: string): LacunaError {
  return new LacunaError(
    "invalid",
    `An async middleware changed the outcome of ${method}, which is synchronous and had already returned. Make the method async, or the middleware synchronous.`,
  );
}
