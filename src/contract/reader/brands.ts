/** A brand is a member that exists only to tell types apart. No value has it, so it is neither shown nor checked. */
import { type Checker, SymbolFlags, type Symbol as TsSymbol, type Type, TypeFlags } from "typescript/async";
import { declaredIn, platformFile } from "./syntax.ts";

/** Whether a member's name alone says that it is a brand. */
export function isBrand({ name, escapedName }: TsSymbol): boolean {
  const isSymbol = /^__@/.test(String(escapedName)) && !/^__@(asyncI|i)terator\b/.test(String(escapedName));
  return isSymbol || /^_+\w*(brand|flavou?r|opaque|nominal|phantom)_*$|^_\w+Brand$/i.test(name);
}

/** `isSealed` says that the branded value is of a kind that is given no members, such as a date. */
async function areBrands(checker: Checker, members: readonly TsSymbol[], isSealed: boolean): Promise<boolean> {
  const verdicts = members.map(async (member) => {
    if (isBrand(member)) return true;
    const { flags } = await checker.getTypeOfSymbol(member);
    const isRequired = !(member.flags & SymbolFlags.Optional);
    if (isRequired && flags & (TypeFlags.Never | TypeFlags.Void | TypeFlags.UniqueESSymbol)) return true;
    return flags & TypeFlags.Literal && (isSealed || /^__(?!typename$)/.test(member.name));
  });
  return (await Promise.all(verdicts)).every(Boolean);
}

async function isSealed(type: Type): Promise<boolean> {
  const symbol = await type.getSymbol();
  return (
    symbol !== undefined &&
    declaredIn(symbol, platformFile) &&
    /^(Date|URL|RegExp|Uint8Array|Buffer|(Readonly)?(Map|Set))$/.test(symbol.name)
  );
}

/** The part of an intersection that decides what a value is: a primitive, an array, or the one part that is no brand. */
export async function essenceOf(checker: Checker, type: Type): Promise<Type | undefined> {
  const parts = type.isIntersectionType() ? await type.getTypes() : [];
  const scalar = parts.find((part) => !part.isObjectType());
  if (scalar) return scalar;
  const arrays = await Promise.all(parts.map((part) => part.isTypeReference() && checker.isArrayLikeType(part)));
  if (arrays.includes(true)) return parts[arrays.indexOf(true)];
  const sealed = (await Promise.all(parts.map(isSealed))).includes(true);
  const real = await Promise.all(
    parts.map(async (part) => {
      const [members, ...rest] = await Promise.all([
        part.getProperties(),
        part.getIndexInfos(),
        part.getCallSignatures(),
        part.getConstructSignatures(),
      ]);
      return rest.some(({ length }) => length > 0) || !(await areBrands(checker, members, sealed)) ? part : [];
    }),
  );
  const [only, another] = real.flat();
  return another ? undefined : only;
}

/** The array that an interface extends, or the built-in class to which it adds only brands. */
export async function builtinBase(checker: Checker, type: Type, bases: readonly Type[]): Promise<Type | undefined> {
  for (const base of bases) {
    if (await checker.isArrayType(base)) return base;
    if (!(await isSealed(base))) continue;
    const own = (await type.getProperties()).filter((member) => !declaredIn(member, platformFile));
    if (await areBrands(checker, own, true)) return base;
  }
  return undefined;
}
