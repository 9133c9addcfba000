import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Validator as Reference } from "@cfworker/json-schema";
import fc from "fast-check";
import { expect, test } from "vitest";
import { tempDir } from "../../test/support/temp.ts";
import { DescribedClass } from "./describe.ts";
import { signaturesOf } from "./print.ts";
import { readFiles } from "./reader/index.ts";
import { type DeclaredAgent, propertiesOf, shapeOf, type Unit } from "./shape.ts";
import { Validator } from "./validator.ts";

const prelude = `
class Agent { protected act<T>(): Promise<T> { return null! } protected predict<T>(): Promise<T> { return null! } }
/** @minimum 0 */ type Cents = number;
/** @pattern ^a */ type Code = string;
/** @minItems 1 */ type Some<T> = T[];
interface Review { /** @maximum 5 */ stars: number; /** @maxLength 1 */ text?: string }
interface Page<T> { items: T[]; next?: string }
interface Box<T> { it: T }
interface Crate<U> extends Box<U> { label?: string }
interface Pair<A, B = Cents> { a: A; b?: B }
type Result<T> = { ok: true; value: T } | { ok: false; error: string };
type Tree<T> = { value: T; children: Tree<T>[] };
type Same<T> = T;
type Flat<T> = { [K in keyof T]: T[K] } & {};
type Item<T> = T extends (infer U)[] ? U : never;
type Unboxed<T> = T extends Box<infer U> ? U : never;
type Brand<T> = T & { readonly __brand: "B" };
`;

/** A type, with a value that it must accept and one that it must refuse. */
type Case = [text: string, valid: unknown, invalid: unknown];

const leaves: Case[] = [
  ["Cents", 0, -1],
  ["Code", "a", "b"],
  ['Review["stars"]', 5, 6],
  ["Review", { stars: 5 }, { stars: 6 }],
  ['Pick<Review, "text">', { text: "a" }, { text: "ab" }],
  ["(Cents | -1)", -1, -2],
  // These share the checker's types with those above, and must not share their constraints.
  ["number", -1, "1"],
  ["string", "b", 1],
  ["`a${number}`", "a1", "a"],
];

/** Each builds a type around `T`, and a value around one of `T`'s. `$` is a name of its own. */
const wrappers: [string, (value: unknown) => unknown, string?][] = [
  ["T[]", (value) => [value]],
  ["ReadonlyArray<T>", (value) => [value]],
  ["Some<T>", (value) => [value]],
  ["[string, T]", (value) => ["", value]],
  ["[boolean, ...T[]]", (value) => [true, value]],
  ["(T | null)", (value) => value],
  ["NonNullable<T | undefined>", (value) => value],
  ["Same<T>", (value) => value],
  ["Awaited<Promise<T>>", (value) => value],
  ["Item<T[]>", (value) => value],
  ["Unboxed<Box<T>>", (value) => value],
  ['Box<T>["it"]', (value) => value],
  ['Page<T>["items"][number]', (value) => value],
  ["[T, boolean][0]", (value) => value],
  ["{ it: T }", (it) => ({ it })],
  ["Page<T>", (value) => ({ items: [value] })],
  ["Crate<T>", (it) => ({ it })],
  ["Pair<T>", (a) => ({ a, b: 0 })],
  ["Pair<number, T>", (b) => ({ a: -1, b })],
  ["Result<T>", (value) => ({ ok: true, value })],
  ["Tree<T>", (value) => ({ value, children: [] })],
  ["Partial<Box<T>>", (it) => ({ it })],
  ["Required<{ it?: T }>", (it) => ({ it })],
  ["Readonly<Crate<T>>", (it) => ({ it })],
  ['Pick<Page<T>, "items">', (value) => ({ items: [value] })],
  ['Omit<Pair<T, string>, "b">', (a) => ({ a })],
  ["Record<string, T>", (it) => ({ it })],
  ['Record<"it", T>', (it) => ({ it })],
  ["Flat<Box<T> & { n?: number }>", (it) => ({ it, n: -1 })],
  ["(Box<T> & Page<number>)", (it) => ({ it, items: [-1] })],
  ["Brand<Box<T>>", (it) => ({ it })],
  ["Extract<Result<T>, { ok: true }>", (value) => ({ ok: true, value })],
  ["$", (value) => value, "type $ = T;"],
  ["$", (it) => ({ it }), "interface $ extends Box<T> {}"],
  ["$", (it) => ({ it }), "type $ = Partial<{ it: T }>;"],
];

test("generated types accept their valid values and refuse their invalid ones, wherever they are written", async () => {
  const declarations: string[] = [];
  const recipes = fc.tuple(
    fc.constantFrom(...leaves),
    fc.array(fc.constantFrom(...wrappers), { minLength: 1, maxLength: 4 }),
  );
  const cases = fc.sample(recipes, { seed: 5, numRuns: 150 }).map(([leaf, layers]) =>
    layers.reduce(([text, valid, invalid], [form, wrap, declaration]): Case => {
      const name = `Named${declarations.length}`;
      const filled = (template: string): string => template.replace("$", name).replace(/\bT\b/, () => text);
      if (declaration) declarations.push(filled(declaration));
      return [filled(form), wrap(valid), wrap(invalid)];
    }, leaf),
  );
  const members = cases.map(
    ([text], at) =>
      `field${at}!: ${text}; take${at}(it: ${text}): void {} give${at}(): Promise<${text}> { return this.predict() }`,
  );
  const file = join(tempDir(), "generated.ts");
  writeFileSync(
    file,
    `${prelude}${declarations.join("\n")}\nexport class All extends Agent {\n${members.join("\n")}\n}`,
  );
  const [unit] = (await readFiles([file])).units as [Unit];
  const [agent] = unit.agents as [DeclaredAgent];
  const described = new DescribedClass({}, [{ unit, agent }]);
  const properties = new Map(propertiesOf(agent.self).map((property) => [property.name, property]));
  const wrong: string[] = [];
  for (const [at, call] of agent.calls.entries()) {
    const [text, valid, invalid] = cases[at] as Case;
    const [field, take] = [properties.get(`field${at}`), properties.get(`take${at}`)];
    const { result, shapes } = described.call({ unit, agent }, call);
    const validator = new Validator(shapes.context);
    const verdicts = async (value: unknown) => [
      field && validator.accepts(shapeOf(field), value),
      take && validator.argumentProblems(signaturesOf(take.type), [value]).length === 0,
      (await result().check(value)).ok,
      (await result().decode(value)).ok,
      new Reference(result().jsonSchema(), "2020-12").validate(value).valid,
    ];
    const [accepted, refused] = [await verdicts(valid), await verdicts(invalid)];
    if (!accepted.every(Boolean) || refused.some(Boolean)) wrong.push(`${text}: ${accepted} / ${refused}`);
  }
  expect(agent.calls).toHaveLength(cases.length);
  expect(wrong).toEqual([]);
}, 60_000);
