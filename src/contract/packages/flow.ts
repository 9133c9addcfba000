// How types follow a value: through a member, a call, an `await`, a loop or a callback.
import type { Signature, Symbol as TsSymbol, Type } from "typescript/sync";
import type { Declarations } from "./library.ts";
import { isMemberName, isPublic } from "./visibility.ts";

/** All that a value may be. Overloads and unions are not told apart, since the arguments are not known. */
export interface Possible {
  types: Type[];
  /** It may be something else too: `any`, or what a type parameter decides. */
  open: boolean;
  /** The member that holds it. */
  symbol?: TsSymbol | undefined;
}

export type Outcome = "call" | "await" | "item" | "argument";

/** Past this many, a union says too little to be worth a request for each. */
const mostTypes = 24;

/** Splits unions, drops primitives, and takes a type parameter for its bound. */
export function possible({ checker, compiler }: Declarations, given: readonly Type[], open = false): Possible {
  const { TypeFlags } = compiler.ts;
  const found = new Map<number, Type>();
  const add = (type: Type, depth: number): void => {
    if (found.size >= mostTypes || depth > 5 || type.flags & (TypeFlags.AnyOrUnknown | TypeFlags.NonPrimitive))
      open = true;
    else if (type.isUnionType()) for (const part of type.getTypes()) add(part, depth + 1);
    else if (type.isObjectType() || type.isIntersectionType()) {
      found.set(type.id, type);
      open ||= isGeneric(type);
    } else if (type.flags & TypeFlags.InstantiableNonPrimitive) {
      open ||= !(type.isTypeParameter() && type.isThisType);
      const usual = type.isTypeParameter() ? type.getDefault() : undefined;
      if (usual) add(usual, depth + 1);
      const bound = checker.getBaseConstraintOfType(type);
      if (bound && bound !== type) add(bound, depth + 1);
    }
  };
  const isGeneric = (type: Type): boolean => {
    if (type.isIntersectionType()) return type.getTypes().some(isGeneric);
    if (type.isMappedType()) return isGeneric(type.getConstraintType());
    return (type.flags & (TypeFlags.InstantiableNonPrimitive | TypeFlags.Index)) !== 0;
  };
  for (const type of given) add(type, 0);
  return { types: [...found.values()], open };
}

export function isVisible({ compiler }: Declarations, symbol: TsSymbol): boolean {
  return isPublic(symbol.declarations[0]?.resolve(), compiler.ts.ModifierFlags.NonPublicAccessibilityModifier);
}

/** Undefined if none of the types declares the member. */
export function memberOf(
  declarations: Declarations,
  { types, open }: Possible,
  name: string,
): Possible | "hidden" | undefined {
  const { checker } = declarations;
  const symbols = types.flatMap((type) => type.getProperties().find((symbol) => symbol.name === name) ?? []);
  if (symbols.some((symbol) => !isVisible(declarations, symbol))) return "hidden";
  if (symbols.length === 0) return undefined;
  return { ...possible(declarations, checker.getTypeOfSymbol(symbols), open), symbol: symbols[0] };
}

/** The public member at the end of a path of members. */
export function memberAt(declarations: Declarations, from: Possible, [name, ...rest]: string[]): Possible | undefined {
  if (name === undefined) return from;
  const member = isMemberName(name) ? memberOf(declarations, from, name) : undefined;
  return typeof member === "object" ? memberAt(declarations, member, rest) : undefined;
}

/** What an index signature gives. Undefined if none of the types has one. */
export function indexOf(
  declarations: Declarations,
  { types, open }: Possible,
  key: "string" | "number",
): Possible | undefined {
  const held = types.flatMap(
    (type) => (key === "number" ? type.getNumberIndexType() : undefined) ?? type.getStringIndexType() ?? [],
  );
  return held.length > 0 ? possible(declarations, held, open) : undefined;
}

export function signaturesOf(types: readonly Type[]): Signature[] {
  return types.flatMap((type) => [...type.getCallSignatures(), ...type.getConstructSignatures()]);
}

export function outcomeOf(declarations: Declarations, from: Possible, how: Outcome): Possible {
  const { checker } = declarations;
  const of = (types: readonly Type[]): Possible => possible(declarations, types, from.open || types.length === 0);
  const parametersOf = (types: readonly Type[]): Type[] => {
    const symbols = signaturesOf(types).flatMap((signature) => signature.getParameters());
    return symbols.length > 0 ? checker.getTypeOfSymbol(symbols) : [];
  };
  switch (how) {
    case "call":
      return of(signaturesOf(from.types).map((signature) => signature.getReturnType()));
    case "await":
      return of(from.types.map((type) => checker.getAwaitedType(type) ?? checker.getAnyType()));
    case "item":
      return of(from.types.flatMap((type) => itemsOf(declarations, type)));
    case "argument":
      // A callback may also come within an options object, where nothing here looks for it.
      return { ...of(parametersOf(of(parametersOf(from.types)).types)), open: true };
  }
}

function itemsOf({ checker }: Declarations, type: Type): Type[] {
  if (checker.isArrayLikeType(type)) return [type.getNumberIndexType() ?? checker.getAnyType()];
  const makers = type.getProperties().filter(({ escapedName }) => /^__@(asyncI|i)terator\b/.test(String(escapedName)));
  const iterators = signaturesOf(makers.map((maker) => checker.getTypeOfSymbol(maker))).map((one) =>
    one.getReturnType(),
  );
  return (iterators.length > 0 ? iterators : [type]).map((iterator) => {
    const isStandard = iterator.isTypeReference() && /Itera|Generator/.test(iterator.getSymbol()?.name ?? "");
    return (isStandard ? checker.getTypeArguments(iterator)[0] : undefined) ?? checker.getAnyType();
  });
}
