import { loadActContract } from "../contract/index.ts";
import type { ApprovalOrigin, EventOf } from "../log/events.ts";
import { notes, tagged } from "../prompt/wording.ts";
import { LacunaError } from "../values/errors.ts";
import { merged } from "../values/merged.ts";
import { beneath } from "./callers.ts";
import { makeCall } from "./calls.ts";
import { type Core, coreOf } from "./core.ts";
import { type AnyResumeOptions, checkResumeOptions } from "./options.ts";
import { approvalRecord, givenTo } from "./session/approvals.ts";
import { placeAt } from "./session/place.ts";
import { restoreFields } from "./session/saving.ts";
import type { Place } from "./session/session.ts";

/**
 * A new call on the thread of the one that put the approval off, with its contract and values. The developer's method is
 * not run again, since whatever it does before its `act` would happen twice.
 */
export async function resume(core: Core, id: string, given: AnyResumeOptions | undefined): Promise<unknown> {
  checkResumeOptions(given);
  const { values: passed = {}, ...options } = given ?? {};
  const top = core.home.place;
  await core.fields.loadContract();
  return top.session.log.hold(async () => {
    const { pending, end } = approvalRecord(top.session, id);
    const { origin } = pending;
    if (!end) throw new LacunaError("invalid", `Approval "${id}" is not settled. Await decide before resume.`);
    if (!origin) throw cannotResume("an earlier release put its approval off");
    const missing = origin.needs.filter((name) => options[name] === undefined).join(" and ");
    if (missing) {
      throw new LacunaError("invalid", `${origin.method} had ${missing}, which no store keeps. Pass resume the same.`);
    }

    restoreFields(top);
    const earlier = await givenTo(top, origin);
    const own = coreOf(earlier?.place.fields.agent);
    if (!earlier || !own) throw cannotResume(`no field of this agent holds the subagent with ${origin.method}`);
    if (own.calls.all().some((call) => call.id === origin.callId)) {
      const message = `${origin.method} is still running, and has been told the outcome. It gives the answer.`;
      throw new LacunaError("busy", message, { retryable: true });
    }
    const contract = await loadActContract(own.fields.agent, origin.method);
    if (!contract) throw cannotResume(`the class has no method ${origin.method} with an act any more`);
    const [name, why] = Object.entries(earlier.lost).find(([lost]) => !Object.hasOwn(passed, lost)) ?? [];
    if (name) {
      const message = `The value ${name} of ${origin.method} was not kept: ${why}. Pass resume { values: { ${name} } }.`;
      throw new LacunaError("invalid", message);
    }

    const call = {
      values: { ...earlier.values, ...passed },
      options: {
        ...merged<AnyResumeOptions>([options, earlier.options]),
        limits: merged([options.limits, earlier.options.limits]),
        thread: origin.threadName,
        key: `approval ${id}`,
      },
      resumes: { thread: origin.thread, news: newsOf(pending.method, end, origin) },
      conversation: origin.chat && { history: [], message: undefined },
    };
    return beneath(holdersOf(top, origin.agent), () => makeCall(own, "act", call, Promise.resolve(contract)));
  });
}

function cannotResume(reason: string): LacunaError {
  return new LacunaError(
    "unsupported",
    `The call cannot be resumed: ${reason}. Its thread's next call is told the outcome.`,
  );
}

/** A call above the one that asked has a thread of its own, which has not heard the outcome. */
function newsOf(method: string, end: EventOf<"approval.end">, { thread }: ApprovalOrigin): string {
  const outcome =
    end.thread === thread ? "" : `${tagged("approval", { of: end.call, status: end.status }, end.text)}\n`;
  return outcome + notes.settled(method, end.status);
}

/** The agents above the one at `path`, outermost first, whose options it inherits. */
function holdersOf(top: Place, path: string): Core[] {
  const steps = path.split("/");
  return steps.slice(1).flatMap((_, at) => coreOf(placeAt(top, steps.slice(0, at + 1).join("/"))?.fields.agent) ?? []);
}
