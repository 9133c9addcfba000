import type { Executor, Scope } from "../../cells/executor.ts";
import { fixedMembers, openQuickjs, openSandbox } from "../../cells/sandbox/index.ts";
import { notes } from "../../prompt/wording.ts";
import type { Member, MembersOf } from "../../values/declared.ts";
import { guardMethods, guardReachable } from "../control/intercept.ts";
import type { Call } from "./call.ts";
import { Context } from "./context.ts";
import { Events } from "./events.ts";
import { Job } from "./job.ts";
import { Jobs } from "./jobs.ts";

/** All that a confined cell can reach of the harness. */
const harness = new Map<unknown, Member[]>([
  [Context.prototype, fixedMembers("set get delete names")],
  [Events.prototype, fixedMembers("find get collapse usage")],
  [Jobs.prototype, fixedMembers("start list get cancel")],
  [Job.prototype, fixedMembers("cancel then", "", "id name status value")],
]);

/** Opens a confined executor for a call. */
export function openConfined(
  { plan, log, gate }: Pick<Call, "plan" | "log" | "gate">,
  scope: Scope,
  place: "quickjs" | "process",
): Promise<Executor> {
  const { sandbox, approve } = plan.options;
  const ofHarness = (value: object): Member[] | undefined => harness.get(Object.getPrototypeOf(value));
  const membersOf: MembersOf = (value) => ofHarness(value) ?? scope.membersOf(value);
  membersOf.follow = scope.membersOf.follow;
  const opened = typeof sandbox === "object" ? notes.opened(sandbox) : "";
  if (opened) log.emit({ type: "note", text: opened });
  return (place === "process" ? openSandbox : openQuickjs)(
    { ...scope, membersOf },
    {
      ...(typeof sandbox === "object" && sandbox),
      approve: approve && ((request) => gate.allows(request)),
      guard: guardOf(scope.membersOf, plan.task.contract.agent.confirms),
      awaits: (target, method) => {
        if (target instanceof Jobs && method === "start") return "job";
        return target instanceof Context && method === "set" ? "awaited" : undefined;
      },
    },
  );
}

/** Guards each object as it is handed to a cell, since the search before each cell is bounded and may have missed it. */
function guardOf(membersOf: MembersOf, searches: boolean): (target: object) => void {
  const classes = new WeakSet<object>();
  return (target) => {
    const members = membersOf(target);
    if (!members) return;
    const prototype: object = Object.getPrototypeOf(target) ?? target;
    const isNew = !classes.has(prototype);
    if (members.some(({ name, confirm }) => confirm && (isNew || Object.hasOwn(target, name))))
      guardMethods(target, members);
    // Its methods may call those of the objects that it holds.
    if (isNew && searches) guardReachable([target], membersOf);
    classes.add(prototype);
  };
}
