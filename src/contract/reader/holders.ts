/** Tells from the source whether the object that an expression gives is one that a search from the agent finds. */
import { type Node, NodeFlags, SyntaxKind } from "typescript/ast";
import * as is from "typescript/ast/is";
import type { Lookup } from "./lookup.ts";
import { declaredIn, descendants, nameOf, partsOf, platformFile } from "./syntax.ts";

/**
 * The name of the field that holds an object, alone or in a collection. It is `*` for an object that a cell has in hand,
 * and undefined for one that no search finds, such as that of a `#field`, a module's variable or a `new`.
 */
export type Holder = string | undefined;

/** A function, with where its `this` and its arguments are held. */
export interface Running {
  node: Node;
  self: Holder;
  args: readonly Holder[] | "*";
}

/** The built-in methods that give, or pass to a callback, only what their object or their argument holds. */
const passing =
  /^(get|at|find|findLast|filter|slice|values|entries|from|pop|shift|sort|toSorted|reverse|toReversed|flat)$/;

const maxDepth = 12;

export async function holderOf(lookup: Lookup, node: Node | undefined, running: Running, depth = 0): Promise<Holder> {
  if (!node || depth > maxDepth) return undefined;
  const of = (inner: Node | undefined, within = running): Promise<Holder> => holderOf(lookup, inner, within, depth + 1);
  const ofAll = async (nodes: readonly (Node | undefined)[], within = running): Promise<Holder> => {
    const values = nodes.filter((one) => !/^(undefined|null|\[\])$/.test(one?.getText() ?? "undefined"));
    const holders = new Set(await Promise.all(values.map((one) => of(one, within))));
    return holders.has(undefined) ? undefined : holders.size === 1 ? [...holders][0] : "*";
  };
  const { expression } = partsOf(node);
  if (node.kind === SyntaxKind.ThisKeyword || node.kind === SyntaxKind.SuperKeyword) return running.self;
  if (is.isConditionalExpression(node)) return ofAll([node.whenTrue, node.whenFalse]);
  if (is.isBinaryExpression(node)) return ofAll([node.left, node.right]);
  if (is.isArrayLiteralExpression(node)) return ofAll(node.elements);
  if (is.isNewExpression(node)) return undefined;
  if (is.isCallExpression(node)) {
    const receiver = partsOf(expression).expression;
    const symbol = expression && (await lookup.symbol(expression));
    if (symbol && declaredIn(symbol, platformFile)) {
      const isStatic = /^(Object|Array)$/.test(receiver?.getText() ?? "");
      return passing.test(symbol.name) ? of(isStatic ? node.arguments[0] : receiver) : undefined;
    }
    const callee = await lookup.callee(node);
    if (!callee || !partsOf(callee).body) return undefined;
    const args = await Promise.all(node.arguments.map((arg) => of(arg)));
    return ofAll(returnedBy(callee), { node: callee, self: await of(receiver), args });
  }
  if (is.isPropertyAccessExpression(node)) {
    const [self, symbol] = await Promise.all([of(expression), lookup.symbol(node)]);
    const getter = (symbol ? await lookup.declarations(symbol) : []).find(is.isGetAccessorDeclaration);
    if (getter) return getter.body && ofAll(returnedBy(getter), { node: getter, self, args: [] });
    return self === undefined || is.isPrivateIdentifier(node.name) ? undefined : node.name.text;
  }
  if (!is.isIdentifier(node)) return of(expression);

  let declaration: Node | undefined = await (await lookup.symbol(node))?.valueDeclaration?.resolve();
  const isMember = declaration && is.isBindingElement(declaration) && is.isObjectBindingPattern(declaration.parent);
  const key = isMember ? memberTaken(declaration as Node) : undefined;
  while (declaration && is.isBindingElement(declaration)) declaration = declaration.parent.parent;
  const source = declaration && (await sourceOf(declaration));
  return source === undefined ? undefined : (key ?? source);

  function sourceOf(variable: Node): Promise<Holder> | Holder {
    const { parent } = variable;
    if (is.isParameterDeclaration(variable)) {
      const index = partsOf(parent).parameters?.indexOf(variable) ?? 0;
      if (parent === running.node) return running.args === "*" ? "*" : running.args[index];
      // A callback's items are those of the collection that it is given to.
      return is.isCallExpression(parent.parent) ? of(partsOf(parent.parent.expression).expression) : undefined;
    }
    const isLocal = descendants(running.node).includes(variable) && parent.flags & NodeFlags.Const;
    if (!isLocal) return undefined;
    return of(is.isForOfStatement(parent.parent) ? parent.parent.expression : partsOf(variable).initializer);
  }
}

function memberTaken(element: Node): string | undefined {
  return partsOf(is.isBindingElement(element) ? element.propertyName : undefined).text ?? nameOf(element);
}

function returnedBy(node: Node): (Node | undefined)[] {
  const { body } = partsOf(node);
  if (!body || !is.isBlock(body)) return [body];
  const statements = descendants(body, (inner) => !partsOf(inner).parameters).filter(is.isReturnStatement);
  return statements.map(({ expression }) => expression);
}
