import type { MembersOf } from "../values/declared.ts";
import { preview } from "../values/preview.ts";
import { forItems, rulesOf } from "./limits.ts";
import {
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
  alternatives,
  type Definition,
  type Element,
  isPrimitive,
  type Limits,
  type ObjectShape,
  type Primitive,
  reachable,
  type Shape,
} from "./shape.ts";
import { discriminantOf } from "./unions.ts";

/** What checking needs to know about the agent. */
export interface ValidatorContext {
  text(shape: Shape): string;
  isInstance(value: unknown, of: Definition): boolean;
  membersOf: MembersOf;
  /** For arguments and writes: what cannot be checked, such as a type parameter or a package's class, passes. */
  isLenient?: boolean;
}

const primitives: Record<Primitive, (value: unknown) => boolean> = {
  any: () => true,
  unknown: () => true,
  never: () => false,
  void: (value) => value === undefined,
  undefined: (value) => value === undefined,
  null: (value) => value === null,
  string: (value) => typeof value === "string",
  // NaN is a number to TypeScript, but in a result it is the trace of a mistake.
  number: (value) => typeof value === "number" && !Number.isNaN(value),
  boolean: (value) => typeof value === "boolean",
  bigint: (value) => typeof value === "bigint",
  symbol: (value) => typeof value === "symbol",
  object: (value) => isObject(value) || typeof value === "function",
};

/** Compiles shapes into functions that list what is wrong with a value. */
export class Validator {
  readonly #context: ValidatorContext;
  readonly #tests = new Map<Definition, Map<string, Test>>();
  readonly #options = new Map<Shape, Test>();

  /** What the message that is being written may show. */
  #membersOf: MembersOf;

  constructor(context: ValidatorContext) {
    this.#context = context;
    this.#membersOf = context.membersOf;
  }

  /** Throws a plain `Error` for a malformed constraint. */
  compile(shape: Shape, limits: Limits): (value: unknown, membersOf?: MembersOf) => string[] {
    const test = this.#test(shape, limits);
    return (value, membersOf = this.#context.membersOf) => {
      const problems: Problem[] = [];
      this.#membersOf = membersOf;
      try {
        if (test(value, { problems: undefined, seen: new Map() })) return [];
        test(value, { problems, seen: new Map() });
      } catch (error) {
        const deep = error instanceof RangeError && /call stack/.test(error.message);
        return [deep ? "value: it is nested too deeply to be checked" : `value: reading it threw ${this.#show(error)}`];
      }
      if (problems.length === 0) return ["value: it changed while it was being checked"];
      return bounded(
        problems
          .slice(0, maxProblems + 1)
          .map(
            ({ path, expected, came }) =>
              `${pathText(path.reverse())}: expected ${expected()}, got ${this.#show(came)}`,
          ),
      );
    };
  }

  accepts(shape: Shape, value: unknown): boolean {
    const test = this.#options.get(shape) ?? this.#test(shape, {});
    this.#options.set(shape, test);
    return test(value, { problems: undefined, seen: new Map() });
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
        return leaf(primitives[shape.name], expected, subject ? rulesOf(limits, subject) : []);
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
          return leaf(isReference, expected, []);
        return shape.to.class ? this.#instance(shape, shape.to) : this.#defined(shape, shape.to, limits);
      default:
        return () => this.#context.isLenient === true;
    }
  }

  #instance(shape: Shape, definition: Definition): Test {
    return leaf(
      (value) => this.#context.isInstance(value, definition),
      () => `an instance of ${this.#context.text(shape)}`,
      [],
    );
  }

  #defined(named: Shape, definition: Definition, outer: Limits): Test {
    const limits = { ...definition.limits, ...outer };
    const key = JSON.stringify(limits);
    const tests = this.#tests.get(definition) ?? new Map<string, Test>();
    this.#tests.set(definition, tests);
    const known = tests.get(key);
    if (known) return known;
    if (!reachable([definition.type]).includes(definition)) {
      const test = this.#test(definition.type, limits, named);
      tests.set(key, test);
      return test;
    }
    const guarded: Test = (value, run) => {
      if (!isObject(value)) return inner(value, run);
      const seen = run.seen.get(guarded) ?? new Map<object, boolean>();
      const wasValid = seen.get(value);
      if (wasValid === true || (wasValid === false && !run.problems)) return wasValid;
      // An object met again inside itself is as valid as it turns out to be.
      run.seen.set(guarded, seen.set(value, true));
      const valid = inner(value, run);
      if (!valid) seen.set(value, false);
      return valid;
    };
    tests.set(key, guarded);
    const inner = this.#test(definition.type, limits, named);
    return guarded;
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
    if (!maker && this.#context.isLenient) return leaf((value) => value !== undefined && value !== null, expected, []);
    const isOne = (value: unknown): boolean => maker !== undefined && value instanceof maker;
    if (maker !== Map && maker !== Set) return leaf(isOne, expected, []);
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
    if (shape.calls.length > 0) return leaf((value) => typeof value === "function", expected, []);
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
    // With no required member, only its kind sets a record apart from a promise or a Map.
    const weak = shape.properties.every(({ optional }) => optional);
    const fits = (value: unknown): boolean =>
      isObject(value) &&
      !Array.isArray(value) &&
      (!weak || Object.prototype.toString.call(value) === "[object Object]");
    return both(leaf(fits, expected, rulesOf(limits, "record")), fits, (value, run) => {
      const object = value as Record<string, unknown>;
      const visible = run.problems && this.#membersOf(object);
      const isPlain = [Object.prototype, null].includes(run.problems ? Object.getPrototypeOf(object) : null);
      let valid = true;
      const part = (test: Test, item: unknown, key: string): void => {
        // A message may quote only what a preview of this object would.
        const shown = item === undefined || (visible ? visible.some(({ name }) => name === key) : isPlain);
        if (
          shown
            ? within(test, item, key, run)
            : test(item, { problems: undefined, seen: run.seen }) || fail(run, expected, object)
        )
          return;
        valid = false;
      };
      for (const { name, optional, inherited, test } of fields) {
        const item = inherited && !Object.hasOwn(object, name) ? undefined : object[name];
        if (item === undefined && optional) continue;
        if (run.problems) part(test, item, name);
        else if (!test(item, run)) return false;
      }
      for (const key of indexes.length > 0 ? Object.keys(object) : []) {
        if (known.has(key)) continue;
        const index = indexes.find((candidate) => candidate.key(key));
        part(index?.test ?? ((_, inner) => fail(inner, () => `a key of ${expected()}`, key)), object[key], key);
        if (!valid && hasEnough(run)) break;
      }
      return valid;
    });
  }

  #key(shape: Shape): (key: string) => boolean {
    const test = this.#test(shape, {});
    const numeric = alternatives(shape).some((member) => isPrimitive(member, "number"));
    const run: Run = { problems: undefined, seen: new Map() };
    return (key) => (numeric ? String(Number(key)) === key : test(key, run));
  }
}

const isReference = primitives.object;

/** A class, or an interface with methods, as opposed to data. */
function isBehaviour({ class: print, type }: Definition): boolean {
  return print !== undefined || (type.kind === "object" && type.properties.some(({ form }) => form === "method"));
}

export function globalNamed(name: string): (abstract new (...args: never[]) => unknown) | undefined {
  const path = name.replace(/^Readonly(Map|Set)$/, "$1").split(".");
  const found = path.reduce<unknown>(
    (holder, key) => (holder as Record<string, unknown> | undefined)?.[key],
    globalThis,
  );
  return typeof found === "function" ? (found as new () => unknown) : undefined;
}

/** Which of a tuple's elements describes the item at `index`. */
export function elementAt(elements: readonly Element[], index: number, length: number): number {
  const rest = elements.findIndex((element) => element.rest);
  return rest < 0 || index < rest ? index : Math.max(rest, elements.length - (length - index));
}

/** Whether a value is of the member's general kind, though it is not valid. */
function resembles(member: Shape, value: unknown): boolean {
  return alternatives(member).some((shape) => {
    if (shape.kind === "array" || shape.kind === "tuple") return Array.isArray(value);
    if (shape.kind === "object") return isObject(value) && !Array.isArray(value);
    if (shape.kind === "builtin") return value instanceof (globalNamed(shape.name) ?? Function);
    return shape.kind === "primitive" && shape.name === typeof value;
  });
}
