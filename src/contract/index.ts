import { isBun } from "../values/bun.ts";
import type { MembersOf } from "../values/declared.ts";
import type { FieldFacts } from "./fields.ts";
import type { LiveAgent } from "./load.ts";
import { frames, keyOf } from "./site.ts";
import { noteCallers, notedCaller } from "./tail-calls.ts";
import type { CallContract, CallShapes, ClassContract } from "./types.ts";
import type { Typing } from "./typing/typing.ts";

export type { FieldFacts } from "./fields.ts";
export { schemaType } from "./schema.ts";
export type { CallContract, Checked, ClassContract, ResultType } from "./types.ts";

export interface LoadedClass extends ClassContract {
  /** Types for what the agent holds, for work outside its calls. */
  typing(membersOf: MembersOf): Typing;
  shapes(): CallShapes;
  /** The fields of an instance of one of the project's classes. Undefined for any other object, and in old built contracts. */
  fieldsOf(instance: object): readonly FieldFacts[] | undefined;
  /** What the source calls the class of such an instance. */
  classNameOf(instance: object): string | undefined;
}

const classes = new WeakMap<object, LiveAgent>();

/** Notes where the agent's class is, which only the stack of its construction tells. */
export function prepare(agent: object): void {
  const prototype: object = Object.getPrototypeOf(agent);
  if (!classes.has(prototype))
    classes.set(prototype, { prototype, construction: frames(prepare, 32), calls: new Map() });
  if (isBun) noteCallers(agent);
}

/** The contract of the method that called `act` or `predict`. Call it directly from their bodies. */
export function contractOf(agent: object, kind: "act" | "predict"): Promise<CallContract> {
  const prototype: object = Object.getPrototypeOf(agent);
  const live: LiveAgent = classes.get(prototype) ?? { prototype, construction: [], calls: new Map() };
  classes.set(prototype, live);
  let frame = isBun ? notedCaller() : frames(contractOf, 2)[1];
  // A subclass may wrap `act` itself, and then the call is its caller's.
  if (!isBun && frame?.getFunctionName() === kind)
    frame = frames(contractOf, 10).find((outer) => outer.getFunctionName() !== kind);
  const key = keyOf(frame);
  live.forgetIfEdited?.();
  let contract = live.calls.get(key);
  if (!contract) {
    contract = import("./load.ts").then(({ loadCall }) => loadCall(live, agent, frame, kind));
    live.calls.set(key, contract);
    contract.catch(() => live.calls.delete(key));
  }
  return contract;
}

/** The contract of the class of an agent that `prepare` has seen. */
export async function loadClassContract(agent: object): Promise<LoadedClass> {
  const live = classes.get(Object.getPrototypeOf(agent)) as LiveAgent;
  live.forgetIfEdited?.();
  return live.loading ?? (await import("./load.ts")).loadClass(live);
}

/** The contract of the `act` in the agent's method of that name, for a call that the method does not make itself. */
export async function loadActContract(agent: object, method: string): Promise<CallContract | undefined> {
  return (await import("./load.ts")).loadAct(classes.get(Object.getPrototypeOf(agent)) as LiveAgent, method);
}

/** The contract of the agent's class, if one of its calls has loaded it. */
export function classContractOf(agent: object): LoadedClass | undefined {
  return classes.get(Object.getPrototypeOf(agent))?.loaded;
}
