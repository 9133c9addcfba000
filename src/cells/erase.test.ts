import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";
import { transform } from "sucrase";
import { expect, test } from "vitest";
import { eraseTypes } from "./erase.ts";
import { type Parsed, parse, parseJavaScript } from "./parse.ts";

const erased = (code: string) => eraseTypes(parse(code)).source;

test.each<[string, unknown]>([
  ["const f = async <T,>(a?: T, b: number = 3, ...r: any[]): Promise<T> => a; f.length", 1],
  ["const f = (a?, b?: 1) => [a, b]; f(1)", [1, undefined]],
  ["const f = (a: number): {\n  a: number\n} => ({ a }); f(1)", { a: 1 }],
  ["function g() { return <\n  T,\n>(a: T) => a } g()(1)", 1],
  ["const f = () => <any>{ a: <number><any>1 }; f()", { a: 1 }],
  ["const f = () => 1; const a = f as any\n[2].length", 1],
  ["let x!: number, y; (x as any) = 1; [y as any] = [x!]; x!++; [x, y]", [2, 1]],
  ["const id = (a) => a, g = id<string>; [g(1), id<1>`a`[0], id?.<1>(2), new Map<1, 2>().size]", [1, "a", 2, 0]],
  ["function f(this: any, a: 1): 1; function f(this: any, a) { return a } f(1)", 1],
  ["const { a }: { a: 1 } = { a: 1 }, o = { m<T>([b]: T[]): T { return b } }; o.m([a])", 1],
  ["try { throw 1 } catch (e: any) { e }", 1],
  ["let a = 1\ntype T = 1\n;[a] = [2]\ndeclare const b: 1\nnamespace N { export type U = 1 }\na", 2],
  [
    `abstract class A<T> { abstract x: T; abstract f(): void; declare y: 1; [k: string]: any; g?(): 1; z?: 1; w!: 1 }
     class B extends A<1> implements I<1>, J { private static readonly s = 1\n private ["k"] = 2; override f() {} }
     [{ ...new B() }, B.s]`,
    [{ z: undefined, w: undefined, k: 2 }, 1],
  ],
  [
    `class A { constructor(public a: number, private readonly b = a + 1) {} }
     class B extends A { constructor(protected c?: 1) { const n: 1 = 1; super(n)\n this.d = this.c } }
     ({ ...new B(1) })`,
    { a: 1, b: 2, c: 1, d: 1 },
  ],
  [
    `const enum E { A = 1,\n B, C = (B as 2) << 1, "d-e" = "x", default = "default", F = E.C + 1 }; E`,
    { A: 1, B: 2, C: 4, "d-e": "x", default: "default", F: 5, 1: "A", 2: "B", 4: "C", 5: "F" },
  ],
  ["enum E {}; enum F { A, B }; [E, F.B]", [{}, 1]],
])("%s", (code, value) => {
  expect(runInThisContext(`(() => eval(${JSON.stringify(erased(code))}))()`)).toEqual(value);
  expect(erased(code).split("\n")).toHaveLength(code.split("\n").length);
});

test("imports of types go, and those that the cell does not use stay for the next", () => {
  const code = 'import type A from "a"; import { type B, c } from "b"; import d = require("d"); export type { A }';
  expect(erased(code).replace(/\s+/g, " ")).toBe('; import { c } from "b"; const d = require("d"); ;');
});

test("JavaScript is parsed once, for the check and for running", () => {
  const parsed = parse("const type = 1; type < 2");
  expect(eraseTypes(parse("const type = 1; type < 2"))).toBe(parsed);
});

test("this folder's own source comes out as Sucrase has it", () => {
  const isCode = (node: any) => !/^(Empty|Import)/.test(node?.type) && node?.declaration !== null;
  const outline = ({ program }: Parsed) =>
    JSON.stringify(program, (key, value) => {
      if (/^(start|end|range)$/.test(key)) return undefined;
      return Array.isArray(value) ? value.filter(isCode) : value;
    });
  for (const name of readdirSync(import.meta.dirname).filter((file) => file.endsWith(".ts"))) {
    const code = readFileSync(join(import.meta.dirname, name), "utf8");
    const expected = transform(code, { transforms: ["typescript"], disableESTransforms: true }).code;
    expect(outline(parseJavaScript(erased(code))), name).toBe(outline(parseJavaScript(expected)));
  }
});
