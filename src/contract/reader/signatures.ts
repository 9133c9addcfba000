import { type Node, SyntaxKind } from "typescript/ast";
import * as is from "typescript/ast/is";
import type { Signature as TsSignature, Symbol as TsSymbol, Type } from "typescript/async";
import { combined } from "../limits.ts";
import {
  type Definition,
  type Element,
  type Limits,
  limited,
  type Shape,
  type Signature,
  withoutUndefined,
} from "../shape.ts";
import { applies } from "../unenforceable.ts";
import type { Hint, Scope } from "./hint.ts";
import { Hints } from "./hints.ts";
import { type Doc, docOf, noDoc } from "./jsdoc.ts";
import type { Lookup } from "./lookup.ts";
import { asUsed } from "./loose.ts";
import { declarationDoc, descendants, isCall, nameOf, partsOf } from "./syntax.ts";

/** What reading an object's members needs: the compiler, and a way to read each member's own type. */
export interface TypeSource {
  readonly lookup: Lookup;
  shape(type: Type, hint?: Hint): Promise<Shape>;
  /** Notes the declarations of a type's visible members. */
  show(definition: Definition, members: readonly Node[]): void;
  /** Runs `step` once every type has been read. */
  afterwards(step: () => void): void;
}

/** `hint` is that of the function, or of the object type that has the signature. */
export async function signatureOf(reader: TypeSource, signature: TsSignature, hint: Hint): Promise<Signature> {
  const [generics, symbols, returned, node] = await Promise.all([
    signature.getTypeParameters(),
    signature.getParameters(),
    signature.getReturnType(),
    signature.declaration?.resolve(),
  ]);
  const hints = new Hints(reader.lookup);
  const { typeParameters = [], type: written } = partsOf(node);
  const scope = new Map(await hints.scopeAt(hint, node));
  for (const { name } of typeParameters) scope.delete(name.text);
  const [bounded, parameters, returns] = await Promise.all([
    Promise.all(
      generics.map(async (generic, index) => {
        const [symbol, bound] = await Promise.all([generic.getSymbol(), generic.getConstraint()]);
        const constraint = await hints.ofType(typeParameters[index]?.constraint, scope);
        return { name: symbol?.name ?? "T", ...(bound && { bound: await reader.shape(bound, constraint) }) };
      }),
    ),
    Promise.all(
      symbols.map((symbol, index) =>
        parameterOf(reader, symbol, signature.hasRestParameter && index === symbols.length - 1, scope),
      ),
    ),
    hints.ofType(written, scope).then((result) => reader.shape(returned, result)),
  ]);
  // A default before a required parameter cannot be left out.
  const required = parameters.findLastIndex(({ optional, rest }) => !optional && !rest);
  const read: Signature = {
    generics: bounded,
    parameters: parameters.map((parameter, index) =>
      index < required
        ? { ...parameter, optional: false }
        : { ...parameter, type: parameter.optional ? withoutUndefined(parameter.type) : parameter.type },
    ),
    returns,
  };
  if (node) {
    reader.afterwards(() => {
      read.parameters = constrained(read, node, true).parameters;
      for (const other of implementationOf(node)) read.parameters = constrained(read, other, false).parameters;
      const [implementation = node] = implementationOf(node);
      if (parses(implementation)) read.parses = true;
      if (delegates(implementation)) read.delegates = worksToo(implementation) ? "partly" : "only";
    });
  }
  return read;
}

async function parameterOf(reader: TypeSource, symbol: TsSymbol, rest: boolean, scope: Scope): Promise<Element> {
  const [type, node] = await Promise.all([
    reader.lookup.checker.getTypeOfSymbol(symbol),
    symbol.valueDeclaration?.resolve(),
  ]);
  const { type: written, initializer } = partsOf(node);
  const marked = node !== undefined && "questionToken" in node && node.questionToken !== undefined;
  const untyped = !written && /\.[cm]?jsx?$/.test(node?.getSourceFile().fileName ?? "");
  const name = symbol.name.replace(/^__(\d+)$/, "arg$1");
  return {
    name,
    type: asUsed(await reader.shape(type, await new Hints(reader.lookup).ofDeclaration(node, scope)), node),
    optional: !rest && (marked || untyped || initializer !== undefined),
    rest,
  };
}

/** The declaration with the body, for one of its overloads. */
function implementationOf(node: Node): Node[] {
  if (partsOf(node).body) return [];
  const isTwin = (member: Node): boolean =>
    member.kind === node.kind && nameOf(member) === nameOf(node) && partsOf(member).body !== undefined;
  return (partsOf(node.parent).members ?? []).filter(isTwin);
}

/** Whether a function runs a schema itself, or has no body to tell by. */
function parses(node: Node): boolean {
  const { body } = partsOf(node);
  const isParse = (call: Node): boolean =>
    is.isCallExpression(call) &&
    /(?<!\b(JSON|Date|URL))\.(safeP|p)arse(Async)?$|^(safeP|p)arse(Async)?$/.test(call.expression.getText());
  return !body || [body, ...descendants(body)].some(isParse);
}

function delegates(node: Node): boolean {
  const isOnThis = (call: Node): boolean =>
    isCall(call) && partsOf(call.expression).expression?.kind === SyntaxKind.ThisKeyword;
  return descendants(node).some(isOnThis);
}

function worksToo(node: Node): boolean {
  const isWork = (part: Node): boolean =>
    is.isNewExpression(part) ||
    (is.isCallExpression(part) && !isCall(part)) ||
    (is.isPropertyAccessExpression(part) && !isCall(part.parent));
  return descendants(node).some(isWork);
}

/** The JSDoc of a function, which for an unnamed one stands before what holds it. */
function functionDoc(node: Node): Doc {
  const own = docOf(node);
  if (own !== noDoc || partsOf(node.parent).members) return own;
  if (is.isVariableDeclaration(node.parent)) return docOf(node.parent.parent.parent);
  return partsOf(node.parent).name ? declarationDoc(node.parent) : noDoc;
}

/**
 * A signature under the constraints that `node` puts on its parameters. Those of its own declaration are kept even where
 * they do not apply, to be reported. A tag on the function is for its result or, if it cannot be, for a parameter.
 */
export function constrained(signature: Signature, node: Node, isOwn: boolean): Signature {
  const doc = functionDoc(node);
  const written = (partsOf(node).parameters ?? []).filter((parameter) => nameOf(parameter) !== "this");
  const { parameters, returns } = signature;
  const limits = parameters.map((_, index): Limits => {
    const parameter = written[index] ?? (written.at(-1)?.dotDotDotToken && written.at(-1));
    const name = nameOf(parameter) ?? doc.tags.filter((tag) => tag.name === "param")[index]?.text.split(/\s/)[0];
    return combined(docOf(parameter).limits, doc.parameters.get(name ?? "") ?? {});
  });
  const result = returns.kind === "builtin" && returns.name === "Promise" ? (returns.args[0] ?? returns) : returns;
  const tags = Object.keys(doc.limits).length > 0 && !delegates(node) ? Object.entries(doc.limits) : [];
  for (const [tag, text] of tags) {
    const fitting = parameters.flatMap(({ type }, index) => (applies(tag, type) ? index : []));
    const named = fitting.filter((index) => nameOf(written[index]) === doc.lastParameter.get(tag));
    if (named.length === 0 && applies(tag, result)) continue;
    for (const index of named.length > 0 ? named : fitting)
      limits[index] = combined(limits[index] ?? {}, { [tag]: text });
  }
  if (limits.every((own) => Object.keys(own).length === 0)) return signature;
  return {
    ...signature,
    parameters: parameters.map((parameter, index) => {
      const kept = Object.entries(limits[index] ?? {}).filter(([tag]) => isOwn || applies(tag, parameter.type));
      return { ...parameter, type: limited(parameter.type, Object.fromEntries(kept)) };
    }),
  };
}

/** The function that a member's declaration writes out, if it does. */
export function functionIn(member: Node): Node | undefined {
  const { type, initializer } = partsOf(member);
  if (member.kind === SyntaxKind.GetAccessor || member.kind === SyntaxKind.SetAccessor) return undefined;
  return [member, type, initializer].find((node) => partsOf(node).parameters);
}
