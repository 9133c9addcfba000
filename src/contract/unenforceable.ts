import { instantiated } from "./generics.ts";
import { collection, globalNamed } from "./kinds.ts";
import { faultIn, subjectOf, tagsOf } from "./limits.ts";
import { alternatives, childrenOf, type Definition, type Limits, type Shape } from "./shape.ts";

/** Why a shape cannot be enforced as a live value, or as JSON, naming the part at fault. Undefined if it can. */
export function obstacleIn(
  root: Shape,
  limits: Limits,
  form: "live" | "json",
  text: (shape: Shape) => string,
): string | undefined {
  const seen = new Set<Definition>();

  function first(parts: [Shape, string, Limits?][]): string | undefined {
    for (const [shape, path, own = {}] of parts) {
      const misplaced = form === "live" ? Object.keys(own).find((tag) => !applies(tag, shape)) : undefined;
      const [malformed] = tagsOf(own).flatMap((tag) => faultIn(...tag) ?? []);
      if (malformed && !misplaced) return `${malformed}${path && ` (at value${path})`}`;
      const found = misplaced
        ? `@${misplaced} does not apply to ${text(shape)}${path && ` (at value${path})`}`
        : visit(shape, path);
      if (found) return found;
    }
    return undefined;
  }

  function visit(shape: Shape, path: string): string | undefined {
    const because = (reason: string): string => `${text(shape)}${path && ` (at value${path})`} ${reason}`;
    switch (shape.kind) {
      case "primitive":
        if (shape.name === "never" && !path) return because("has no values");
        return form === "json" && shape.name === "symbol" ? because("is not data") : undefined;
      case "union":
        return first(shape.of.map((member) => [member, path]));
      case "array":
        return visit(shape.of, `${path}[]`);
      case "tuple":
        return first(shape.of.map(({ type }, index) => [type, `${path}[${index}]`]));
      case "builtin":
        if (/^(Readonly)?(Map|Set)$/.test(shape.name)) return first(shape.args.map((arg) => [arg, `${path}[]`]));
        if (shape.args.length > 0 || !globalNamed(shape.name)) return because("does not show what it holds");
        return form === "json" && !/^(Date|URL)$/.test(shape.name) ? because("is a class") : undefined;
      case "object": {
        if (shape.calls.length > 0 || shape.constructs)
          return because("is a function, whose parameters and result cannot be seen");
        if (form === "json" && shape.classes) return because("is a class");
        const method = shape.properties.find((property) => property.form === "method");
        if (form === "json" && method) return because(`has the method ${method.name}`);
        if (form === "json" && shape.hidden.some(({ optional }) => !optional))
          return because("has a required @hidden member");
        const data = shape.properties.filter((property) => property.form !== "method");
        return (
          first(data.map(({ type, name, limits: own }) => [type, `${path}.${name}`, own])) ??
          first(shape.indexes.map(({ value }) => [value, `${path}[]`]))
        );
      }
      case "ref":
        if (shape.to.class) return form === "json" ? because("is a class") : undefined;
        if (seen.has(shape.to)) return first(shape.args.map((arg) => [arg, path]));
        seen.add(shape.to);
        return first([[instantiated(shape), path, shape.to.limits]]);
      case "parameter":
        return because("is a type parameter, which is gone at run time");
      case "opaque":
        if (shape.why === "unresolved") return because("was not found by the compiler, so check its import");
        return because(shape.why === "generic" ? "depends on a type parameter" : "is too large or expands without end");
      default:
        return undefined;
    }
  }

  return first([[root, "", limits]]);
}

/** A schema's check that some part of such a value must pass, and that only the schema can run. */
export function refinementIn(shape: Shape, seen = new Set<Definition>()): string | undefined {
  if (shape.kind === "object" && (shape.calls.length > 0 || shape.constructs)) return undefined;
  const parts = childrenOf(shape);
  if (shape.kind === "ref") {
    if (shape.to.class) return undefined;
    if (shape.to.limits.refined) return shape.to.limits.refined.split("\n")[0];
    if (!seen.has(shape.to) && seen.add(shape.to)) return first([shape.to.type, ...parts]);
  }
  return first(parts);

  function first(shapes: Shape[]): string | undefined {
    for (const part of shapes) {
      const found = refinementIn(part, seen);
      if (found) return found;
    }
    return undefined;
  }
}

/** A constraint that nothing enforces would be a silent hole in the contract. */
export function applies(tag: string, shape: Shape, seen = new Set<Shape>()): boolean {
  if (tag === "refined") return true;
  const subject = subjectOf(tag);
  const inner = (item: Shape | undefined): boolean =>
    item !== undefined &&
    /^(number|string)$/.test(subject ?? "") &&
    !seen.has(item) &&
    applies(tag, item, seen.add(item));
  return alternatives(shape).some((member) => {
    switch (member.kind) {
      case "primitive":
        return member.name === subject || (member.name === "bigint" && subject === "number");
      case "literal":
        return typeof member.value === subject;
      case "template":
        return subject === "string";
      case "array":
        return subject === "list" || inner(member.of);
      case "tuple":
        return subject === "list" || member.of.some(({ type }) => inner(type));
      case "builtin":
        if (!collection.test(member.name)) return member.args.length === 0 && tag === "format";
        return subject === "list" || inner(member.args.at(-1));
      case "object":
        return subject === "record" || member.indexes.some(({ value }) => inner(value));
      default:
        return member.kind !== "ref";
    }
  });
}
