// Wraps the developer's methods in place, so that the frame's cell and gate learn of each invocation.
import { types } from "node:util";
import type { Member, MembersOf } from "../../values/declared.ts";
import { reachable } from "../../values/walk.ts";
import { currentFrame, type Invocation } from "./frame.ts";

type Method = (...args: unknown[]) => unknown;
type Around = (invocation: Invocation, run: () => unknown) => unknown;

const wrapped = { watch: new WeakSet<object>(), guard: new WeakSet<object>(), check: new WeakSet<object>() };

/** Puts `around` around the method `name`, as a property of `holder`. */
function wrap(holder: object, name: string, kind: keyof typeof wrapped, around: Around): void {
  const own = Object.getOwnPropertyDescriptor(holder, name);
  const method: unknown = own ? own.value : Reflect.get(holder, name);
  if (typeof method !== "function" || wrapped[kind].has(method)) return;
  // A watched method is checked as it is invoked. A check around it would hide it from the log and the middleware.
  if (kind === "check" && wrapped.watch.has(method)) return;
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

/** Hands what a cell's own code invokes on `holder` to that cell, which logs it and runs the middleware. */
export function watchMethods(holder: unknown, membersOf: MembersOf): void {
  if (typeof holder !== "object" || holder === null || types.isProxy(holder)) return;
  for (const member of membersOf(holder) ?? []) {
    if (member.kind !== "method") continue;
    wrap(holder, member.name, "watch", (invocation, run) => {
      const { cell, inMethod } = currentFrame();
      return cell && !inMethod ? cell.invoke(invocation, member, run) : run();
    });
  }
}

/** Lets an inline cell check the arguments of an object's methods, and so of all objects of its class. */
export function checkMethods(object: object, members: readonly Member[]): void {
  for (const { name } of members.filter(({ kind }) => kind === "method")) {
    wrap(holderOf(object, name), name, "check", (invocation, run) => {
      const { cell, inMethod } = currentFrame();
      return cell?.check && !inMethod ? cell.check(invocation, run) : run();
    });
  }
}

/** Guards the `@confirm` methods of all that `roots` hold, on hidden fields too: a visible method can call those. */
export function guardReachable(roots: unknown[], membersOf: MembersOf): void {
  for (const object of reachable(roots)) guardMethods(object, membersOf(object) ?? []);
}

/** Guards each class once, on its prototype, so that instances made later are covered too. */
export function guardMethods(object: object, members: readonly Member[]): void {
  for (const { name, async } of members.filter((member) => member.confirm)) {
    wrap(holderOf(object, name), name, "guard", (invocation, run) => {
      const { gate } = currentFrame();
      return gate ? gate.confirm(invocation, async, run) : run();
    });
  }
}

/** The object that really has the method: the instance for an arrow function, else one of its prototypes. */
function holderOf(instance: object, name: string): object {
  if (Object.prototype.propertyIsEnumerable.call(instance, name)) return instance;
  let holder = Object.getPrototypeOf(instance);
  while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
  return holder ?? instance;
}
