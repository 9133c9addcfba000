import { combined } from "./limits.ts";
import { type Element, type Limits, primitive, type Shape, type Signature } from "./shape.ts";

type Reference = Extract<Shape, { kind: "ref" }>;
type Arguments = ReadonlyMap<string, Shape>;

const instances = new WeakMap<Reference, Shape>();

/** The type that a reference names, with the reference's type arguments in place of its parameters. */
export function instantiated(reference: Reference): Shape {
  const { to, args } = reference;
  if (args.length === 0) return to.type;
  const named = new Map(args.map((arg, index) => [to.generics[index] ?? "", arg]));
  const instance = instances.get(reference) ?? substituted(to.type, named);
  instances.set(reference, instance);
  return instance;
}

/** The shape behind any aliases, with the constraints that they put on it. Classes keep their name. */
export function unwrapped(shape: Shape, limits: Limits = {}): { shape: Shape; limits: Limits } {
  if (shape.kind !== "ref" || shape.to.class) return { shape, limits };
  return unwrapped(instantiated(shape), combined(shape.to.limits, limits));
}

/** A signature's parameters, with each of its own type parameters replaced by its bound. */
export function boundParameters({ generics, parameters }: Signature): Element[] {
  if (generics.length === 0) return parameters;
  return inElements(parameters, new Map(generics.map(({ name, bound }) => [name, bound ?? primitive("unknown")])));
}

/** Stops at references, since a generic type can expand without end. */
function substituted(shape: Shape, args: Arguments): Shape {
  const inner = (part: Shape): Shape => substituted(part, args);
  switch (shape.kind) {
    case "parameter":
      return args.get(shape.name) ?? shape;
    case "union":
      return { ...shape, of: shape.of.map(inner) };
    case "array":
      return { ...shape, of: inner(shape.of) };
    case "tuple":
      return { ...shape, of: inElements(shape.of, args) };
    case "builtin":
      return { ...shape, args: shape.args.map(inner) };
    case "object":
      return {
        ...shape,
        properties: shape.properties.map((property) => ({
          ...property,
          type: inner(property.type),
          ...(property.setter && { setter: inner(property.setter) }),
        })),
        indexes: shape.indexes.map(({ key, value }) => ({ key: inner(key), value: inner(value) })),
        calls: shape.calls.map((call) => inSignature(call, args)),
        ...(shape.container && { container: inner(shape.container) }),
        ...(shape.yields && { yields: inner(shape.yields) }),
        ...(shape.constructs && { constructs: shape.constructs.map((call) => inSignature(call, args)) }),
      };
    case "ref":
      if (!shape.to.inline || shape.args.length > 0) return { ...shape, args: shape.args.map(inner) };
      // An unnamed type uses the parameters of the type that it is written in.
      return { kind: "ref", to: { ...shape.to, generics: [...args.keys()] }, args: [...args.values()] };
    default:
      return shape;
  }
}

function inElements(elements: Element[], args: Arguments): Element[] {
  return elements.map((element) => ({ ...element, type: substituted(element.type, args) }));
}

function inSignature(signature: Signature, outer: Arguments): Signature {
  const { generics, parameters, returns } = signature;
  const args = new Map(outer);
  for (const { name } of generics) args.delete(name);
  const bounded = generics.map(({ name, bound }) => ({ name, ...(bound && { bound: substituted(bound, args) }) }));
  return {
    ...signature,
    generics: bounded,
    parameters: inElements(parameters, args),
    returns: substituted(returns, args),
  };
}
