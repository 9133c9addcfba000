// A list that starts empty has no instance to tell its items' class by, and most classes are not exported. The code
// that makes the items can see the class, though, and the inspector can see what that code sees.
import { createRequire } from "node:module";
import { types } from "node:util";
import { isLibrary } from "../../contract/files.ts";
import { exportsOf, loadedModules } from "../../contract/loaded.ts";
import { isBun } from "../../values/bun.ts";
import { mainGlobal } from "../../values/main-realm.ts";
import { ancestors, isObject, own } from "../../values/walk.ts";

const mostFunctions = 2000;
const slot = Symbol.for("lacuna.scopes");

type Test = (prototype: object) => boolean;

interface Scope {
  description: string;
  object: object;
}

/** The prototypes of the classes that pass `isIt`, among the variables that the code of these objects' classes can reach. */
export function findClass(isIt: Test, holders: readonly object[], isOwn: Test): object[] {
  if (isBun) return exportedClasses().filter(isOwn).filter(isIt);
  const makers = holders
    .flatMap(ancestors)
    .filter(isOwn)
    .map((prototype) => own(prototype, "constructor"));
  const functions = new Set(makers.filter((maker) => typeof maker === "function"));
  const found = new Set<object>();
  for (const callee of functions) {
    if (found.size > 0 || functions.size > mostFunctions) break;
    for (const value of variablesOf(callee)) {
      if (typeof value !== "function") continue;
      const prototype = own(value, "prototype");
      const isClass = Function.prototype.toString.call(value).startsWith("class");
      if (isClass && !(isObject(prototype) && isOwn(prototype))) continue;
      if (isClass && isIt(prototype as object)) found.add(prototype as object);
      functions.add(value);
    }
  }
  return [...found];
}

/** Bun's inspector cannot look into scopes, so there a class must be exported. */
function exportedClasses(): object[] {
  const values = loadedModules()
    .filter((file) => !isLibrary(file))
    .flatMap(exportsOf);
  const prototypes = values.map((value) => typeof value === "function" && own(value, "prototype"));
  return [...new Set(prototypes)].filter(isObject);
}

/** With the exports of the modules among them, which is how a compiler or a test runner passes on imports. */
function variablesOf(callee: object): unknown[] {
  const values = scopesOf(callee)
    .filter(({ description }) => description !== "Global")
    .flatMap(({ object }) => Object.values(object));
  const isModule = (value: unknown): value is object =>
    typeof value === "object" &&
    value !== null &&
    !types.isProxy(value) &&
    (own(value, Symbol.toStringTag) === "Module" || own(value, "__esModule") === true);
  return [...values, ...values.filter(isModule).flatMap((module) => Object.values(module))];
}

function scopesOf(callee: object): Scope[] {
  const shared = { callee, scopes: [] as Scope[] };
  const { Session } = createRequire(process.execPath)("node:inspector") as typeof import("node:inspector");
  const session = new Session();
  const here = `globalThis[Symbol.for("${slot.description}")]`;
  Reflect.set(mainGlobal, slot, shared);
  session.connect();
  // Within one thread, each answer comes before `post` returns.
  session.post("Runtime.evaluate", { expression: `${here}.callee` }, (_, { result }) => {
    session.post("Runtime.getProperties", { objectId: result.objectId ?? "", ownProperties: true }, (_, found) => {
      const objectId = found.internalProperties?.find(({ name }) => name === "[[Scopes]]")?.value?.objectId;
      const functionDeclaration = `function () { ${here}.scopes = Array.from(this) }`;
      if (objectId) session.post("Runtime.callFunctionOn", { objectId, functionDeclaration });
    });
  });
  session.disconnect();
  Reflect.deleteProperty(mainGlobal, slot);
  return shared.scopes;
}
