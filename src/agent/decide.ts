import { Checks } from "../contract/typing/checks.ts";
import { Typing } from "../contract/typing/typing.ts";
import type { NewEvent } from "../log/events.ts";
import { notes } from "../prompt/wording.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import { preview } from "../values/preview.ts";
import { Gate } from "./control/approval.ts";
import { outsideCall, within } from "./control/frame.ts";
import { guardReachable } from "./control/intercept.ts";
import { type Core, coreOf } from "./core.ts";
import {
  approvalEnd,
  approvalLog,
  type Decision,
  deferredInvocation,
  type PendingApproval,
} from "./session/approvals.ts";
import { placeAt } from "./session/place.ts";
import { restoreFields, saveFields } from "./session/saving.ts";
import type { Place } from "./session/session.ts";

/** Settles an approval that was put off. However often it is asked, the method runs at most once. */
export async function decide(core: Core, id: string, approved: boolean): Promise<Decision> {
  if (typeof approved !== "boolean") throw new LacunaError("invalid", "decide takes an id, and true or false.");
  const { place } = core.home;
  const { session } = place;
  if (session.log.stored) await core.fields.loadContract();
  const settle = async (): Promise<Decision> => {
    const record = session.ledger.approvals.get(id);
    if (!record) {
      throw new LacunaError("invalid", `Session "${session.log.name}" has no approval "${id}" that was put off.`);
    }
    if (record.end) return { status: record.end.status, text: record.end.text };
    const { pending } = record;
    const emit = (event: NewEvent): void => core.emit(place, event, pending.callId);
    let decision: Decision;
    if (record.approved !== undefined) decision = { status: "interrupted", text: notes.interruptedWork };
    else if (approved) decision = await runApproved(core, place, pending, emit);
    else {
      emit({ type: "approval.verdict", id, approved });
      decision = { status: "denied", text: notes.denied(pending.method) };
    }
    emit(approvalEnd(pending, decision));
    (coreOf(placeAt(place, pending.agent)?.fields.agent) ?? core).calls.wake(pending.thread);
    return decision;
  };
  return outsideCall(() => session.log.hold(() => session.queue(`approval ${id}`, undefined, settle)));
}

async function runApproved(
  { options, lifetime }: Pick<Core, "options" | "lifetime">,
  top: Place,
  pending: PendingApproval,
  emit: (event: NewEvent) => void,
): Promise<Decision> {
  const { id, method, thread, argsHash } = pending;
  // A disposed agent would use up the approval and run nothing.
  lifetime.signal.throwIfAborted();
  restoreFields(top);
  const { place, invocation } = await deferredInvocation(top, pending);
  const log = approvalLog(place, thread, emit);
  emit({ type: "approval.verdict", id, approved: true });
  if (log.hashOf(invocation) !== argsHash) return { status: "failed", text: notes.changedArguments(method) };
  await log.flush();

  const { agent, membersOf } = place.fields;
  const gate = new Gate(log, { approve: coreOf(agent)?.options.approve ?? options.approve, signal: lifetime.signal });
  gate.grant(pending);
  const { target, name, args } = invocation;
  try {
    guardReachable([agent, target, args], membersOf);
    const typing = place.fields.typing() ?? new Typing(membersOf);
    if (!typing.claimsOf(target)) typing.claim(target);
    // A deploy may have changed the method's parameters since the model chose the arguments.
    const types = new Checks(typing, { this: agent }).call(target, name, args);
    const value = await within({ gate, approvalId: id }, () => Reflect.apply(Reflect.get(target, name), target, args));
    const promise = Promise.resolve(value);
    for (const type of types) typing.claim(promise, type);
    typing.settled(promise, value);
    return { status: "done", text: value === undefined ? "" : preview(value, { membersOf: typing.membersOf }) };
  } catch (error) {
    return { status: "failed", text: messageOf(error) };
  } finally {
    await gate.allAnswered();
    saveFields(top, emit);
    if (place.fields !== top.fields) saveFields(place, emit);
  }
}
