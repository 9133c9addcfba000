import type { AnyNode, Pattern } from "acorn";

export type FunctionNode = Extract<
  AnyNode,
  { type: "FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression" }
>;

export function isFunction(node: AnyNode): node is FunctionNode {
  return (
    node.type === "FunctionDeclaration" || node.type === "FunctionExpression" || node.type === "ArrowFunctionExpression"
  );
}

/** In source order. */
export function children(node: AnyNode): AnyNode[] {
  const found: AnyNode[] = [];
  if (node.type === "Identifier" || node.type === "Literal") return found;
  for (const value of Object.values(node)) {
    if (typeof value !== "object") continue;
    if (Array.isArray(value)) for (const item of value) item && found.push(item);
    else if (typeof value?.type === "string") found.push(value);
  }
  const isSorted = found.every((child, at) => at === 0 || (found[at - 1] as AnyNode).start <= child.start);
  return isSorted ? found : found.sort((a, b) => a.start - b.start);
}

/** The line breaks of text that is dropped, which keep later code on its line. */
export function lineBreaks(text: string): string {
  return text.replace(/[^\r\n\u2028\u2029]/g, "");
}

const holdsStatements = /Statement$|^(Variable|ExportNamed)Declaration$|^(SwitchCase|CatchClause)$/;

/** The statements below `node` that belong to the same function. */
function statementsIn(node: AnyNode, found: AnyNode[] = []): AnyNode[] {
  for (const child of children(node)) {
    if (child.type === "ExpressionStatement" || !holdsStatements.test(child.type)) continue;
    found.push(child);
    if (child.type !== "VariableDeclaration") statementsIn(child, found);
  }
  return found;
}

/** The names that a pattern declares. */
export function boundNames(pattern: Pattern | null | undefined): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "ObjectPattern":
      return pattern.properties.flatMap((part) => boundNames(part.type === "Property" ? part.value : part));
    case "ArrayPattern":
      return pattern.elements.flatMap(boundNames);
    case "RestElement":
      return boundNames(pattern.argument);
    case "AssignmentPattern":
      return boundNames(pattern.left);
    default:
      return [];
  }
}

/** The names that `var` declares anywhere in a function's body. */
export function varNames(body: AnyNode): string[] {
  return statementsIn(body).flatMap((node) =>
    node.type === "VariableDeclaration" && node.kind === "var"
      ? node.declarations.flatMap(({ id }) => boundNames(id))
      : [],
  );
}

function lexicalNames(node: AnyNode | null | undefined): string[] {
  if (node?.type === "FunctionDeclaration" || node?.type === "ClassDeclaration") return boundNames(node.id);
  if (node?.type !== "VariableDeclaration" || node.kind === "var") return [];
  return node.declarations.flatMap(({ id }) => boundNames(id));
}

/** The names that are local to `node`. The cell's top level has none: its names are the call's variables. */
export function localNames(node: AnyNode): string[] {
  switch (node.type) {
    case "ArrowFunctionExpression":
      return [...node.params.flatMap(boundNames), ...(node.expression ? [] : varNames(node.body))];
    case "FunctionExpression":
      return ["arguments", ...boundNames(node.id), ...node.params.flatMap(boundNames), ...varNames(node.body)];
    case "FunctionDeclaration":
      return ["arguments", ...node.params.flatMap(boundNames), ...varNames(node.body)];
    case "ClassDeclaration":
    case "ClassExpression":
      return boundNames(node.id);
    case "StaticBlock":
      return [...node.body.flatMap(lexicalNames), ...varNames(node)];
    case "BlockStatement":
      return node.body.flatMap(lexicalNames);
    case "SwitchStatement":
      return node.cases.flatMap(({ consequent }) => consequent.flatMap(lexicalNames));
    case "ForStatement":
      return lexicalNames(node.init);
    case "ForInStatement":
    case "ForOfStatement":
      return lexicalNames(node.left);
    case "CatchClause":
      return boundNames(node.param);
    default:
      return [];
  }
}

/** Whether an identifier names a variable, rather than a property, a label or a function. */
export function isReference(node: AnyNode, parent: AnyNode): boolean {
  if (parent.type === "MemberExpression") return parent.computed || parent.object === node;
  if ("key" in parent && parent.key === node) return "computed" in parent && parent.computed;
  if (isFunction(parent)) return parent.id !== node;
  return parent.type !== "MetaProperty" && !("label" in parent && parent.label === node);
}

/** The expression statements that can be the last thing a statement does. */
export function lastExpressions(node: AnyNode | null | undefined): AnyNode[] {
  switch (node?.type) {
    case "ExpressionStatement":
      return [node];
    case "Program":
    case "BlockStatement":
      return lastExpressions(node.body.findLast(({ type }) => !/^(EmptyStatement|FunctionDeclaration)$/.test(type)));
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(lastExpressions);
    case "TryStatement":
      return [node.block, node.handler?.body].flatMap(lastExpressions);
    default:
      return [];
  }
}

/** Whether a function's caller has no use for its result, so that skipping it misleads nobody. */
export function isListener(fn: FunctionNode, parent: AnyNode): boolean {
  const callee = parent.type === "CallExpression" ? parent.callee : undefined;
  const method =
    callee?.type === "MemberExpression" && callee.property.type === "Identifier" ? callee.property.name : "";
  if (/^(on|once|on[A-Z]\w*|add\w*Listener|subscribe)$/.test(method)) return true;
  if (/^(then|catch|finally)$/.test(method) || fn.expression || fn.generator) return false;
  if (parent.type === "MethodDefinition") return false;
  return !statementsIn(fn.body).some((node) => node.type === "ReturnStatement" && node.argument);
}
