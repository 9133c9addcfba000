import { ModifierFlags, type Node, SyntaxKind } from "typescript/ast";
import {
  type Checker,
  CheckFlags,
  SymbolFlags,
  type Signature as TsSignature,
  type Symbol as TsSymbol,
  type Type,
} from "typescript/async";
import { LacunaError } from "../../values/errors.ts";
import {
  type Definition,
  type Element,
  type ObjectShape,
  type Property,
  type Shape,
  type Signature,
  withoutUndefined,
} from "../shape.ts";
import { innerHint } from "./hints.ts";
import { type Doc, docOf, hasTag, noDoc, parameterDoc, parseDoc } from "./jsdoc.ts";
import { hasModifier, isAgentBase, isClass, nameOf, partsOf, platformFile } from "./syntax.ts";

/** What reading an object's members needs: the compiler, and a way to read each member's own type. */
interface TypeSource {
  readonly checker: Checker;
  shape(type: Type, hint?: Node): Promise<Shape>;
}

/** Stands for a method that the platform declares: the model knows it, and its overloads are slow to read. */
const platformMethod: Shape = { kind: "opaque", text: "Function", why: "large" };

export async function objectOf(
  reader: TypeSource,
  type: Type,
  owner: Definition,
  hint: Node | undefined,
): Promise<Shape> {
  const [symbols, infos, signatures, bases] = await Promise.all([
    type.getProperties(),
    type.getIndexInfos(),
    type.getCallSignatures(),
    type.isClassOrInterface() ? type.getBaseTypes() : undefined,
  ]);
  const [array] = (
    await Promise.all((bases ?? []).map(async (base) => ((await reader.checker.isArrayType(base)) ? base : [])))
  ).flat();
  if (array && !owner.class) return reader.shape(array);
  const named = symbols.filter(
    ({ escapedName, name }) => !/^__[@#]/.test(String(escapedName)) && !name.startsWith("#") && name !== "prototype",
  );
  for (const symbol of symbols) {
    if (symbol.name.startsWith("#") && symbol.flags & SymbolFlags.Method) {
      refuseConfirm(owner, symbol.name, await docsOf(symbol, []));
    }
  }
  const [members, indexes, calls] = await Promise.all([
    Promise.all(named.map((symbol) => memberOf(reader, symbol, owner, bases ?? []))),
    Promise.all(
      infos.map(async (info) => {
        const written = partsOf(await info.declaration?.resolve()).type ?? innerHint(hint, /^Record$/, 1);
        return { key: await reader.shape(info.keyType), value: await reader.shape(info.valueType, written) };
      }),
    ),
    Promise.all(signatures.map((signature) => signatureOf(reader, signature))),
  ]);
  if (calls.length === 0 && (await type.getConstructSignatures()).length > 0) {
    return { kind: "builtin", name: "Function", args: [], standard: true };
  }
  const properties = members.filter((member) => "type" in member);
  return { kind: "object", properties, indexes, calls, hidden: members.filter((member) => !("type" in member)) };
}

async function declarationsOf(symbol: TsSymbol): Promise<Node[]> {
  const nodes = await Promise.all(symbol.declarations.map((declaration) => declaration.resolve()));
  return nodes.filter((node) => node !== undefined);
}

/** A member's JSDoc. A parameter property's may be the constructor's `@param`, and a typedef's is its `@property`. */
function memberDoc(node: Node): Doc {
  const { text } = node.getSourceFile();
  if (text.startsWith("@prop", node.pos)) {
    // The parser ends the node at the next tag, which may be one of its constraints.
    const [tag = ""] = text.slice(node.pos + 1, text.indexOf("*/", node.pos)).split("@prop");
    const doc = parseDoc(tag.replace(/^prop(erty)?/, "@param"));
    return { ...doc, text: parameterDoc(doc, nameOf(node) ?? "") };
  }
  const own = docOf(node);
  if (own !== noDoc || node.kind !== SyntaxKind.Parameter) return own;
  return { ...noDoc, text: parameterDoc(docOf(node.parent), nameOf(node) ?? "") };
}

/** A member's docs, then those of the members it overrides: an override stays hidden, or confirmed, unasked. */
export async function docsOf(symbol: TsSymbol, bases: readonly Type[]): Promise<Doc[]> {
  const own = (await declarationsOf(symbol)).map(memberDoc);
  const inherited = await Promise.all(
    bases.map(async (base) => {
      const overridden = (await base.getProperties()).find(({ name }) => name === symbol.name);
      const target = base.isTypeReference() ? await base.getTarget() : base;
      return overridden ? docsOf(overridden, (await target.getBaseTypes()) ?? []) : [];
    }),
  );
  return [...own, ...inherited.flat()];
}

/** Only visible methods are guarded, so a hidden one would run unasked. */
function refuseConfirm(owner: Definition, name: string, docs: readonly Doc[]): void {
  if (!docs.some((doc) => hasTag(doc, "confirm"))) return;
  throw new LacunaError(
    "contract",
    `${owner.name}.${name} is tagged @confirm, but a hidden method cannot be guarded. Make it public, or move the tag to the public methods that call it.`,
  );
}

async function memberOf(
  reader: TypeSource,
  symbol: TsSymbol,
  owner: Definition,
  bases: readonly Type[],
): Promise<Property | ObjectShape["hidden"][number]> {
  const { name, flags } = symbol;
  const optional = (flags & SymbolFlags.Optional) !== 0;
  const [nodes, docs] = await Promise.all([declarationsOf(symbol), docsOf(symbol, bases)]);
  // A private setter leaves a public getter readable.
  const readers = nodes.filter((node) => node.kind !== SyntaxKind.SetAccessor || nodes.length === 1);
  const isPrivate = (node: Node): boolean => hasModifier(node, ModifierFlags.NonPublicAccessibilityModifier);
  const hiddenByTag =
    docs.some((doc) => hasTag(doc, "hidden")) || nodes.some((node) => hasTag(docOf(node), "private", "protected"));
  if (readers.some(isPrivate) || hiddenByTag) {
    refuseConfirm(owner, name, docs);
    return { name, optional };
  }
  const [node] = readers;
  const form = flags & SymbolFlags.Method ? "method" : flags & SymbolFlags.Accessor ? "accessor" : "field";
  const platform = owner.class !== undefined && symbol.declarations.some(({ path }) => platformFile.test(path));
  const inherited = platform && nameOf(node?.parent) !== owner.name;
  if (inherited) owner.base ??= nameOf(node?.parent);
  const [type, readonly] = await Promise.all([
    reader.checker.getTypeOfSymbol(symbol),
    isReadonly(reader, symbol, nodes),
  ]);
  const shape =
    inherited && form === "method"
      ? platformMethod
      : await reader.shape(type, form === "method" ? undefined : partsOf(node).type);
  return {
    name,
    form,
    optional,
    type: optional ? withoutUndefined(shape) : shape,
    readonly: readonly || nodes.some(isPrivate),
    confirm: docs.some((doc) => hasTag(doc, "confirm")),
    given: inherited || (isClass(node?.parent) && isAgentBase(node.parent)),
    doc: inherited ? "" : (docs.find((doc) => doc.text)?.text ?? ""),
    limits: Object.assign({}, ...docs.toReversed().map((doc) => doc.limits)),
  };
}

/** Asks the compiler only when the declaration does not settle it, since each question costs a request. */
function isReadonly({ checker }: TypeSource, symbol: TsSymbol, [node, ...others]: Node[]): boolean | Promise<boolean> {
  if (symbol.flags & SymbolFlags.Method) return false;
  const plain =
    node?.kind === SyntaxKind.PropertySignature && others.length === 0 && !(symbol.checkFlags & CheckFlags.Mapped);
  return plain ? hasModifier(node, ModifierFlags.Readonly) : checker.isReadonlySymbol(symbol);
}

async function signatureOf(reader: TypeSource, signature: TsSignature): Promise<Signature> {
  const [generics, symbols, returned, node] = await Promise.all([
    signature.getTypeParameters(),
    signature.getParameters(),
    signature.getReturnType(),
    signature.declaration?.resolve(),
  ]);
  const [bounded, parameters, returns] = await Promise.all([
    Promise.all(
      generics.map(async (generic) => {
        const [symbol, bound] = await Promise.all([generic.getSymbol(), generic.getConstraint()]);
        return { name: symbol?.name ?? "T", ...(bound && { bound: await reader.shape(bound) }) };
      }),
    ),
    Promise.all(
      symbols.map((symbol, index) =>
        parameterOf(reader, symbol, signature.hasRestParameter && index === symbols.length - 1),
      ),
    ),
    reader.shape(returned, partsOf(node).type),
  ]);
  // A default before a required parameter cannot be left out.
  const required = parameters.findLastIndex(({ optional, rest }) => !optional && !rest);
  return {
    generics: bounded,
    parameters: parameters.map((parameter, index) =>
      index < required
        ? { ...parameter, optional: false }
        : { ...parameter, type: parameter.optional ? withoutUndefined(parameter.type) : parameter.type },
    ),
    returns,
  };
}

async function parameterOf(reader: TypeSource, symbol: TsSymbol, rest: boolean): Promise<Element> {
  const [type, node] = await Promise.all([reader.checker.getTypeOfSymbol(symbol), symbol.valueDeclaration?.resolve()]);
  const { type: hint, initializer } = partsOf(node);
  const marked = node !== undefined && "questionToken" in node && node.questionToken !== undefined;
  const untyped = !hint && /\.[cm]?jsx?$/.test(node?.getSourceFile().fileName ?? "");
  const name = symbol.name.replace(/^__(\d+)$/, "arg$1");
  return {
    name,
    type: await reader.shape(type, hint),
    optional: !rest && (marked || untyped || initializer !== undefined),
    rest,
  };
}
