import type { Node } from "typescript/ast";
import {
  type Checker,
  ElementFlags,
  type InterfaceType,
  ObjectFlags,
  SymbolFlags,
  type TemplateLiteralType,
  type Symbol as TsSymbol,
  type TupleTypeReference,
  type Type,
  TypeFlags,
  type TypeReference,
  type UnionType,
} from "typescript/async";
import { type Definition, type Primitive, primitive, refTo, type Shape } from "../shape.ts";
import { innerHint, inWrittenOrder, writtenAlias } from "./hints.ts";
import { hasTag } from "./jsdoc.ts";
import { objectOf } from "./members.ts";
import { className, declarationDoc, fingerprintOf, isClass, partsOf, platformFile } from "./syntax.ts";

const primitives: [TypeFlags, Primitive][] = [
  [TypeFlags.Any, "any"],
  [TypeFlags.Unknown, "unknown"],
  [TypeFlags.Never, "never"],
  [TypeFlags.Void, "void"],
  [TypeFlags.Undefined, "undefined"],
  [TypeFlags.Null, "null"],
  [TypeFlags.String, "string"],
  [TypeFlags.Number, "number"],
  [TypeFlags.Boolean, "boolean"],
  [TypeFlags.BigInt, "bigint"],
  [TypeFlags.ESSymbolLike, "symbol"],
  [TypeFlags.NonPrimitive, "object"],
];

/** How many members are read. A library's types lead on without end, and time is paid at the first call. */
const allowance = { results: 20_000, project: 20_000, library: 900 };
/** How many definitions deep they are followed, which ends types that grow as they are expanded. */
const maxDepth = 40;

interface Unread {
  definition: Definition;
  type: Type;
  hint: Node | undefined;
}

const isStandard = (symbol: TsSymbol): boolean => declaredIn(symbol, /\/lib\.(es|decorators)[\w.]*\.d\.ts$/);

function declaredIn(symbol: TsSymbol, file: RegExp): boolean {
  return symbol.declarations.some((declaration) => file.test(declaration.path));
}

/** Turns the checker's types into shapes. Definitions are filled a level at a time, so requests travel in batches. */
export class ShapeReader {
  readonly checker: Checker;
  /** Whether some type named a thing that the compiler could not find. */
  unresolved = false;
  readonly #definitions = new Map<string, Definition>();
  readonly #left = { ...allowance };
  #unread: Unread[] = [];

  constructor(checker: Checker) {
    this.checker = checker;
  }

  async shape(type: Type, hint?: Node): Promise<Shape> {
    if (type.isErrorType()) {
      this.unresolved = true;
      return { kind: "opaque", text: hint?.getText() ?? (await this.checker.typeToString(type)), why: "unresolved" };
    }
    const [own, symbol] = await Promise.all([type.getAliasSymbol(), type.getSymbol()]);
    const plain = own && (await type.getAliasTypeArguments()).length === 0;
    if (plain && !declaredIn(own, platformFile)) return this.#define(type, own);
    if (symbol && symbol.flags & SymbolFlags.Enum && type.isUnionType()) return this.#define(type, symbol);
    const nominal = type.isObjectType() && symbol && symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface);
    const written = nominal ? undefined : await writtenAlias(this.checker, type, hint);
    if (written) return this.#define(type, written);
    // An instance of a generic alias may contain itself.
    return own ? this.#inline(type, own, hint) : this.#structure(type, hint);
  }

  /** Reads what the results lead to, whole, short of the members of classes. */
  readResults(): Promise<void> {
    return this.#drain(true);
  }

  readRest(): Promise<void> {
    return this.#drain(false);
  }

  async #drain(results: boolean): Promise<void> {
    for (let depth = 0; depth < maxDepth; depth++) {
      const now = ({ definition }: Unread): boolean => !(results && definition.class);
      const level = this.#unread.filter(now).sort((a, b) => (a.definition.name < b.definition.name ? -1 : 1));
      if (level.length === 0) return;
      this.#unread = this.#unread.filter((unread) => !now(unread));
      const sizes = await Promise.all(
        level.map(async ({ type }) => (type.isObjectType() ? (await type.getProperties()).length : 0)),
      );
      const affordable = level.filter(({ definition }, index) => {
        const purse = results ? "results" : definition.library ? "library" : "project";
        if (this.#left[purse] <= 0) return false;
        this.#left[purse] -= 1 + (sizes[index] ?? 0);
        return true;
      });
      await Promise.all(affordable.map((unread) => this.#fill(unread)));
    }
    this.#unread = this.#unread.filter(({ definition }) => results && definition.class);
  }

  async #fill({ definition, type, hint }: Unread): Promise<void> {
    const symbol = await type.getSymbol();
    const named = symbol?.name === definition.name && symbol.flags & SymbolFlags.Interface;
    const isObject = definition.class || (named && !(await this.#builtin(type, hint))) || (await this.#isRecord(type));
    definition.type = isObject ? await objectOf(this, type, definition, hint) : await this.#structure(type, hint);
  }

  /** An object type that is nothing but its members. */
  async #isRecord(type: Type): Promise<boolean> {
    if (type.isIntersectionType()) return !(await this.#essence(type));
    if (!type.isObjectType() || type.isTupleType()) return false;
    if (!(type.objectFlags & (ObjectFlags.ClassOrInterface | ObjectFlags.Reference)))
      return !(await this.#isOpenMapped(type));
    return !(await this.#builtin(type, undefined)) && (await this.#isData(type));
  }

  /** A mapped type over a type parameter has no members yet, and is not empty either. */
  async #isOpenMapped(type: Type): Promise<boolean> {
    if (!type.isMappedType()) return false;
    const keys = await type.getConstraintType();
    return (keys.flags & (TypeFlags.InstantiableNonPrimitive | TypeFlags.Index)) !== 0;
  }

  /** An instance of a generic interface without methods, which is read with its arguments filled in. */
  async #isData(type: Type): Promise<boolean> {
    const symbol = await type.getSymbol();
    if (!symbol || symbol.flags & SymbolFlags.Class || !type.isTypeReference() || type.isClassOrInterface())
      return false;
    const target = await type.getTarget();
    if ((await target.getTypeParameters()).length === 0) return false;
    return (await target.getProperties()).every((property) => !(property.flags & SymbolFlags.Method));
  }

  #remember(
    key: string,
    unread: Omit<Unread, "definition">,
    parts: Partial<Definition> & { name: string },
  ): Definition {
    const known = this.#definitions.get(key);
    if (known) return known;
    const type: Shape = { kind: "opaque", text: parts.inline ? "object" : parts.name, why: "large" };
    const definition = { inline: false, library: false, generics: [], doc: "", limits: {}, type, ...parts };
    this.#definitions.set(key, definition);
    this.#unread.push({ ...unread, definition });
    return definition;
  }

  async #define(type: Type, symbol: TsSymbol): Promise<Shape> {
    const key = `${type.id}:${symbol.id}`;
    const known = this.#definitions.get(key);
    if (known) return refTo(known);
    const nodes = await Promise.all(symbol.declarations.map((declaration) => declaration.resolve()));
    const declared = nodes.find(isClass);
    const node = declared ?? nodes.find((candidate) => !partsOf(candidate).initializer);
    const written = declarationDoc(node);
    if (hasTag(written, "opaque")) return { kind: "opaque", text: symbol.name, why: "large" };
    const { text: doc, limits } = written;
    const generic = type.isClassOrInterface() && !(symbol.flags & SymbolFlags.TypeAlias);
    const parameters = generic ? await type.getLocalTypeParameters() : [];
    const generics = await Promise.all(parameters.map(async (parameter) => (await parameter.getSymbol())?.name ?? "T"));
    const name = (declared && className(declared)) || (/^(__|default$)/.test(symbol.name) ? "Anonymous" : symbol.name);
    const library = declaredIn(symbol, /\/node_modules\/.*\.d\.[cm]?ts$/);
    const parts = { name, doc, limits, generics, library, ...(declared && { class: fingerprintOf(declared) }) };
    return refTo(this.#remember(key, { type, hint: partsOf(node).type }, parts));
  }

  #inline(type: Type, symbol: TsSymbol | undefined, hint: Node | undefined): Shape {
    const name = symbol && /^[A-Z]\w*$/.test(symbol.name) && !isStandard(symbol) ? symbol.name : "Shape";
    const library = symbol !== undefined && !isStandard(symbol) && declaredIn(symbol, /\/node_modules\//);
    // Record<string, Score> and Record<string, number> are one type to the checker.
    const key = `${type.id}:${innerHint(hint, /^Record$/, 1)?.getText() ?? ""}`;
    return refTo(this.#remember(key, { type, hint }, { name, inline: true, library }));
  }

  async #structure(type: Type, hint: Node | undefined): Promise<Shape> {
    const name = primitives.find(([flags]) => type.flags & flags)?.[1];
    if (name) return primitive(name);
    if (type.isLiteralType()) {
      const { value } = type;
      if (typeof value === "bigint") return { kind: "literal", value: String(value), bigint: true };
      const label = type.flags & TypeFlags.EnumLiteral ? (await type.getSymbol())?.name : undefined;
      return { kind: "literal", value, ...(label && typeof value === "number" && { label }) };
    }
    if (type.flags & TypeFlags.Enum) return primitive("number");
    if (type.isUnionType()) return this.#union(type, hint);
    if (type.isTemplateLiteralType()) return this.#template(type);
    if (type.isTupleType()) return this.#tuple(type, hint);
    if (type.isTypeParameter()) {
      const bound = type.isThisType ? await type.getConstraint() : undefined;
      return bound ? this.shape(bound) : { kind: "parameter", name: (await type.getSymbol())?.name ?? "T" };
    }
    if (type.isStringMappingType() && (await type.getTarget()).flags & TypeFlags.String) {
      const text = await this.checker.typeToString(type);
      const letters = /^(Upper|Cap)/.test(text) ? "\\p{Ll}" : "\\p{Lu}";
      return { kind: "template", text, pattern: text.includes("case") ? `^[^${letters}]*$` : `^(?!${letters})` };
    }
    const essence = type.isIntersectionType() ? await this.#essence(type) : undefined;
    if (essence) return this.shape(essence);
    if (await this.#isRecord(type)) return this.#inline(type, await type.getSymbol(), hint);
    if (type.isClassOrInterface() || type.isTypeReference()) return this.#nominal(type, hint);
    return { kind: "opaque", text: await this.checker.typeToString(type), why: "generic" };
  }

  /** The part of an intersection that decides what a value is: `string` of a branded string, or a class. */
  async #essence(type: Type): Promise<Type | undefined> {
    const parts = type.isIntersectionType() ? await type.getTypes() : [];
    const scalar = parts.find((part) => !part.isObjectType());
    if (scalar) return scalar;
    const arrays = await Promise.all(parts.map((part) => part.isTypeReference() && this.checker.isArrayLikeType(part)));
    return parts.find((_, index) => arrays[index]);
  }

  async #builtin(type: Type, hint: Node | undefined): Promise<(() => Promise<Shape>) | undefined> {
    const symbol = await type.getSymbol();
    if (!symbol || !declaredIn(symbol, platformFile)) return undefined;
    const { name } = symbol;
    const standard = isStandard(symbol);
    if (!standard && !(name in globalThis)) return undefined;
    return async () => {
      const args = await this.#arguments(type, hint, new RegExp(`^(Readonly)?${name.replace("Readonly", "")}$`));
      if (/^(Readonly)?Array$/.test(name))
        return { kind: "array", of: args[0] ?? primitive("any"), readonly: name !== "Array" };
      const qualified = standard ? await this.checker.getFullyQualifiedName(symbol) : name;
      const buffers = /^(Buffer|DataView|\w+\d+(Clamped)?Array)$/.test(name);
      return {
        kind: "builtin",
        name: qualified.startsWith("Intl.") ? qualified : name,
        args: buffers ? [] : args,
        standard,
      };
    };
  }

  async #arguments(type: Type, hint: Node | undefined, container: RegExp): Promise<Shape[]> {
    if (!type.isTypeReference()) return [];
    const target = await type.getTarget();
    const [all, outer, local] = await Promise.all([
      this.checker.getTypeArguments(type),
      target.getOuterTypeParameters(),
      target.getLocalTypeParameters(),
    ]);
    const args = all.slice(outer.length, outer.length + local.length);
    return Promise.all(args.map((arg, index) => this.shape(arg, innerHint(hint, container, index))));
  }

  async #nominal(type: InterfaceType | TypeReference, hint: Node | undefined): Promise<Shape> {
    const builtin = await this.#builtin(type, hint);
    if (builtin) return builtin();
    const target = type.isTypeReference() ? await type.getTarget() : type;
    const symbol = await target.getSymbol();
    if (!symbol) return primitive("object");
    const [defined, args] = await Promise.all([this.#define(target, symbol), this.#arguments(type, undefined, /^$/)]);
    return defined.kind === "ref" ? { ...defined, args } : defined;
  }

  async #union(type: UnionType, hint: Node | undefined): Promise<Shape> {
    // The origin keeps `Kind | undefined` from dissolving into the members of Kind.
    const origin = await type.getOrigin();
    const members = await (origin?.isUnionType() ? origin : type).getTypes();
    const shapes = await Promise.all(members.map((member) => this.shape(member, hint)));
    const isFlag = (shape: Shape): boolean => shape.kind === "literal" && typeof shape.value === "boolean";
    const of =
      shapes.filter(isFlag).length === 2 ? [primitive("boolean"), ...shapes.filter((shape) => !isFlag(shape))] : shapes;
    return { kind: "union", of: inWrittenOrder(of, hint) };
  }

  async #tuple(type: TupleTypeReference, hint: Node | undefined): Promise<Shape> {
    const [target, args] = await Promise.all([type.getTarget(), this.checker.getTypeArguments(type)]);
    const of = await Promise.all(
      args.slice(0, target.elementFlags.length).map(async (arg, index) => {
        const flags = target.elementFlags[index] ?? ElementFlags.Required;
        const name = partsOf(partsOf(await target.labeledElementDeclarations?.[index]?.resolve()).name).text;
        return {
          type: await this.shape(arg, innerHint(hint, /^Tuple$/, index)),
          optional: (flags & ElementFlags.Optional) !== 0,
          rest: (flags & ElementFlags.Variable) !== 0,
          ...(name && { name }),
        };
      }),
    );
    return { kind: "tuple", of, readonly: target.readonly };
  }

  async #template(type: TemplateLiteralType): Promise<Shape> {
    const [text, holes] = await Promise.all([this.checker.typeToString(type), type.getTypes()]);
    const patterns = holes.map(({ flags }) => {
      if (flags & TypeFlags.Number) return "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?";
      if (flags & TypeFlags.BigInt) return "-?\\d+";
      return flags & (TypeFlags.String | TypeFlags.Any | TypeFlags.Intersection) ? "[\\s\\S]*" : undefined;
    });
    if (patterns.includes(undefined)) return { kind: "opaque", text, why: "generic" };
    const parts = type.texts.map(
      (part, index) => part.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + (patterns[index] ?? ""),
    );
    return { kind: "template", text, pattern: `^${parts.join("")}$` };
  }
}
