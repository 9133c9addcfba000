import { createHash } from "node:crypto";
import type { DeclaredClass, DeclaredField, Definition, Limits, Shape } from "./shape.ts";

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/** A digest of the values that a type admits. A class counts by its name, its `counted` fields and its subclasses. */
export function typeHash(
  root: Shape,
  classes: ReadonlyMap<Definition, DeclaredClass>,
  counted: (field: DeclaredField) => boolean,
): string {
  const numbers = new Map<Definition, number>();
  const numberOf = (definition: Definition): number | undefined => {
    if (!numbers.has(definition)) numbers.set(definition, numbers.size);
    return numbers.get(definition);
  };
  const rules = (limits: Limits): unknown => Object.entries(limits).sort();
  const outline = (shape: Shape): unknown => {
    switch (shape.kind) {
      case "literal":
        return [shape.value, shape.bigint];
      case "union":
        return ["union", shape.of.map(outline)];
      case "array":
        return ["array", outline(shape.of)];
      case "tuple":
        return ["tuple", shape.of.map(({ type, optional, rest }) => [outline(type), optional, rest])];
      case "builtin":
        return [shape.name, shape.args.map(outline)];
      case "ref":
        return ["ref", numberOf(shape.to), shape.args.map(outline)];
      case "object":
        return [
          shape.properties
            .toSorted(byName)
            .map(({ name, optional, form, type, limits }) => [
              [name, optional, rules(limits)],
              form === "method" || outline(type),
            ]),
          shape.indexes.map(({ key, value }) => [outline(key), outline(value)]),
          shape.calls.length > 0,
          shape.classes?.map(outline),
        ];
      default:
        return shape;
    }
  };
  const body = (definition: Definition): unknown => {
    const declared = classes.get(definition);
    if (declared?.isAgent) return "agent";
    if (!declared)
      return definition.class || definition.package
        ? definition.name
        : [rules(definition.limits), outline(definition.type)];
    const fields = declared.fields.filter(counted).toSorted(byName);
    const subclasses = [...classes.values()].filter(({ bases }) => bases.includes(definition.name));
    return [
      definition.name,
      fields.map(({ name, type }) => [name, outline(type)]),
      subclasses
        .map(({ self }) => self)
        .sort(byName)
        .map(numberOf),
    ];
  };
  const hash = createHash("sha256").update(JSON.stringify(outline(root)));
  for (const definition of numbers.keys()) hash.update(JSON.stringify(body(definition)));
  return hash.digest("hex").slice(0, 16);
}
