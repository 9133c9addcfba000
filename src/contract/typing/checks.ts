// What a cell hands to the host must suit the type of where it goes. Each check throws before anything has changed.
import { types } from "node:util";
import { isObject, isPlain, itemsOf, kindOf, own, visibleEntries, walk } from "../../values/walk.ts";
import { boundParameters } from "../generics.ts";
import { rulesOf } from "../limits.ts";
import { keyText } from "../print.ts";
import { alternatives, type Element, isPrimitive, type Shape, type Signature, shapeOf } from "../shape.ts";
import type { Form, Key, Source, Type } from "./type.ts";
import type { Typing } from "./typing.ts";

/** How many objects are searched for the path that a refusal names. */
const searched = 50_000;

/** A check's verdict, as opposed to an error in the host's code. */
export class Refusal extends TypeError {}

const stepText = (key: unknown): string =>
  typeof key === "string" && keyText(key) === key ? `.${key}` : `[${isObject(key) ? "…" : JSON.stringify(key)}]`;

/** What an object holds, under the keys that `Typing.follow` takes. */
export function heldBy(object: object, typing: Typing): [Key, unknown][] {
  const kind = kindOf(object);
  if (kind === "array" || kind === "set") return itemsOf(object, kind) as [Key, unknown][];
  if (kind !== "map") return visibleEntries(object, typing.membersOf);
  return itemsOf(object, kind).flatMap(([key, value], at): [Key, unknown][] => [
    [undefined, key],
    [at, value],
  ]);
}

/** Gives types to all that the values hold, for code that will look deeper than the cell has. */
export function explore(values: readonly unknown[], typing: Typing): void {
  const enter = (object: object): unknown[] =>
    heldBy(object, typing).map(([key, value]) => {
      typing.follow(object, key, value);
      return value;
    });
  walk(values, { order: "depth", enter });
}

export class Checks {
  readonly #typing: Typing;
  readonly #roots: Readonly<Record<string, unknown>>;

  /** `roots` are `this` and the call's values, by name. */
  constructor(typing: Typing, roots: Readonly<Record<string, unknown>>) {
    this.#typing = typing;
    this.#roots = roots;
  }

  /**
   * Checks the arguments of a method, or without a `key` of a function, and gives the types of its result.
   * An instance must suit its own class too, which may have constraints that an interface lacks.
   */
  call(target: object, key: string | undefined, args: readonly unknown[], isNew = false): Type[] {
    const results: Type[] = [];
    const shown = this.#typing.claimsOf(target)?.forms ?? [];
    for (const form of this.#formsOf(target)) {
      const callee = key === undefined ? [form] : (form.held(target, key)?.forms ?? []);
      const signaturesOf = ({ object }: Form): Signature[] => (isNew ? object?.constructs : object?.calls) ?? [];
      const signatures = callee.length === 1 ? signaturesOf(callee[0] as Form) : callee.flatMap(signaturesOf);
      if (signatures.length === 0 || form.type.isPassed) continue;
      const signature = this.#overload(form, signatures, args, () => `${this.#pathOf(target)}${key ? `.${key}` : ""}`);
      if (shown.includes(form)) results.push(form.type.source.type(signature.returns));
    }
    return results;
  }

  /**
   * Gives the arguments the types of the method's parameters, and names the parameter that takes each. An argument that
   * none takes has no name. Undefined if no type declares the method.
   */
  bind(target: object, key: string, args: readonly unknown[]): string[] | undefined {
    const validator = this.#typing.types?.validator;
    for (const form of this.#formsOf(target)) {
      const signatures = form.held(target, key)?.forms.flatMap(({ object }) => object?.calls ?? []) ?? [];
      const signature = signatures.find((one) => !validator?.argumentProblems([one], args).length) ?? signatures[0];
      if (!signature) continue;
      const parameters = boundParameters(signature);
      return args.map((arg, at) => {
        this.#typing.claim(arg, parameterType(form.type.source, parameters, args, at, false));
        const parameter = parameters[parameters.at(-1)?.rest ? Math.min(at, parameters.length - 1) : at];
        return parameter ? (parameter.name ?? `arg${at}`) : "";
      });
    }
    return undefined;
  }

  /** Gives types to what the host passes to a cell's function, and returns the check of that function's result. */
  callback(callback: object, args: readonly unknown[]): (result: unknown) => unknown {
    const results: Type[] = [];
    for (const { object, type } of this.#typing.claimsOf(callback)?.forms ?? []) {
      for (const { parameters, returns } of object?.calls ?? []) {
        results.push(type.source.type(returns, true));
        for (const [at, arg] of args.entries()) {
          this.#typing.claim(arg, parameterType(type.source, parameters, args, at, false));
        }
      }
    }
    if (results.some(({ shape }) => alternatives(shape).some((one) => isPrimitive(one, "void")))) results.length = 0;
    const awaited = results.flatMap(({ forms }) =>
      forms.flatMap((one) => (one.isPromise && one.held(callback, 0)) || []),
    );
    // A function suits any overload that takes a function, so its result may be that of any of them.
    const check = (value: unknown, expected: Type[]): unknown => {
      const isIgnored = expected.some(({ shape }) => isPrimitive(shape, "void"));
      const type = expected.find(({ shape, source }) => source.accepts(shape, value)) ?? expected[0];
      if (type && !isIgnored) this.#admit(value, type, () => "result", "The callback's result was refused");
      return value;
    };
    return (result) =>
      result instanceof Promise && awaited.length > 0
        ? result.then((value) => check(value, awaited))
        : check(result, [...results, ...awaited]);
  }

  /** Checks what a promise or an iterator of a cell's gives to the host. */
  yielded(source: object, value: unknown): void {
    for (const type of this.#typing.claimsOf(source)?.held(source, 0) ?? []) {
      if (!isPrimitive(type.shape, "void")) this.#admit(value, type, () => "value", "What it gave was refused");
    }
  }

  /** `others` are written at the same time. */
  write(object: object, key: string, value: unknown, others?: object): void {
    if (Array.isArray(object)) {
      const index = Number(key);
      const isItem = Number.isInteger(index) && index <= object.length;
      const leavesHoles = key === "length" ? Number(value) > object.length : index > object.length;
      if (isItem || leavesHoles || key === "length") {
        const added: [Key, unknown][] = leavesHoles ? [[object.length, undefined]] : [];
        if (key !== "length") added.push([index, value]);
        this.change(object, added, () => Object.assign([...object], { [key]: value }));
        return;
      }
    }
    const path = (): string => this.#pathOf(object) + stepText(key);
    const forms = this.#formsOf(object).filter((form) => form.object);
    const saying = forms.filter((form) => form.properties.has(key) || form.index(key));
    const isOwn = this.#typing.isMade(object) && !this.#typing.claimsOf(object)?.hidden.has(key);
    if (saying.length === 0 && forms.length > 0 && !isOwn && !this.#typing.claimsOf(object)?.isOpen) {
      throw new Refusal(`${path()} was not changed: its type declares no such property.`);
    }
    const isFixed = (form: Form): boolean => form.properties.get(key)?.readonly === true;
    const binding = saying.filter((form) => !form.type.isPassed);
    if (binding.length > 0 && binding.every(isFixed)) throw new Refusal(`Cannot change ${path()}: it is read only.`);
    for (const form of saying) {
      const property = form.properties.get(key);
      const type = property ? form.type.source.type(shapeOf(property), form.type.isPassed) : form.held(object, key);
      if (this.#isAlternative(form, object) || (!property && this.#hasRules(form))) {
        this.#whole(form, { ...object, ...others, [key]: value }, object);
        if (type) this.#adopt(value, type, path, "The write was refused");
      } else if (type) this.#admit(value, type, path, "The write was refused");
    }
  }

  remove(object: object, key: string): void {
    if (Array.isArray(object)) {
      this.write(object, key, undefined);
      return;
    }
    for (const form of this.#formsOf(object)) {
      const property = form.properties.get(key);
      if (property && !property.optional) {
        throw new Refusal(`Cannot delete ${this.#pathOf(object)}${stepText(key)}: its type requires it.`);
      }
      if (this.#hasRules(form)) {
        this.#whole(form, Object.fromEntries(Object.entries(object).filter(([name]) => name !== key)), object);
      }
    }
  }

  /** Checks a change to an array, a map or a set. `after` gives a copy as it would be then. */
  change(collection: object, added: readonly [Key, unknown][], after: () => object, label?: unknown): void {
    const forms = this.#formsOf(collection).filter((form) => !form.object);
    const binding = forms.filter((form) => !form.type.isPassed);
    const isFixed = ({ shape, builtin }: Form): boolean =>
      "readonly" in shape ? shape.readonly : /^Readonly|Iterable|ArrayLike/.test(builtin);
    if (binding.length > 0 && binding.every(isFixed)) {
      throw new Refusal(`Cannot change ${this.#pathOf(collection)}: it is read only.`);
    }
    for (const form of forms) {
      const isWhole = this.#isAlternative(form, collection) || this.#hasRules(form);
      if (isWhole) this.#whole(form, after(), collection);
      for (const [key, value] of added) {
        const type = form.held(collection, key);
        const path = (): string => this.#pathOf(collection) + (key === undefined ? " (a key)" : stepText(label ?? key));
        if (type && isWhole) this.#adopt(value, type, path, "The write was refused");
        else if (type) this.#admit(value, type, path, "The write was refused");
      }
    }
  }

  /** Checks a date or a URL as it would be after a change. */
  replace(object: object, after: object): void {
    for (const form of this.#formsOf(object)) if (form.builtin) this.#whole(form, after, object);
  }

  #formsOf(object: object): readonly Form[] {
    const forms = this.#typing.claimsOf(object)?.forms ?? [];
    const own = this.#typing.classOf(object);
    return !own || own.package || forms.some((form) => form.class === own.class) ? forms : [...forms, own];
  }

  /** Whether a change could turn it into another member of its union, so that only the whole can be judged. */
  #isAlternative({ type }: Form, object: object): boolean {
    const isData = isPlain(object) || Array.isArray(object);
    return isData && type.forms.length > 1 && type.forms.filter((form) => form.fits(object)).length > 1;
  }

  #hasRules({ type, shape, limits, object }: Form): boolean {
    return !type.isPassed && (shape.kind === "tuple" || rulesOf(limits, object ? "record" : "list").length > 0);
  }

  #whole({ type }: Form, after: object, before: object): void {
    if (type.source.accepts(type.shape, after)) return;
    this.#typing.claim(after, type);
    this.#refuse(type.shape, after, this.#pathOf(before), "The write was refused");
  }

  #overload(form: Form, signatures: Signature[], args: readonly unknown[], name: () => string): Signature {
    const { validator } = this.#typing.types ?? {};
    const suits = (some: Signature[]): boolean => !validator?.argumentProblems(some, args).length;
    const signature =
      signatures.length === 1 && suits(signatures) ? signatures[0] : signatures.find((one) => suits([one]));
    if (!signature) {
      explore(args, this.#typing);
      const problems = validator?.argumentProblems(signatures, args, this.#typing.membersOf) ?? [];
      throw new Refusal(`${name()}() was not called: ${problems.join("; ")}.`);
    }
    if (!args.some(isObject)) return signature;
    const hasCallback = signatures.length > 1 && args.some((arg) => typeof arg === "function");
    for (const one of hasCallback ? signatures.filter((other) => suits([other])) : [signature]) {
      this.#adoptArguments(form, boundParameters(one), args);
    }
    return signature;
  }

  #adoptArguments(form: Form, parameters: Element[], args: readonly unknown[]): void {
    args.forEach((arg, at) => {
      const type = parameterType(form.type.source, parameters, args, at, true);
      const path = (): string => (parameters[at] ?? parameters.at(-1))?.name ?? "argument";
      if (type) this.#adopt(arg, type, path, "The call was refused");
    });
  }

  #admit(value: unknown, type: Type, path: () => string, verdict: string): void {
    if (!type.source.accepts(type.shape, value)) this.#refuse(type.shape, value, path(), verdict);
    this.#adopt(value, type, path, verdict);
  }

  #refuse(shape: Shape, value: unknown, path: string, verdict: string): never {
    explore([value], this.#typing);
    const problems = this.#typing.types?.validator.problems(shape, value, path, this.#typing.membersOf) ?? [];
    throw new Refusal(`${verdict}: ${problems.join("; ")}.`);
  }

  /**
   * Gives a valid value its type, so that later changes to it are checked too. The validator knows only types, and
   * what it cannot tell is here: which properties the cell may supply, and which it has been allowed to see.
   */
  #adopt(root: unknown, rootType: Type, rootPath: () => string, verdict: string): void {
    if (!isObject(root)) return;
    const typing = this.#typing;
    const found: [object, Type, () => string][] = [[root, rootType, rootPath]];
    const seen = new Set<object>([root]);
    for (const [object, type, path] of found) {
      const forms = type.formsOf(object).filter((form) => !form.package);
      const claims = typing.claimsOf(object);
      const isMade = typing.isMade(object);
      const isKnown = forms.every((form) => claims?.forms.some(({ shape }) => shape === form.shape));
      if (isKnown || (!claims && !isMade)) continue;
      const faults = forms.map((form) => (isMade ? madeFault(form, object) : this.#uncovered(form, object)));
      const fault = isMade && faults.includes(undefined) ? undefined : faults.find(Boolean);
      if (fault) throw new Refusal(`${verdict}: ${path()} ${fault}.`);
      for (const [key, value] of heldBy(object, typing)) {
        if (!isObject(value) || seen.has(value)) continue;
        seen.add(value);
        if (!isMade) typing.follow(object, key, value);
        for (const form of forms) {
          const held = form.held(object, key);
          if (held) found.push([value, held, () => path() + stepText(key)]);
        }
      }
    }
    for (const [object, type] of found) if (typing.isMade(object)) typing.claim(object, type);
  }

  /** A wider type would show, on the way back, what the object's own type withholds. */
  #uncovered(form: Form, object: object): string | undefined {
    const visible = this.#typing.membersOf(object);
    if (!visible || !form.object || form.class || types.isProxy(object)) return undefined;
    const isWithheld = (key: string): boolean =>
      (form.properties.has(key) || form.index(key) !== undefined) &&
      own(object, key) !== undefined &&
      !visible.some(({ name }) => name === key);
    return Object.keys(object).some(isWithheld)
      ? "has a narrower type than this. Pass a copy: { ...value }"
      : undefined;
  }

  /** As a cell would write it, or else by its type. */
  #pathOf(target: object): string {
    const paths = new Map<unknown, string>(Object.entries(this.#roots).map(([name, value]) => [value, name]));
    for (const [object, path] of paths) {
      if (object === target) return path;
      if (!isObject(object) || paths.size > searched) continue;
      const kind = kindOf(object);
      const entries =
        kind === "array" || kind === "map" ? itemsOf(object, kind, searched) : heldBy(object, this.#typing);
      for (const [key, value] of entries)
        if (isObject(value) && !paths.has(value)) paths.set(value, path + stepText(key));
    }
    const [form] = this.#formsOf(target);
    return (form && this.#typing.types?.shapes.context.text(form.type.shape).slice(0, 80)) ?? "value";
  }
}

function parameterType(
  source: Source,
  parameters: readonly Element[],
  args: readonly unknown[],
  index: number,
  isPassed: boolean,
): Type | undefined {
  const last = parameters.length - 1;
  const parameter = parameters[parameters[last]?.rest ? Math.min(index, last) : index];
  const type = parameter && source.type(parameter.type, isPassed);
  return parameter?.rest ? type?.forms[0]?.held(args.slice(last), index - last) : type;
}

/** What is wrong with an object that a cell made, apart from the types of its properties. */
function madeFault({ object: shape, properties }: Form, object: object): string | undefined {
  if (!shape || !isPlain(object)) return undefined;
  if (shape.hidden.some(({ optional }) => !optional)) {
    return "needs members that a cell cannot supply. Change the existing object, or use a method that makes one";
  }
  // Where every property is optional, a misspelt one would be lost, and a stray one might be merged into a record.
  const isPatch = shape.indexes.length === 0 && shape.properties.every(({ optional }) => optional);
  const isStray = (key: string): boolean =>
    !properties.has(key) && (isPatch || shape.hidden.some(({ name }) => name === key));
  const stray = Object.keys(object).find(isStray);
  return stray === undefined
    ? undefined
    : `has the property ${JSON.stringify(stray.slice(0, 60))}, which its type does not declare`;
}
