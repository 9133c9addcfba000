import type { Node } from "typescript/ast";
import { isBinaryExpression } from "typescript/ast/is";
import { alternatives, isPrimitive, primitive, type Shape } from "../shape.ts";
import { partsOf } from "./syntax.ts";

/**
 * The type of a field or a parameter as its own project reads it. Types are read strictly, but in JavaScript and without
 * `strictNullChecks` an empty first value says nothing of later ones, and a declared type also holds its first value.
 */
export function asUsed(shape: Shape, declaration: Node | undefined): Shape {
  const { type, initializer } = partsOf(declaration);
  const first = (declaration && isBinaryExpression(declaration) ? declaration.right : initializer)?.getText();
  const any = primitive("any");
  if (first === "null" || first === "undefined") {
    if (!type && alternatives(shape).every((one) => isPrimitive(one, "null", "undefined"))) return any;
    const isHeld = alternatives(shape).some((one) => isPrimitive(one, first, "any", "unknown"));
    return isHeld ? shape : { kind: "union", of: [shape, primitive(first)] };
  }
  if (type) return shape;
  if (shape.kind === "array" && isPrimitive(shape.of, "never", "undefined")) return { ...shape, of: any };
  if (first !== "{}") return shape;
  return { kind: "object", properties: [], indexes: [{ key: primitive("string"), value: any }], calls: [], hidden: [] };
}
