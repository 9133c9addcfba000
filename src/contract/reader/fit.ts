/** Finds the members of a hint that a checked type can have come from. */
import { SyntaxKind } from "typescript/ast";
import { SymbolFlags, type Type, TypeFlags } from "typescript/async";
import { combined } from "../limits.ts";
import { type Hint, keyOf, type Written, withLimits, written } from "./hint.ts";
import { Hints } from "./hints.ts";
import type { Lookup } from "./lookup.ts";
import { partsOf } from "./syntax.ts";

const structured = TypeFlags.Object | TypeFlags.Intersection | TypeFlags.Union;

/** Whether a hint can only be of a primitive or a literal. */
const isScalar = ({ kind, node, name, members }: Written): boolean =>
  kind === "schema"
    ? !members
    : kind === "plain" &&
      (name !== undefined ||
        node.kind <= SyntaxKind.LastKeyword ||
        [SyntaxKind.LiteralType, SyntaxKind.TemplateLiteralType, SyntaxKind.TypeOperator].includes(node.kind));

/** Whether a hint has a name or constraints for the primitive that it may stand for. */
const tells = (option: Written): boolean =>
  option.kind === "alias" ||
  option.node.kind === SyntaxKind.MappedType ||
  Object.keys(option.limits).length > 0 ||
  (option.kind === "all" && option.args.some((part) => part.some(tells)));

/** Without repeats, which the branches of a conditional type give. */
function distinct(hint: Hint): Hint {
  const keys = hint.map((option) => `${option.kind === "alias" ? "" : option.node.getText()} ${keyOf([option])}`);
  return hint.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
}

export class Fit {
  readonly #lookup: Lookup;
  readonly #hints: Hints;
  readonly #type: Type;
  readonly #mayName: boolean;
  #list: Promise<boolean> | undefined;

  /** An alias of exactly `type` stays if it `mayName` the type. Any other is replaced by what it stands for. */
  constructor(lookup: Lookup, type: Type, mayName: boolean) {
    this.#lookup = lookup;
    this.#hints = new Hints(lookup);
    this.#type = type;
    this.#mayName = mayName;
  }

  /** `isExact` says that each option is the whole type, so that a value need only fit one of them. */
  async of(hint: Hint): Promise<{ options: Hint; isExact: boolean }> {
    if (!(this.#type.flags & structured)) return { options: await this.#scalar(hint), isExact: true };
    const options = await this.#tagged(await this.#structured(hint));
    if (options.length < 2 || !keyOf(options)) return { options, isExact: false };
    const exact = await Promise.all(options.map((option) => this.#isExact(option)));
    return { options, isExact: exact.every(Boolean) };
  }

  /** The alias that the hint gives to the whole of a union. */
  async aliasOfUnion(hint: Hint): Promise<Written | undefined> {
    for (const option of hint) if (await this.#stays(option)) return option;
    return undefined;
  }

  /** The narrower type that an option is of, such as the `-1` of a `number`. */
  async swallowed(option: Written): Promise<Type | undefined> {
    if (this.#type.flags & structured || option.kind === "schema") return undefined;
    return (await this.#isExact(option)) ? undefined : this.#lookup.type(option.node);
  }

  /** Of a union's objects, those that can have the type's literal members, and a schema's only if it has the same keys. */
  async #tagged(options: Hint): Promise<Hint> {
    if (options.length < 2 || !keyOf(options) || !this.#type.isObjectType() || (await this.#isList())) return options;
    const members = await this.#type.getProperties();
    const types = await this.#lookup.checker.getTypeOfSymbol(members);
    const fits = options.map(async (option) => {
      const keys = option.members;
      if (keys && (keys.size !== members.length || members.some(({ name }) => !keys.has(name)))) return false;
      const clashes = members.map(async ({ name }, index) => {
        const type = types[index];
        if (!type?.isLiteralType()) return false;
        const hints = new Hints(this.#lookup);
        const tags = await hints.leaves((await hints.member([option], name)).hint);
        const isOther = (tag: Written): boolean =>
          tag.kind === "plain" && tag.name !== undefined && tag.name !== String(type.value);
        return tags.length > 0 && tags.every(isOther);
      });
      return !(await Promise.all(clashes)).includes(true);
    });
    const verdicts = await Promise.all(fits);
    return verdicts.includes(true) ? options.filter((_, index) => verdicts[index]) : options;
  }

  async #isExact(option: Written): Promise<boolean> {
    if (option.kind === "schema" || option.node.kind === SyntaxKind.TypeParameter) return false;
    return (await this.#lookup.type(option.node)).id === this.#type.id;
  }

  async #stays(option: Written): Promise<boolean> {
    const { kind, symbol, args } = option;
    if (kind !== "alias" || !symbol || args.length > 0 || !this.#mayName) return false;
    const declarations = await this.#lookup.declarations(symbol);
    return !declarations.some((node) => partsOf(node).typeParameters?.length) && this.#isExact(option);
  }

  /** The checker takes `Cents | -1` for `number`, so the literals that a primitive has swallowed are kept too. */
  async #scalar(hint: Hint): Promise<Hint> {
    if (!hint.some(tells)) return [];
    const options = distinct(await this.#scalars(hint));
    return options.some(tells) ? options : [];
  }

  async #scalars(hint: Hint): Promise<Hint> {
    const { flags } = this.#type;
    const wide = flags & TypeFlags.String ? TypeFlags.StringLike : flags & TypeFlags.Number ? TypeFlags.NumberLike : 0;
    const found = hint.map(async (option): Promise<Hint> => {
      if (await this.#stays(option)) return [option];
      if (option.kind === "alias") return this.#scalars(await this.#hints.opened(option));
      if (option.kind === "all") return this.#joined(option, (part) => this.#scalars(part));
      if (option.kind === "schema") {
        const wanted = flags & TypeFlags.StringLike ? "string" : flags & TypeFlags.NumberLike ? "number" : "bigint";
        return option.name === wanted && (wide || flags & TypeFlags.BigInt) ? [option] : [];
      }
      const source = await this.#hints.mappedFrom(option);
      if (source) return this.#scalars(source);
      const isEnum = option.symbol && option.symbol.flags & (SymbolFlags.Enum | SymbolFlags.EnumMember);
      if (!isScalar(option) && !isEnum) return [];
      const type = await this.#lookup.type(option.node);
      const isSwallowed = wide && (type.flags & wide || (isEnum && (await this.#isWithin(type))));
      return type.id === this.#type.id || isSwallowed ? [option] : [];
    });
    return (await Promise.all(found)).flat();
  }

  #isWithin(type: Type): Promise<boolean> {
    return this.#lookup.checker.isTypeAssignableTo(type, this.#type);
  }

  async #structured(all: Hint): Promise<Hint> {
    const hint = all.filter((option) => !isScalar(option) || this.#type.isIntersectionType());
    const exact = hint.length > 1 ? await Promise.all(hint.map((option) => this.#isExact(option))) : [];
    const found = hint
      .filter((_, index) => exact[index] || !exact.includes(true))
      .map(async (option): Promise<Hint> => {
        if (await this.#stays(option)) return [option];
        if (option.kind === "alias") return this.#structured(await this.#hints.opened(option));
        const isList = option.kind === "array" || option.kind === "tuple";
        if (option.kind === "named" || this.#type.isIntersectionType()) return [option];
        if (!(await this.#isList())) return isList ? [] : [option];
        if (option.kind === "all") return this.#joined(option, (part) => this.#structured(part));
        const source = await this.#hints.mappedFrom(option);
        if (!source) return isList ? [option] : [];
        const mapped = (await this.#structured(source)).map(async ({ node, limits }) =>
          written("array", node, { limits, args: [await this.#hints.items([option])] }),
        );
        return Promise.all(mapped);
      });
    return distinct((await Promise.all(found)).flat());
  }

  #isList(): Promise<boolean> {
    const type = this.#type;
    this.#list ??= type.isTypeReference() ? this.#lookup.checker.isArrayLikeType(type) : Promise.resolve(false);
    return this.#list;
  }

  /** The first part of an intersection that fits, under the constraints of the others. */
  async #joined({ args, limits }: Written, fit: (part: Hint) => Promise<Hint>): Promise<Hint> {
    const [first = [], ...others] = (await Promise.all(args.map(fit))).filter(({ length }) => length > 0);
    const leaves = await Promise.all(others.map((part) => this.#hints.leaves(part)));
    const more = leaves.map(([only, another]) => (only && !another ? only.limits : {}));
    return withLimits(first, combined(limits, ...more));
  }
}
