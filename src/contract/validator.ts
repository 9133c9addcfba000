import type { MembersOf } from "../values/declared.ts";
import { preview } from "../values/preview.ts";
import { isConstant } from "./constant.ts";
import { boundParameters, instantiated } from "./generics.ts";
import { collection, globalNamed, has, primitives, protocols, resembles } from "./kinds.ts";
import { combined, forItems, rulesOf } from "./limits.ts";
import {
  againstCycles,
  both,
  bounded,
  each,
  fail,
  hasEnough,
  isObject,
  leaf,
  maxProblems,
  type Problem,
  pathText,
  type Run,
  type Test,
  within,
} from "./problems.ts";
import {
  type DeclaredField,
  type Definition,
  type Element,
  elementAt,
  type Limits,
  type ObjectShape,
  reachable,
  type Shape,
  type Signature,
} from "./shape.ts";
import { discriminantOf } from "./unions.ts";

/** What checking needs to know about the agent. */
export interface ValidatorContext {
  text(shape: Shape): string;
  isInstance(value: unknown, of: Definition): boolean;
  membersOf: MembersOf;
  /** For arguments and writes: any object passes for a package's class, or for its interface with methods. */
  isLenient?: boolean;
  /** For saved state, which the developer's code made: instances are checked field by field, and schemas are trusted. */
  savedFieldsOf?(instance: object): readonly DeclaredField[];
}

/** A signature, ready to check arguments. */
interface Overload {
  fixed: { name: string; optional: boolean; test: Test }[];
  rest: { name: string; test: Test } | undefined;
}

/** Compiles shapes into functions that list what is wrong with a value. What a shape leaves open is accepted. */
export class Validator {
  readonly #context: ValidatorContext;
  /** By a definition's type, and then by its constraints and type arguments. */
  readonly #definitions = new WeakMap<Shape, Map<string, Test>>();
  readonly #roots = new WeakMap<Shape, Test>();
  readonly #overloads = new WeakMap<Signature, Overload>();
  readonly #numbers = new WeakMap<Shape, number>();
  #numbered = 0;
  /** Whether the value that is being checked goes to a method that runs a schema on it. */
  #isParsed = false;
  /** What the message that is being written may show. */
  #membersOf: MembersOf;
  /** Whether the value that is being checked is part of a hidden field. */
  #isHidden = false;

  constructor(context: ValidatorContext) {
    this.#context = context;
    this.#membersOf = context.membersOf;
  }

  compile(shape: Shape, limits: Limits): (value: unknown, membersOf?: MembersOf) => string[] {
    const test = this.#test(shape, limits);
    return (value, membersOf) => this.#problems(test, value, "value", membersOf);
  }

  accepts(shape: Shape, value: unknown): boolean {
    return this.#root(shape)(value, { problems: undefined, seen: undefined });
  }

  /** What is wrong with a value. Each problem's path starts with `name`, and it quotes what `membersOf` shows. */
  problems(shape: Shape, value: unknown, name: string, membersOf?: MembersOf): string[] {
    return this.#problems(this.#root(shape), value, name, membersOf);
  }

  /** What is wrong with a saved value of a field. */
  fieldProblems(field: DeclaredField, value: unknown): string[] {
    return this.#problems(this.#field(field), value, pathText([field.name], "this"));
  }

  /** A field may hold its first value whatever its type says, as one that is declared with `!` does. */
  #field({ type, hidden, initial }: DeclaredField): Test {
    const test = hidden ? this.#discreet(this.#root(type)) : this.#root(type);
    return initial ? (value, run) => isConstant(initial, value) || test(value, run) : test;
  }

  #discreet(test: Test): Test {
    return (value, run) => {
      const [was, from] = [this.#isHidden, run.problems?.length];
      this.#isHidden = true;
      try {
        return test(value, run);
      } finally {
        this.#isHidden = was;
        for (const problem of run.problems?.slice(from) ?? []) problem.isHidden = true;
      }
    };
  }

  /** Nothing if some overload takes these arguments, and otherwise what is wrong by the closest one. */
  argumentProblems(signatures: readonly Signature[], args: readonly unknown[], membersOf?: MembersOf): string[] {
    let closest: { problems: string[]; distance: number } | undefined;
    for (const signature of signatures) {
      const { fixed, rest } = this.#overload(signature);
      const problems: string[] = [];
      this.#isParsed = signature.parses === true;
      for (let index = 0; index < fixed.length; index++) {
        const { name, optional, test } = fixed[index] as Overload["fixed"][number];
        if (!optional || args[index] !== undefined)
          problems.push(...this.#problems(test, args[index], name, membersOf));
      }
      if (rest) problems.push(...this.#problems(rest.test, args.slice(fixed.length), rest.name, membersOf));
      this.#isParsed = false;
      // A method ignores what it does not declare, but one with overloads may read it, so there it must fit another.
      const isTooMany =
        !rest && args.length > fixed.length && args.slice(fixed.length).some((arg) => arg !== undefined);
      if (isTooMany && signatures.length > 1) problems.push(`expected ${fixed.length} arguments, got ${args.length}`);
      if (problems.length === 0) return problems;
      const distance = problems.length + (isTooMany ? maxProblems : 0);
      if (!closest || distance < closest.distance) closest = { problems, distance };
    }
    return bounded(closest?.problems ?? []);
  }

  #overload(signature: Signature): Overload {
    let overload = this.#overloads.get(signature);
    if (!overload) {
      const all = boundParameters(signature).map(({ name, type, optional, rest }, index) => {
        return { name: name ?? `arg${index}`, optional, rest, test: this.#test(type, {}) };
      });
      overload = { fixed: all.filter(({ rest }) => !rest), rest: all.find(({ rest }) => rest) };
      this.#overloads.set(signature, overload);
    }
    return overload;
  }

  #root(shape: Shape): Test {
    let test = this.#roots.get(shape);
    if (!test) {
      test = this.#test(shape, {});
      this.#roots.set(shape, test);
    }
    return test;
  }

  #problems(test: Test, value: unknown, name: string, membersOf = this.#context.membersOf): string[] {
    this.#membersOf = membersOf;
    const problems: Problem[] = [];
    try {
      if (test(value, { problems: undefined, seen: undefined })) return [];
      test(value, { problems, seen: undefined });
    } catch (error) {
      const deep = error instanceof RangeError && /call stack/.test(error.message);
      return [`${name}: ${deep ? "it is nested too deeply to be checked" : `reading it threw ${this.#show(error)}`}`];
    }
    if (problems.length === 0) return [`${name}: it changed while it was being checked`];
    return bounded(
      problems
        .slice(0, maxProblems + 1)
        .map(
          ({ path, expected, came, isHidden }) =>
            `${pathText(path.reverse(), name)}: expected ${expected()}, got ${isHidden ? kindOf(came) : this.#show(came)}`,
        ),
    );
  }

  #show(value: unknown): string {
    return preview(value, { membersOf: this.#membersOf, chars: 160, items: 5, depth: 2 });
  }

  /** `named` is the type as a message should call it. */
  #test(shape: Shape, limits: Limits, named: Shape = shape): Test {
    const expected = (): string =>
      this.#context.text(named.kind === "ref" && !/^(object|ref)$/.test(shape.kind) ? shape : named);
    switch (shape.kind) {
      case "primitive": {
        const subject =
          shape.name === "string" ? "string" : /^(number|bigint)$/.test(shape.name) ? "number" : undefined;
        const is = shape.name === "number" && this.#context.savedFieldsOf ? isNumber : primitives[shape.name];
        return leaf(is, expected, subject ? rulesOf(limits, subject) : []);
      }
      case "literal": {
        const literal = shape.bigint ? BigInt(shape.value) : shape.value;
        return leaf((value) => value === literal, expected, []);
      }
      case "template": {
        const pattern = new RegExp(shape.pattern, "u");
        return leaf((value) => typeof value === "string" && pattern.test(value), expected, rulesOf(limits, "string"));
      }
      case "union":
        return this.#union(shape, limits, expected);
      case "array": {
        const item = this.#test(shape.of, forItems(limits));
        return both(leaf(Array.isArray, expected, rulesOf(limits, "list")), Array.isArray, (value, run) =>
          each(value as unknown[], item, run),
        );
      }
      case "tuple":
        return this.#tuple(shape.of, limits, expected);
      case "builtin":
        return this.#builtin(shape, limits, expected);
      case "object":
        return this.#object(shape, limits, expected);
      case "ref":
        if (this.#context.isLenient && shape.to.library && isBehaviour(shape.to))
          return leaf(primitives.object, expected, []);
        return shape.to.class ? this.#instance(shape, shape.to) : this.#defined(shape, limits);
      default:
        return () => true;
    }
  }

  #instance(shape: Shape, definition: Definition): Test {
    const { savedFieldsOf } = this.#context;
    const isOne = leaf(
      (value) => this.#context.isInstance(value, definition),
      () => `an instance of ${this.#context.text(shape)}`,
      [],
    );
    if (!savedFieldsOf) return isOne;
    const hasFields = againstCycles((value, run) => {
      let valid = true;
      for (const field of savedFieldsOf(value as object)) {
        const item = (value as Record<string, unknown>)[field.name];
        valid = within(this.#field(field), item, field.name, run) && valid;
        if (!valid && hasEnough(run)) break;
      }
      return valid;
    });
    return (value, run) => isOne(value, run) && hasFields(value, run);
  }

  /** A definition is compiled when a value first reaches it, since types lead on much further than values do. */
  #defined(named: Shape & { kind: "ref" }, outer: Limits): Test {
    const { to, args } = named;
    const limits = combined(to.limits, outer);
    const key = JSON.stringify([limits, args.map((arg) => this.#numberOf(arg))]);
    const tests = this.#definitions.get(to.type) ?? new Map<string, Test>();
    this.#definitions.set(to.type, tests);
    const known = tests.get(key);
    if (known) return known;
    if (to.limits.refined && this.#context.isLenient && !this.#context.savedFieldsOf)
      return this.#refined(named, to.limits.refined, outer);
    if (to.type.kind === "primitive") return this.#test(to.type, limits, named);
    let test: Test = (value, run) => {
      const inner = this.#test(instantiated(named), limits, named);
      test = reachable([to.type]).some(({ type }) => type === to.type) ? againstCycles(inner) : inner;
      return test(value, run);
    };
    const lazy: Test = (value, run) => test(value, run);
    tests.set(key, lazy);
    return lazy;
  }

  /** Only its schema can tell whether such a value is valid, so a cell may give one only to a method that runs that. */
  #refined(named: Shape & { kind: "ref" }, check: string, limits: Limits): Test {
    const test = this.#test(instantiated(named), limits, named);
    const expected = (): string => `no write from a cell, which cannot run the schema's ${check.split("\n")[0]}`;
    return (value, run) => (this.#isParsed ? test(value, run) : fail(run, expected, value));
  }

  #numberOf(shape: Shape): number | undefined {
    if (!this.#numbers.has(shape)) this.#numbers.set(shape, this.#numbered++);
    return this.#numbers.get(shape);
  }

  #union(shape: Shape & { kind: "union" }, limits: Limits, expected: () => string): Test {
    const isLiteral = (member: Shape): boolean => member.kind === "literal" && !member.bigint;
    const literals = new Set<unknown>(
      shape.of.flatMap((member) => (isLiteral(member) && "value" in member ? member.value : [])),
    );
    const options = shape.of
      .filter((member) => !isLiteral(member))
      .map((member) => ({ member, test: this.#test(member, limits) }));
    const discriminant = discriminantOf(options.map(({ member }) => member));
    const byTag = new Map(
      [...(discriminant?.members ?? [])].map(([tag, members]) => [
        tag,
        options.filter(({ member }) => members.includes(member)),
      ]),
    );
    return (value, run) => {
      if (literals.has(value)) return true;
      const tagged = discriminant && isObject(value) ? byTag.get(value[discriminant.key]) : undefined;
      const { problems } = run;
      run.problems = undefined;
      let valid = false;
      for (const { test } of tagged ?? options) valid ||= test(value, run);
      run.problems = problems;
      if (valid || !problems) return valid;
      if (discriminant && isObject(value) && !Array.isArray(value) && !tagged) {
        const tags = (): string => [...byTag.keys()].map((tag) => JSON.stringify(tag)).join(" | ");
        return within((tag) => fail(run, tags, tag), value[discriminant.key], discriminant.key, run);
      }
      // The member that was probably meant explains more than the whole union does.
      const attempts = (tagged ?? options).map(({ test, member }) => {
        const attempt: Run = { problems: [], seen: run.seen };
        if (resembles(member, value)) test(value, attempt);
        return attempt.problems ?? [];
      });
      const [closest] = attempts.filter(({ length }) => length > 0).sort((a, b) => a.length - b.length);
      if (!closest) return fail(run, expected, value);
      problems.push(...closest);
      return false;
    };
  }

  #tuple(elements: Element[], limits: Limits, expected: () => string): Test {
    const tests = elements.map(({ type }) => this.#test(type, forItems(limits)));
    const least = elements.filter(({ optional, rest }) => !optional && !rest).length;
    const most = elements.some(({ rest }) => rest) ? Number.POSITIVE_INFINITY : elements.length;
    const fits = (value: unknown): value is unknown[] =>
      Array.isArray(value) && value.length >= least && value.length <= most;
    return both(leaf(fits, expected, rulesOf(limits, "list")), fits, (value, run) => {
      const items = value as unknown[];
      let valid = true;
      for (let index = 0; index < items.length && (valid || !hasEnough(run)); index++) {
        valid =
          within(tests[elementAt(elements, index, items.length)] ?? (() => false), items[index], index, run) && valid;
      }
      return valid;
    });
  }

  #builtin({ name, args }: Shape & { kind: "builtin" }, limits: Limits, expected: () => string): Test {
    if (name === "Date")
      return leaf(
        (value) => value instanceof Date && !Number.isNaN(value.getTime()),
        () => "a valid Date",
        [],
      );
    const maker = globalNamed(name);
    const isOne = protocols[name] ?? (maker ? (value: unknown) => value instanceof maker : primitives.object);
    if (!collection.test(name) || args.length === 0) return leaf(isOne, expected, []);
    if (!maker) {
      // Any other iterable may be used up by looking at its items.
      const items = this.#test({ kind: "array", of: args[0] as Shape, readonly: true }, limits);
      return both(leaf(isOne, expected, []), isOne, (value, run) =>
        Array.isArray(value) || value instanceof Set ? items([...value], run) : true,
      );
    }
    const [first, second] = args.map((arg, index) =>
      this.#test(arg, index === args.length - 1 ? forItems(limits) : {}),
    );
    const entry: Test = (pair, run) => {
      const [key, value] = pair as [unknown, unknown];
      return within(first as Test, key, "key", run) && within(second as Test, value, "value", run);
    };
    const item = second ? entry : (first as Test);
    return both(leaf(isOne, expected, rulesOf(limits, "list")), isOne, (value, run) =>
      each([...(value as Iterable<unknown>)], item, run),
    );
  }

  #object(shape: ObjectShape, limits: Limits, expected: () => string): Test {
    const fields = shape.properties.map(({ name, optional, form, type, limits: own }) => ({
      name,
      optional,
      // Every object inherits a `constructor` and a `toString`, which are not the ones that a type means.
      inherited: name in Object.prototype && form !== "method",
      test:
        form === "method"
          ? leaf(
              (value) => typeof value === "function",
              () => "a method",
              [],
            )
          : this.#test(type, own),
    }));
    const indexes = shape.indexes.map(({ key, value }) => ({
      key: this.#key(key),
      test: this.#test(value, forItems(limits)),
    }));
    const known = new Set([...shape.properties, ...shape.hidden].map(({ name }) => name));
    const required = shape.properties.filter(({ optional }) => !optional);
    const classes = (shape.classes ?? []).map((one) => this.#test(one, {}));
    const isCallable = shape.calls.length > 0 || shape.constructs !== undefined;
    const isEmpty = known.size + indexes.length === 0;
    const fits = (value: unknown): boolean => {
      if (isCallable) return typeof value === "function";
      if (shape.yields && !has(value, Symbol.iterator) && !has(value, Symbol.asyncIterator)) return false;
      if (isEmpty) return value !== null && value !== undefined && !(value instanceof Promise);
      // With no required member, only its kind sets a record apart from a promise or a Map.
      if (required.length === 0) return Object.prototype.toString.call(value) === "[object Object]";
      if (isObject(value) && !Array.isArray(value)) return true;
      return typeof value !== "function" && required.every(({ name }) => has(value, name));
    };
    /** An object that has none of an all-optional type's members, and has others, was meant for another type. */
    const isStranger = (object: object): boolean =>
      required.length === 0 &&
      fields.length > 0 &&
      indexes.length === 0 &&
      !isCallable &&
      ![...known].some((name) => Object.hasOwn(object, name) || (name in object && !(name in Object.prototype))) &&
      Object.keys(object).length > 0;
    const reporting = (object: Record<string, unknown>, run: Run): typeof within => {
      const visible = this.#membersOf(Object(object));
      const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(object));
      return (test, item, key) => {
        // A message may quote only what a preview of this object would.
        if (item === undefined || (visible ? visible.some(({ name }) => name === key) : isPlain))
          return within(test, item, key, run);
        if (this.#context.savedFieldsOf) return within(this.#discreet(test), item, key, run);
        return test(item, { problems: undefined, seen: run.seen }) || fail(run, expected, object);
      };
    };
    return both(leaf(fits, expected, rulesOf(limits, "record")), fits, (value, run) => {
      const object = value as Record<string, unknown>;
      for (const test of classes) if (!test(value, run)) return false;
      if (isStranger(object)) return fail(run, () => `some of ${fields.map(({ name }) => name).join(", ")}`, value);
      const part = run.problems ? reporting(object, run) : within;
      let valid = true;
      for (const { name, optional, inherited, test } of fields) {
        const item = inherited && !Object.hasOwn(object, name) ? undefined : object[name];
        if ((item === undefined && optional) || part(test, item, name, run)) continue;
        if (!run.problems) return false;
        valid = false;
      }
      if (indexes.length === 0) return valid;
      for (const key of Object.keys(object)) {
        if (known.has(key)) continue;
        const test: Test =
          indexes.find((index) => index.key(key))?.test ??
          ((_, inner) => fail(inner, () => `a key of ${expected()}`, key));
        valid = part(test, object[key], this.#isHidden ? "…" : key, run) && valid;
        if (!valid && hasEnough(run)) break;
      }
      return valid;
    });
  }

  #key(shape: Shape): (key: string) => boolean {
    const test = this.#test(shape, {});
    const run: Run = { problems: undefined, seen: undefined };
    return (key) => test(key, run) || (String(Number(key)) === key && test(Number(key), run));
  }
}

const isNumber = (value: unknown): boolean => typeof value === "number";

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return `a hidden ${Array.isArray(value) ? "array" : typeof value}`;
}

/** A class, or an interface with methods, as opposed to data. */
function isBehaviour({ class: print, type }: Definition): boolean {
  return print !== undefined || (type.kind === "object" && type.properties.some(({ form }) => form === "method"));
}
