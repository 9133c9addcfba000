// How a session records approvals, and finds the invocation of one that was put off.
import type { ApprovalStatus, EventOf, NewEvent } from "../../log/events.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import { LacunaError } from "../../values/errors.ts";
import { fingerprint } from "../../values/fingerprint.ts";
import type { ApprovalLog } from "../control/approval.ts";
import type { Invocation } from "../control/frame.ts";
import { isService } from "./fields.ts";
import { placeAt, withSubagents } from "./place.ts";
import { restoreFields, saveFields, saveOnce } from "./saving.ts";
import type { Place } from "./session.ts";

export interface Decision {
  /** `interrupted`: the method started, and its process died. It is not run again. */
  status: ApprovalStatus;
  /** What the model is told: a preview of the result, or the error. */
  text: string;
}

export type PendingApproval = EventOf<"approval.pending">;

interface Deferred {
  place: Place;
  invocation: Invocation;
}

export function approvalLog(place: Place, thread: string, emit: (event: NewEvent) => unknown): ApprovalLog {
  const { fields, session } = place;
  const { membersOf } = fields;
  return {
    membersOf,
    emit,
    flush: () => session.log.flush(),
    nameOf: ({ target, name }) =>
      target === fields.agent
        ? name
        : `${fields.nameOf(target) ?? (typeof target === "function" ? target : target.constructor)?.name}.${name}`,
    // The agent and its fields' objects change all the time, and the method's name already says which they are.
    hashOf: ({ target, args }) =>
      fingerprint(Object.values(fields.anchors()).includes(target) ? args : [target, ...args], {
        membersOf,
        isService,
      }),
    defer(invocation, asked) {
      const saved = session.log.stored ? saveOnce(fields, { invocation }, fields.anchors()) : undefined;
      const reason = saved?.unsaved?.invocation;
      if (reason) throw new Error(`${asked.method} did not run, and cannot wait for approval: ${reason}.`);
      if (!saved) session.unstored.set(asked.id, { place, invocation } satisfies Deferred);
      saveFields(place, emit);
      emit({ type: "approval.pending", ...asked, agent: place.path, thread, ...(saved && { saved }) });
    },
  };
}

export function approvalEnd({ id, method, args, thread }: PendingApproval, decision: Decision): NewEvent {
  return { type: "approval.end", id, call: `${method}(${args})`, thread, ...decision };
}

/** The invocation that an approval was put off for, on the objects of this process. */
export async function deferredInvocation(top: Place, { id, agent, saved, method }: PendingApproval): Promise<Deferred> {
  const kept = top.session.unstored.get(id);
  if (top.session.unstored.delete(id)) return kept as Deferred;
  const cannotRun = (reason = "this agent has no such method, or no field that holds the subagent with it"): Error =>
    new LacunaError("unsupported", `${method} cannot be run from here: ${reason}. The approval is still pending.`);
  const place = withSubagents(top).find(({ path }) => path === agent) ?? placeAt(top, agent);
  if (!place) throw cannotRun();
  await place.fields.loadContract();
  restoreFields(place);
  const { values, lost } = new Snapshots(place.fields.membersOf).restore(saved?.set ?? {}, {}, place.fields.anchors());
  const invocation = values.invocation as Invocation | undefined;
  if (!invocation || typeof Reflect.get(invocation.target, invocation.name) !== "function") {
    throw cannotRun(lost.invocation);
  }
  return { place, invocation };
}
