import type * as js from "acorn";
import type { Shape, Signature } from "../../contract/shape.ts";
import { type Arguments, globalResult, methodResult, samples } from "./builtins.ts";
import { describe, describeParameters } from "./describe.ts";
import { isDeclared, kindOf, literalOf, nothing, objectOf, union, unknown, valuesOf } from "./inferred.ts";
import { heldBy } from "./members.ts";
import { callMismatch, parameterAt } from "./mismatch.ts";
import type { Rules, Use } from "./rules.ts";
import type { LexicalScope } from "./scope.ts";
import { keyOf } from "./syntax.ts";

/** Works out the shapes of a call's callee and arguments. */
export interface Visitor {
  readonly rules: Rules;
  visit(node: js.AnyNode, scope: LexicalScope): Shape;
  function(node: js.Function, scope: LexicalScope, parameters?: Shape[], use?: Use): Shape;
  owner(node: js.MemberExpression, scope: LexicalScope): Shape;
  member(node: js.MemberExpression, owner: Shape, scope: LexicalScope, use: Use): Shape;
}

type Call = js.CallExpression | js.NewExpression;

/** For the methods that put their arguments into a collection: where those arguments start. */
const firstInserted = new Map(Object.entries({ push: 0, unshift: 0, add: 0, fill: 0, set: 1, splice: 2 }));

const signaturesOf = (shape: Shape): Signature[] => objectOf(shape)?.calls ?? [];

/** Checks a call, and gives what it returns. */
export function checkCall(walk: Visitor, node: Call, scope: LexicalScope): Shape {
  const global = globalName(walk, node, scope);
  // `doc(Ticket)` names a type, which is no variable.
  if (global === "doc" && node.arguments[0]?.type === "Identifier") return unknown;
  const args = new CallArguments(walk, node, scope);
  const result = resultOf(walk, node, scope, args, global);
  const shapes = node.arguments.map((_, index) => args.at(index));
  const method = node.callee.type === "MemberExpression" ? (keyOf(node.callee) ?? "") : "";
  if (global === "Object.assign" || global === "Object.defineProperties") {
    for (const shape of shapes.slice(1)) walk.rules.inserted(node.arguments[0] ?? node, args.at(0), shape, scope);
  }
  if (/^(hasOwn|hasOwnProperty|defineProperty)$/.test(method) || global?.startsWith("Reflect.")) {
    for (const literal of shapes.map(literalOf)) if (typeof literal === "string") walk.rules.effects.added.add(literal);
  }
  return result;
}

/** The callee as `Name`, `Name.member` or `new Name`, when `Name` is no variable. */
function globalName(walk: Visitor, { callee, type }: Call, scope: LexicalScope): string | undefined {
  const root = callee.type === "MemberExpression" ? callee.object : callee;
  if (root.type !== "Identifier" || walk.rules.variable(root.name, scope)) return undefined;
  const member = callee.type === "MemberExpression" ? `.${keyOf(callee)}` : "";
  return `${type === "NewExpression" ? "new " : ""}${root.name}${member}`;
}

function resultOf(
  walk: Visitor,
  node: Call,
  scope: LexicalScope,
  args: CallArguments,
  global: string | undefined,
): Shape {
  const { callee } = node;
  const use = node.type === "CallExpression" && node.optional ? "probe" : "value";
  const owner = callee.type === "MemberExpression" ? walk.owner(callee, scope) : unknown;
  const target =
    callee.type === "MemberExpression" ? walk.member(callee, owner, scope, use) : walk.visit(callee, scope);
  if (global) return globalResult(global, args);
  if (node.type === "NewExpression") {
    const constructors = objectOf(target)?.constructs ?? [];
    return constructors.length > 0 ? declaredCall(walk, node, constructors, args) : unknown;
  }
  const [self, another] = valuesOf(owner);
  if (callee.type === "MemberExpression" && self && !another && samples[kindOf(self)]) {
    const method = keyOf(callee) ?? "";
    for (let index = firstInserted.get(method) ?? args.count; index < args.count; index++) {
      walk.rules.inserted(callee.object, self, args.at(index), scope);
    }
    return methodResult(self, method, args);
  }
  const parts = valuesOf(target);
  const isData = (part: Shape): boolean => isDeclared(part) && kindOf(part) in samples;
  if (parts.length > 0 && parts.every(isData) && callee.type === "MemberExpression") {
    return walk.rules.refuse(callee.property, `\`${walk.rules.text(callee)}\` is ${describe(target)}, not a method.`);
  }
  if (parts.length === 0 || !parts.every((part) => signaturesOf(part).length > 0)) return unknown;
  const signatures = parts.flatMap(signaturesOf);
  if (!parts.every(isDeclared)) return union(signatures.map(({ returns }) => returns));
  return declaredCall(walk, node, signatures, args);
}

function declaredCall(walk: Visitor, node: Call, signatures: Signature[], args: CallArguments): Shape {
  const spread = node.arguments.findIndex(({ type }) => type === "SpreadElement");
  const known = spread < 0 ? node.arguments : node.arguments.slice(0, spread);
  const shapes = known.map((_, index) => args.at(index, callbackParameters(signatures, index)));
  const problems = signatures.map((signature) => callMismatch(signature, shapes, spread >= 0));
  const fitting = signatures.filter((_, index) => !problems[index]);
  if (fitting.length > 0) return union(fitting.map(({ returns }) => returns));
  const name = walk.rules.text(node.callee);
  const forms = signatures.map((signature) => name + describeParameters(signature));
  return walk.rules.refuse(node, `This call does not fit \`${forms.join("` or `")}\`: ${problems[0]}`);
}

function callbackParameters([signature, overload]: Signature[], index: number): Shape[] {
  const [callback = unknown, other] = valuesOf((signature && !overload && parameterAt(signature, index)) || unknown);
  const [call, otherCall] = signaturesOf(callback);
  return call && !call.parameters.at(-1)?.rest && !other && !otherCall ? call.parameters.map(heldBy) : [];
}

/** Visits each argument once, when it is first asked for, so that a callback learns its parameters first. */
class CallArguments implements Arguments {
  readonly count: number;
  readonly #walk: Visitor;
  readonly #nodes: js.AnyNode[];
  readonly #scope: LexicalScope;
  readonly #shapes: Shape[] = [];

  constructor(walk: Visitor, node: Call, scope: LexicalScope) {
    this.#walk = walk;
    this.#nodes = node.arguments;
    this.#scope = scope;
    this.count = node.arguments.length;
  }

  at(index: number, parameters?: Shape[], use?: Use): Shape {
    const node = this.#nodes[index];
    if (!node) return nothing;
    this.#shapes[index] ??=
      node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression"
        ? this.#walk.function(node, this.#scope, parameters, use)
        : this.#walk.visit(node, this.#scope);
    return this.#shapes[index];
  }

  value(index: number): Shape {
    const node = this.#nodes[index];
    return node ? this.#walk.rules.value(node, this.at(index)) : nothing;
  }

  result(index: number, parameters: Shape[], test = false): Shape {
    const calls = signaturesOf(this.at(index, parameters, test ? "probe" : "value"));
    const result = union(calls.map(({ returns }) => returns));
    const node = this.#nodes[index];
    if (!test || !node || kindOf(result) !== "promise") return result;
    const text = "This callback returns a promise, which is not awaited here. Use `await` in a loop instead.";
    return this.#walk.rules.refuse(node, text);
  }
}
