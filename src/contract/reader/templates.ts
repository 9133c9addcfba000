import { type Checker, type Type, TypeFlags } from "typescript/async";
import type { Shape } from "../shape.ts";

/** A template literal type, or one such as `Lowercase<string>`, as a pattern. */
export async function templateOf(checker: Checker, type: Type): Promise<Shape> {
  const [text, pattern] = await Promise.all([checker.typeToString(type), patternOf(type)]);
  return pattern === undefined
    ? { kind: "opaque", text, why: "generic" }
    : { kind: "template", text, pattern: `^${pattern}$` };
}

/** Undefined if the type depends on a type parameter. `character` matches what a string in it may hold. */
async function patternOf(type: Type, character = "[\\s\\S]"): Promise<string | undefined> {
  if (type.flags & TypeFlags.Number) return "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?";
  if (type.flags & TypeFlags.BigInt) return "-?\\d+";
  if (type.flags & (TypeFlags.String | TypeFlags.Any)) return `${character}*`;
  if (type.isIntersectionType()) {
    const scalar = (await type.getTypes()).find((part) => !part.isObjectType());
    return (scalar && (await patternOf(scalar, character))) ?? `${character}*`;
  }
  if (type.isStringMappingType()) {
    const [symbol, target] = await Promise.all([type.getSymbol(), type.getTarget()]);
    const barred = /^(Upper|Cap)/.test(symbol?.name ?? "") ? "\\p{Ll}" : "\\p{Lu}";
    if (symbol?.name.endsWith("case")) return patternOf(target, `[^${barred}]`);
    const rest = await patternOf(target, character);
    // The look-ahead must not reach what follows an empty string.
    return rest && (rest === `${character}*` ? `(?:(?!${barred})${character}+)?` : `(?!${barred})${rest}`);
  }
  if (!type.isTemplateLiteralType()) return undefined;
  const holes = await Promise.all((await type.getTypes()).map((hole) => patternOf(hole, character)));
  if (holes.includes(undefined)) return undefined;
  return type.texts.map((text, index) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") + (holes[index] ?? "")).join("");
}
