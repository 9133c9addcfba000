import type { AnyNode, Node } from "acorn";
import { parse } from "../../src/cells/parse.ts";
import { children } from "../../src/cells/syntax.ts";
import { reachable } from "../../src/contract/shape.ts";
import type { CallShapes } from "../../src/contract/types.ts";

export type Fault = "misspelt member" | "wrong argument" | "missing await";
type Edit = [fault: Fault, node: Node, text: string];

/**
 * Every way to seed one fault in a cell. Sites are chosen from the syntax and the declarations' words alone, so some
 * are beyond what any type check can see.
 */
export function mutants(code: string, shapes: CallShapes): { fault: Fault; code: string }[] {
  const members = declaredNames(shapes);
  const edits = (node: AnyNode, parent?: AnyNode): Edit[] => [
    ...misspellings(node, parent, members),
    ...wrongArguments(node, code),
    ...missingAwaits(node, parent, code),
    ...children(node).flatMap((child) => edits(child, node)),
  ];
  return edits(parse(code).program).map(([fault, { start, end }, text]) => ({
    fault,
    code: code.slice(0, start) + text + code.slice(end),
  }));
}

/** The names of all values, members and parameters. */
function declaredNames({ agent, values }: CallShapes): Set<string> {
  const objects = reachable([agent, ...values.map(({ type }) => type)]).flatMap(({ type }) =>
    type.kind === "object" ? type : [],
  );
  const named = objects.flatMap(({ properties, calls }) => [
    ...properties,
    ...calls.flatMap((call) => call.parameters),
  ]);
  return new Set([...values, ...named].flatMap(({ name }) => name ?? []));
}

function misspellings(node: AnyNode, parent: AnyNode | undefined, members: Set<string>): Edit[] {
  if (node.type !== "MemberExpression" || node.computed || node.property.type !== "Identifier") return [];
  const { name } = node.property;
  const written = parent?.type === "AssignmentExpression" && parent.left === node;
  if (written || !members.has(name)) return [];
  const slips = [`${name}${name.at(-1)}`, name.slice(0, -2) + name.slice(-1), `${name[1]}${name[0]}${name.slice(2)}`];
  return slips.filter((slip) => !members.has(slip)).map((slip) => ["misspelt member", node.property, slip]);
}

function wrongArguments(node: AnyNode, code: string): Edit[] {
  if (node.type !== "CallExpression" || node.arguments.some(({ type }) => type === "SpreadElement")) return [];
  const callee = code.slice(node.callee.start, node.callee.end);
  const [first] = node.arguments;
  if (!/^this\.(orders\.)?\w+$/.test(callee)) return [];
  if (!first) return [["wrong argument", node, `${callee}("extra")`]];
  const edits: Edit[] = [["wrong argument", node, `${callee}()`]];
  for (const argument of node.arguments) {
    edits.push(["wrong argument", argument, "true"], ["wrong argument", argument, "[1]"]);
    for (const property of argument.type === "ObjectExpression" ? argument.properties : []) {
      if (property.type !== "Property") continue;
      edits.push(["wrong argument", property.value, "false"]);
      edits.push(["wrong argument", property.key, `${code.slice(property.key.start, property.key.end)}s`]);
    }
  }
  return edits;
}

/** An `await` whose value is not used can be left out without fault. */
function missingAwaits(node: AnyNode, parent: AnyNode | undefined, code: string): Edit[] {
  if (node.type !== "AwaitExpression" || parent?.type === "ExpressionStatement") return [];
  const text = code.slice(node.argument.start, node.argument.end);
  return text.startsWith("import(") ? [] : [["missing await", node, text]];
}
