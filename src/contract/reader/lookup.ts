import { type CallExpression, type Node, SyntaxKind, type TypeNode } from "typescript/ast";
import * as is from "typescript/ast/is";
import { type Checker, SymbolFlags, type Symbol as TsSymbol, type Type } from "typescript/async";
import type { Written } from "./hint.ts";
import { descendants, platformFile } from "./syntax.ts";

function once<K extends object, V>(known: WeakMap<K, V>, key: K, find: () => V): V {
  if (!known.has(key)) known.set(key, find());
  return known.get(key) as V;
}

/** What hints ask the compiler about nodes. Each question costs a request, so it is asked once. */
export class Lookup {
  readonly checker: Checker;
  readonly #symbols = new WeakMap<Node, Promise<TsSymbol | undefined>>();
  readonly #types = new WeakMap<Node, Promise<Type>>();

  constructor(checker: Checker) {
    this.checker = checker;
  }

  /** What a name refers to, through any imports. */
  symbol(name: Node): Promise<TsSymbol | undefined> {
    return once(this.#symbols, name, async () => {
      const symbol = await this.checker.getSymbolAtLocation(name);
      return symbol && symbol.flags & SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol;
    });
  }

  async declarations(symbol: TsSymbol): Promise<Node[]> {
    const nodes = await Promise.all(symbol.declarations.map((declaration) => declaration.resolve()));
    return nodes.filter((node) => node !== undefined);
  }

  /** The declaration of the variable in `{ name }`. */
  async shorthand(node: Node): Promise<Node | undefined> {
    return (await this.checker.getShorthandAssignmentValueSymbol(node))?.valueDeclaration?.resolve();
  }

  /** The declaration of what is called, if that is the project's own. */
  async callee(call: CallExpression): Promise<Node | undefined> {
    const { declaration } = await this.checker.getResolvedSignature(call);
    const isForeign = platformFile.test(declaration?.path ?? "") || declaration?.path.includes("/node_modules/");
    return isForeign ? undefined : declaration?.resolve();
  }

  /** The type of a node as it stands, with its type parameters not filled in. */
  type(node: Node): Promise<Type> {
    return once(this.#types, node, () =>
      is.isTypeNode(node) ? this.checker.getTypeFromTypeNode(node as TypeNode) : this.checker.getTypeAtLocation(node),
    );
  }

  /** The strings that a type such as `keyof Order` stands for. */
  async literals(node: Node): Promise<string[]> {
    const type = await this.type(node);
    const members = type.isUnionType() ? await type.getTypes() : [type];
    return members.flatMap((member) => (member.isLiteralType() ? String(member.value) : []));
  }

  /** Undefined if that depends on a type parameter. */
  async extends(option: Written, target: Node): Promise<boolean | undefined> {
    const isScalar = option.kind === "schema" && /^(string|number)$/.test(option.name ?? "");
    if (!isScalar && (!is.isTypeNode(option.node) || option.kind === "schema")) return undefined;
    const scalar = option.name === "string" ? "getStringType" : "getNumberType";
    const [from, to] = await Promise.all([
      isScalar ? this.checker[scalar]() : this.type(option.node),
      this.type(target),
    ]);
    if (await this.checker.isTypeAssignableTo(from, to)) return true;
    return (await this.#isOpen(target)) ? undefined : false;
  }

  async #isOpen(node: Node): Promise<boolean> {
    const inside = [node, ...descendants(node)];
    const symbols = await Promise.all(
      inside.filter(is.isTypeReferenceNode).map(({ typeName }) => this.symbol(typeName)),
    );
    return (
      inside.some(({ kind }) => kind === SyntaxKind.InferType) ||
      symbols.some((symbol) => symbol && symbol.flags & SymbolFlags.TypeParameter)
    );
  }
}
