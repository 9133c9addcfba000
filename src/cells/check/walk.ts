import type * as js from "acorn";
import { field, type Property, type Shape } from "../../contract/shape.ts";
import { children } from "../syntax.ts";
import { checkCall, type Visitor } from "./calls.ts";
import {
  arrayOf,
  awaited,
  boolean,
  contentOf,
  elementOf,
  isDeclared,
  itemsOf,
  kindOf,
  knownProperties,
  literalOf,
  nothing,
  number,
  own,
  ownObject,
  promiseOf,
  stored,
  string,
  tupleOf,
  union,
  unknown,
  valuesOf,
  written,
} from "./inferred.ts";
import type { Rules, Use } from "./rules.ts";
import { block, branch, type LexicalScope } from "./scope.ts";
import { declaredBy, keyOf, type TypeScriptNode } from "./syntax.ts";

type Maybe = js.AnyNode | null | undefined;
type Binding = "let" | "var" | "assign";

/** One pass over a cell. It works out what each expression may be, and applies the rules to each use. */
export class Walk implements Visitor {
  readonly rules: Rules;

  constructor(rules: Rules) {
    this.rules = rules;
  }

  statements(body: readonly js.AnyNode[], scope: LexicalScope): void {
    for (const name of body.flatMap(declaredBy)) scope.variables.set(name, unknown);
    for (const statement of body) this.visit(statement, scope);
  }

  visit(node: Maybe, scope: LexicalScope, use: Use = "value"): Shape {
    if (!node) return nothing;
    switch (node.type) {
      case "Identifier":
        return this.rules.name(node, scope, use);
      case "ParenthesizedExpression":
        return this.visit(node.expression, scope, use);
      case "ThisExpression":
        return scope.self;
      case "Literal":
        return literal(node);
      case "TemplateLiteral":
        for (const part of node.expressions) this.#value(part, scope);
        return string;
      case "TaggedTemplateExpression":
        for (const part of [node.tag, ...node.quasi.expressions]) this.visit(part, scope);
        return unknown;
      case "MemberExpression":
        return this.member(node, this.owner(node, scope), scope, use);
      case "ChainExpression":
        return union([this.visit(node.expression, scope, use), nothing]);
      case "CallExpression":
      case "NewExpression":
        return checkCall(this, node, scope);
      case "AwaitExpression":
        return awaited(this.visit(node.argument, scope));
      case "ArrayExpression":
        return this.#array(node, scope);
      case "ObjectExpression":
        return this.#object(node, scope);
      case "SpreadElement":
        this.#value(node.argument, scope, "probe");
        return unknown;
      case "ArrowFunctionExpression":
      case "FunctionExpression":
        return this.function(node, scope);
      case "UnaryExpression":
        return this.#unary(node, scope);
      case "BinaryExpression":
        return this.#binary(node, scope);
      case "LogicalExpression": {
        const left = this.#test(node.left, scope);
        const right = this.visit(node.right, branch(scope), node.operator === "&&" ? use : "probe");
        // An empty fallback, as in `list ?? []`, holds nothing that the list could not.
        const isList = valuesOf(left).every((part) => kindOf(part) === "array");
        return union([...(isList && itemsOf(right)?.length === 0 ? [] : [right]), left]);
      }
      case "ConditionalExpression":
      case "IfStatement":
        this.#test(node.test, scope);
        return union([this.visit(node.consequent, branch(scope)), this.visit(node.alternate, branch(scope))]);
      case "UpdateExpression":
        this.#change(node.argument, number, scope);
        return unknown;
      case "AssignmentExpression":
        return this.#assignment(node, scope);
      default:
        return this.#statement(node, scope);
    }
  }

  #statement(node: js.AnyNode, scope: LexicalScope): Shape {
    switch (node.type) {
      case "VariableDeclaration":
        for (const { id, init } of node.declarations) {
          this.#bind(id, this.visit(init, scope), scope, node.kind === "var" ? "var" : "let", init ?? id);
        }
        break;
      case "FunctionDeclaration":
        // Old-style code calls a function from outside the block that declares it.
        if (node.id && scope.variables !== scope.hoisted) this.rules.effects.assign(node.id.name, unknown);
        scope.variables.set(node.id?.name ?? "", this.function(node, scope));
        break;
      case "ClassDeclaration":
      case "ClassExpression":
        if (node.id) this.rules.effects.added.add(node.id.name);
        this.visit(node.superClass, scope);
        for (const member of node.body.body) {
          const inside = member.type === "StaticBlock" ? member : member.value;
          this.visit(inside, { ...block(scope), self: unknown, reach: "deferred" });
        }
        break;
      case "BlockStatement":
      case "StaticBlock":
        this.statements(node.body, block(scope));
        break;
      case "ReturnStatement":
        scope.returns.push(this.visit(node.argument, scope));
        break;
      case "ForOfStatement":
      case "ForInStatement":
        this.#each(node, block(scope));
        break;
      case "ForStatement":
      case "WhileStatement":
      case "DoWhileStatement": {
        const inner = block(scope);
        if (node.type === "ForStatement") this.visit(node.init, inner);
        this.#test(node.test, inner);
        this.visit(node.body, branch(inner));
        if (node.type === "ForStatement") this.visit(node.update, branch(inner));
        break;
      }
      case "SwitchStatement": {
        this.#value(node.discriminant, scope);
        const body = node.cases.flatMap(({ test, consequent }) => (test ? [test, ...consequent] : consequent));
        this.statements(body, block(branch(scope)));
        break;
      }
      case "TryStatement": {
        this.visit(node.block, branch(scope));
        const inner = block(branch(scope));
        if (node.handler?.param) this.#bind(node.handler.param, unknown, inner, "let", node);
        this.visit(node.handler?.body, inner);
        this.visit(node.finalizer, scope);
        break;
      }
      case "LabeledStatement":
        return this.visit(node.body, scope);
      case "ExportNamedDeclaration":
        return this.visit(node.declaration, scope);
      case "WithStatement":
      case "ImportDeclaration":
      case "ExportAllDeclaration":
      case "BreakStatement":
      case "ContinueStatement":
      case "MetaProperty":
        break;
      default:
        if (node.type.startsWith("TS")) return this.#typeScript(node as TypeScriptNode, scope);
        for (const child of children(node)) this.visit(child, scope);
    }
    return unknown;
  }

  #typeScript(node: TypeScriptNode, scope: LexicalScope): Shape {
    if (node.id?.name) this.rules.effects.added.add(node.id.name);
    if (!/Expression$|Assertion$/.test(node.type)) return unknown;
    const shape = this.visit(node.expression, scope);
    return node.type === "TSSatisfiesExpression" ? shape : this.rules.annotated(node, shape);
  }

  /** `parameters` are given for a callback that is called at once. Any other function may be called at any time. */
  function(node: js.Function, outer: LexicalScope, parameters?: Shape[], use?: Use): Shape {
    const variables = new Map<string, Shape>();
    const self = node.type === "ArrowFunctionExpression" ? outer.self : unknown;
    const reach = parameters ? outer.reach : "deferred";
    const scope: LexicalScope = { parent: outer, variables, hoisted: variables, self, reach, returns: [] };
    if (node.id && node.type === "FunctionExpression") variables.set(node.id.name, unknown);
    for (const [index, parameter] of node.params.entries()) {
      const shape = parameter.type === "RestElement" ? unknown : (parameters?.[index] ?? unknown);
      this.#bind(parameter, shape, scope, "let", parameter);
    }
    if (node.body.type === "BlockStatement") {
      this.statements(node.body.body, scope);
      if (node.body.body.at(-1)?.type !== "ReturnStatement") scope.returns.push(nothing);
    } else scope.returns.push(this.visit(node.body, scope, use));
    const result = node.generator ? unknown : union(scope.returns);
    const kept = parameters ? result : stored(result);
    const returns = node.async && !node.generator ? promiseOf(kept) : kept;
    return ownObject({ calls: [{ generics: [], parameters: [], returns }] });
  }

  owner(node: js.MemberExpression, scope: LexicalScope): Shape {
    return this.visit(node.object, scope, node.optional ? "probe" : "value");
  }

  member(node: js.MemberExpression, owner: Shape, scope: LexicalScope, use: Use): Shape {
    const name = keyOf(node);
    if (name !== undefined) return this.rules.member(node.property, node.object, owner, name, use);
    if (!node.computed) return unknown;
    const key = literalOf(this.#value(node.property, scope));
    const items = valuesOf(this.rules.value(node.object, owner)).map((part) => {
      if (kindOf(part) === "array") return elementOf(part, typeof key === "number" ? key : undefined);
      return (knownProperties(part)?.length === 0 && contentOf(part)) || unknown;
    });
    return union([union(items), nothing]);
  }

  #value(node: js.AnyNode, scope: LexicalScope, use: Use = "value"): Shape {
    return this.rules.value(node, this.visit(node, scope, use));
  }

  /** A promise that may be absent is a fair thing to test. */
  #test(node: Maybe, scope: LexicalScope): Shape {
    const shape = this.visit(node, scope, "probe");
    return node && kindOf(shape) === "promise" ? this.rules.value(node, shape) : shape;
  }

  #array(node: js.ArrayExpression, scope: LexicalScope): Shape {
    const items = node.elements.map((item) =>
      item?.type === "SpreadElement" ? elementOf(this.#value(item.argument, scope)) : this.visit(item, scope),
    );
    if (!node.elements.some((item) => item?.type === "SpreadElement")) return tupleOf(items);
    return arrayOf(union(items), isDeclared(union(items)));
  }

  #object(node: js.ObjectExpression, scope: LexicalScope): Shape {
    const members = new Map<string, Property>();
    let isOpen = false;
    for (const property of node.properties) {
      const name = property.type === "Property" ? keyOf(property) : undefined;
      if (property.type === "Property" && property.computed) this.visit(property.key, scope);
      const shape = this.visit(property.type === "Property" ? property.value : property, scope);
      if (name === undefined) {
        members.clear();
        isOpen = true;
      } else members.set(name, field(name, property.type === "Property" && property.kind === "init" ? shape : unknown));
    }
    return ownObject({ properties: [...members.values()], indexes: isOpen ? [{ key: string, value: unknown }] : [] });
  }

  #unary({ operator, argument }: js.UnaryExpression, scope: LexicalScope): Shape {
    if (operator === "!") this.#test(argument, scope);
    else if (operator === "typeof" || operator === "void") this.visit(argument, scope, "typeof");
    else if (operator !== "delete") return kindOf(this.#value(argument, scope)) === "number" ? number : unknown;
    else if (argument.type === "MemberExpression") this.rules.write(argument, this.owner(argument, scope), nothing);
    return operator === "!" ? boolean : unknown;
  }

  #binary(node: js.BinaryExpression, scope: LexicalScope): Shape {
    const { operator } = node;
    const compares = /^[!=]==?$/.test(operator);
    const absent = (side: js.Node): boolean => compares && /^(null|undefined)$/.test(this.rules.text(side));
    const left = this.visit(node.left, scope, absent(node.right) ? "probe" : "value");
    const right = this.visit(node.right, scope, absent(node.left) ? "probe" : "value");
    const key = literalOf(left);
    if (operator === "in" && typeof key === "string") this.rules.effects.probed.add(key);
    if (operator === "in" || operator === "instanceof") return boolean;
    // Promises are compared by identity with good reason.
    const plain = (shape: Shape): boolean => !compares || /string|number|boolean/.test(kindOf(shape));
    if (plain(right)) this.rules.value(node.left, left);
    if (plain(left)) this.rules.value(node.right, right);
    if (compares || /^[<>]=?$/.test(operator)) return boolean;
    if (operator === "+" && (kindOf(left) === "string" || kindOf(right) === "string")) return string;
    const numbers = [left, right].filter((shape) => kindOf(shape) === "number").length;
    return numbers > Number(operator === "+") ? number : unknown;
  }

  #assignment({ left, operator, right }: js.AssignmentExpression, scope: LexicalScope): Shape {
    if (!/^(\?\?|\|\||&&)?=$/.test(operator)) return this.#change(left, this.#value(right, scope), scope);
    const value = this.visit(right, scope);
    this.#bind(left, value, scope, "assign", right);
    return operator === "=" ? value : unknown;
  }

  /** `++`, `+=` and the like read their target first, so they cannot make a name or a member. */
  #change(target: js.AnyNode, by: Shape, scope: LexicalScope): Shape {
    const { length } = this.rules.problems;
    const before = this.#value(target, scope);
    const after: Shape = kindOf(before) === "number" && kindOf(by) === "number" ? number : unknown;
    if (this.rules.problems.length === length) this.#bind(target, after, scope, "assign", target);
    return after;
  }

  #each(node: js.ForOfStatement | js.ForInStatement, scope: LexicalScope): void {
    const item = elementOf(this.#value(node.right, scope));
    const shape = node.type === "ForInStatement" ? unknown : node.await ? awaited(item) : item;
    const { left } = node;
    const target = left.type === "VariableDeclaration" ? left.declarations[0]?.id : left;
    const how = left.type !== "VariableDeclaration" ? "assign" : left.kind === "var" ? "var" : "let";
    this.#bind(target, shape, scope, how, target ?? node);
    this.visit(node.body, scope);
  }

  /** Gives `value`, which came `from` that node, to a name, a member or a pattern. */
  #bind(node: Maybe, value: Shape, scope: LexicalScope, how: Binding, from: js.Node): void {
    if (!node) return;
    const shape = this.rules.annotated(node, value);
    switch (node.type) {
      case "Identifier":
        if (how === "var" && !scope.hoisted.has(node.name)) scope.hoisted.set(node.name, nothing);
        if (how === "let") scope.variables.set(node.name, kindOf(shape) === "nothing" ? nothing : stored(shape));
        else this.rules.assign(node.name, shape, scope);
        break;
      case "MemberExpression": {
        const owner = this.owner(node, scope);
        this.rules.write(node, owner, shape);
        if (node.computed) this.visit(node.property, scope);
        if (keyOf(node) === undefined) this.rules.inserted(node.object, owner, shape, scope);
        break;
      }
      case "AssignmentPattern":
        this.#bind(node.left, union([shape, this.visit(node.right, branch(scope))]), scope, how, from);
        break;
      case "RestElement":
        this.#bind(node.argument, unknown, scope, how, from);
        break;
      case "ArrayPattern": {
        const list = this.rules.value(from, shape);
        for (const [index, item] of node.elements.entries()) {
          this.#bind(item, elementOf(list, index), scope, how, item ?? from);
        }
        break;
      }
      case "ObjectPattern":
        for (const property of node.properties) {
          const name = property.type === "Property" ? keyOf(property as js.Property) : undefined;
          const target = property.type === "Property" ? property.value : property;
          const read = target.type === "AssignmentPattern" ? "probe" : "value";
          const member = name === undefined ? unknown : this.rules.member(property, from, shape, name, read);
          this.#bind(target, member, scope, how, property);
        }
        break;
      default:
        // Brackets, a cast or a non-null assertion around the target.
        this.#bind((node as TypeScriptNode).expression, unknown, scope, how, from);
    }
  }
}

function literal({ value, regex }: js.Literal): Shape {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") {
    return own({ kind: "literal", value });
  }
  return value === null && !regex ? written.null : unknown;
}
