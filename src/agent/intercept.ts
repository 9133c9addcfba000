import { types } from "node:util";
import { notes } from "../prompt/wording.ts";
import type { Member, MembersOf } from "../values/declared.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import { preview } from "../values/preview.ts";
import { childrenOf, isPlain } from "../values/walk.ts";
import { confirm, type Invocation, previewArgs } from "./approval.ts";
import type { Call } from "./call.ts";
import { type Core, coreOf } from "./core.ts";
import { type CellFrame, currentFrame, within } from "./frame.ts";
import { through } from "./resolve.ts";

/** A loop over a million rows may invoke a method for each. Middleware sees them all; the log, these first ones. */
const loggedPerCell = 100;
/** How far the search for instances of classes with `@confirm` methods goes. */
const searchedObjects = 20_000;
const searchedPerCollection = 1000;

type Method = (...args: unknown[]) => unknown;
type Around = (invocation: Invocation, run: () => unknown) => unknown;

const wrapped = { watch: new WeakSet<object>(), guard: new WeakSet<object>() };

/** Puts `around` around the method `name`, as a property of `holder`. */
function wrap(holder: object, name: string, kind: keyof typeof wrapped, around: Around): void {
  const own = Object.getOwnPropertyDescriptor(holder, name);
  const method: unknown = own ? own.value : Reflect.get(holder, name);
  if (typeof method !== "function" || wrapped[kind].has(method)) return;
  const wrapper = new Proxy(method as Method, {
    // An inherited method is looked up afresh, so that a later change to the class still counts.
    apply: (_, self, args) => {
      const run = (): unknown => Reflect.apply(own ? method : Object.getPrototypeOf(holder)[name], self, args);
      return around({ target: self ?? holder, name, args }, run);
    },
  });
  for (const set of Object.values(wrapped)) if (set.has(method) && own) set.add(wrapper);
  wrapped[kind].add(wrapper);
  const done = Reflect.defineProperty(holder, name, { configurable: true, writable: true, ...own, value: wrapper });
  if (!done && kind === "guard") throw new TypeError(`${name} is tagged @confirm, but its object is frozen.`);
}

/** Makes sure that the methods a cell can reach are logged, pass through middleware, and wait for approval. */
export function intercept(core: Core, confirms: boolean, values: object): void {
  const holders = [["", core.agent], ...core.visibleFields()] as [string, unknown][];
  const anyConfirm = confirms || holders.some(([, value]) => core.runtimeMembers.has(value as object));
  if (anyConfirm) guardReachable([core.agent, values], core.membersOf);
  for (const [, holder] of holders) {
    if (typeof holder !== "object" || holder === null || types.isProxy(holder)) continue;
    for (const member of core.membersOf(holder) ?? []) {
      if (member.kind === "method")
        wrap(holder, member.name, "watch", (invocation, run) => watch(invocation, member, run));
    }
  }
}

/** Guards each class once, on its prototype, so that instances made later are covered too. */
export function guardReachable(roots: unknown[], membersOf: MembersOf): void {
  const seen = new Set(roots);
  for (const value of seen) {
    if (typeof value !== "object" || value === null || types.isProxy(value)) continue;
    guardMethods(value, membersOf(value) ?? []);
    if (seen.size > searchedObjects) continue;
    // Hidden fields too: a visible method can call into them.
    const collection =
      Array.isArray(value) || value instanceof Map || value instanceof Set || ArrayBuffer.isView(value);
    const held = collection ? childrenOf(value, membersOf, searchedPerCollection) : ownValues(value);
    for (const child of held) if (typeof child === "object") seen.add(child);
  }
}

export function guardMethods(object: object, members: readonly Member[]): void {
  for (const { name, async } of members.filter((member) => member.confirm)) {
    wrap(holderOf(object, name), name, "guard", (invocation, run) => {
      const { gate } = currentFrame();
      return gate ? confirm(gate, invocation, async, run) : run();
    });
  }
}

function ownValues(value: object): unknown[] {
  const names = Object.keys(value).slice(0, isPlain(value) ? searchedPerCollection : undefined);
  return names.map((name) => Object.getOwnPropertyDescriptor(value, name)?.value);
}

/** The object that really has the method: the instance for an arrow function, else one of its prototypes. */
function holderOf(instance: object, name: string): object {
  if (Object.prototype.propertyIsEnumerable.call(instance, name)) return instance;
  let holder = Object.getPrototypeOf(instance);
  while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
  return holder ?? instance;
}

function watch(invocation: Invocation, member: Member, run: () => unknown): unknown {
  const { call, cell, inMethod } = currentFrame();
  if (!call || !cell || inMethod || call.ended) return run();
  const invoke = (): unknown => within({ inMethod: invocation }, run);
  const hasMiddleware = call.plan.options.middleware.some((layer) => layer.method);
  const logged = ++cell.invoked <= loggedPerCell;
  const discovers = call.plan.task.contract.agent.confirms;
  if (!hasMiddleware && !logged && !discovers) return invoke();
  const { target, name } = invocation;
  const field =
    coreOf(target) === call.core ? undefined : call.core.visibleFields().find(([, value]) => value === target)?.[0];
  const method = field ? `${field}.${name}` : name;
  const step = hasMiddleware ? () => throughMiddleware(call, method, invocation.args, member.async, invoke) : invoke;
  return observe(call, logged ? cell : undefined, method, invocation.args, step);
}

/** Logs an invocation if there is a `cell` to log it for, and guards what it returns. */
function observe(
  call: Call,
  cell: CellFrame | undefined,
  method: string,
  args: unknown[],
  step: () => unknown,
): unknown {
  const { membersOf } = call.core;
  const start =
    cell && call.emit({ type: "invoke.start", cell: cell.id, method, args: previewArgs(args, membersOf) })?.seq;
  const returned = (value: unknown): unknown => {
    if (call.plan.task.contract.agent.confirms) guardReachable([value], membersOf);
    if (start) call.emit({ type: "invoke.end", start, result: preview(value, { membersOf, chars: 500 }) });
    return value;
  };
  const threw = (error: unknown): never => {
    if (start) call.emit({ type: "invoke.end", start, error: messageOf(error).slice(0, 1000).toWellFormed() });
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

function throughMiddleware(
  call: Call,
  method: string,
  args: unknown[],
  isAsync: boolean,
  invoke: () => unknown,
): unknown {
  const wrappers = call.plan.options.middleware.map(
    (layer) =>
      layer.method &&
      ((_: undefined, next: () => unknown) => layer.method?.({ callId: call.id, method, args }, () => next())),
  );
  let direct: { value: unknown } | { error: unknown } | undefined;
  const last = (): unknown => {
    try {
      direct = { value: invoke() };
      return direct.value;
    } catch (error) {
      direct = { error };
      throw error;
    }
  };
  // The middleware is the developer's code: what it calls on the agent does not come back through it.
  const result = within({ inMethod: { target: wrappers, name: "", args } }, () => through(wrappers, undefined, last));
  const ran = direct as { value: unknown } | { error: unknown } | undefined;
  if (isAsync || !(result instanceof Promise) || (ran && "value" in ran && ran.value instanceof Promise)) return result;
  if (!ran) {
    if (!call.madeAsync.has(method)) call.emit({ type: "note", text: notes.madeAsync(method) });
    call.madeAsync.add(method);
    return result;
  }
  // The method has run and the cell expects its value now. If the middleware objects afterwards, the call must not go on.
  const tooLate = (): void => call.controller.abort(lateMiddleware(method));
  result.then(
    (value) => ("value" in ran && value === ran.value) || tooLate(),
    (error) => ("error" in ran && error === ran.error) || tooLate(),
  );
  if ("error" in ran) throw ran.error;
  return ran.value;
}

function lateMiddleware(method: string): LacunaError {
  return new LacunaError(
    "invalid",
    `An async middleware changed the outcome of ${method}, which is synchronous and had already returned. Make the method async, or the middleware synchronous.`,
  );
}
