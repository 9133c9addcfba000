import type { AnyNode, MemberExpression, Node, Property } from "acorn";
import { children } from "../syntax.ts";

/** The parts of the TypeScript plug-in's nodes that are used here. */
export interface TypeScriptNode extends Node {
  expression?: AnyNode;
  id?: { name?: string };
  typeAnnotation?: TypeScriptNode;
  elementType?: TypeScriptNode;
  typeName?: { name?: string };
}

/** The name of a member or a property, where it is written out. */
export function keyOf(node: MemberExpression | Property): string | undefined {
  const key = node.type === "Property" ? node.key : node.property;
  if (key.type === "Identifier" && !node.computed) return key.name;
  return key.type === "Literal" && typeof key.value === "string" && !/^\d+$/.test(key.value) ? key.value : undefined;
}

export function unparenthesized(node: AnyNode): AnyNode {
  return node.type === "ParenthesizedExpression" ? unparenthesized(node.expression) : node;
}

/** The names that a statement or a pattern declares in its block. */
export function declaredBy(node: AnyNode | null | undefined): string[] {
  switch (node?.type) {
    case "Identifier":
      return [node.name];
    case "VariableDeclaration":
      return node.kind === "var" ? [] : node.declarations.flatMap(({ id }) => declaredBy(id));
    case "ImportDeclaration":
      return node.specifiers.map(({ local }) => local.name);
    case "ExportNamedDeclaration":
    case "ExportDefaultDeclaration":
      return declaredBy(node.declaration as AnyNode);
    case "ObjectPattern":
    case "ArrayPattern":
    case "RestElement":
      return children(node).flatMap(declaredBy);
    case "Property":
      return declaredBy(node.value);
    case "AssignmentPattern":
      return declaredBy(node.left);
    default: {
      const name = node && !/^TS(Interface|TypeAlias)/.test(node.type) && (node as TypeScriptNode).id?.name;
      return name ? [name] : [];
    }
  }
}
