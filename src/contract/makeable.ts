/** Finds a result type that needs an object which a cell can neither make nor come by. In doubt, it finds nothing. */
import { LacunaError } from "../values/errors.ts";
import { unwrapped } from "./generics.ts";
import { childrenOf, type Definition, isPrimitive, type Limits, type ObjectShape, type Shape } from "./shape.ts";
import type { CallContract, CallShapes } from "./types.ts";

/** The classes and object types whose values cells can get. */
type Given = { object: ObjectShape; isClass: boolean }[];

const builtIns = [Object, Array, Map, Set, Date, RegExp, String, Number, URL, Error, Blob, Uint8Array];

const verdicts = new WeakMap<CallShapes, Shape | undefined>();

/** Throws `contract` if no cell could supply some part of the call's result, when it has these values and no modules. */
export function assertMakeable(
  shapes: CallShapes,
  { owner, method }: Pick<CallContract, "owner" | "method">,
  values: object,
): void {
  if (!verdicts.has(shapes)) {
    const given = lacking(shapes.result, [], new Set()) && givenBy(shapes, method);
    verdicts.set(shapes, given && lacking(shapes.result, given, new Set()));
  }
  const part = verdicts.get(shapes);
  if (!part || Object.keys(values).some((key) => !shapes.values.some(({ name }) => name === key))) return;
  const name = shapes.context.text(part);
  const fix =
    part.kind === "ref" && part.to.class
      ? `Put its class on a field (\`${part.to.name} = ${part.to.name}\`)`
      : "A cell's own functions end with it, so ask for plain data";
  const message = `The result of ${owner}.${method} needs a ${name}, and no field, method or value gives a cell one. ${fix}, or add a method that returns one.`;
  throw new LacunaError("contract", message);
}

function lacking(named: Shape, given: Given, seen: Set<Shape>, outer: Limits = {}): Shape | undefined {
  const { shape, limits } = unwrapped(named, outer);
  if (seen.has(shape)) return undefined;
  const inner = (part: Shape): Shape | undefined => lacking(part, given, new Set(seen).add(shape));
  const first = (parts: Shape[]): Shape | undefined => parts.map(inner).find(Boolean);
  switch (shape.kind) {
    case "ref":
      return shape.to.type.kind === "object" && !mayBeGiven(shape.to.type, given, true) ? shape : undefined;
    case "union":
      return shape.of.every(inner) ? first(shape.of) : undefined;
    case "tuple":
      return first(shape.of.filter(({ optional, rest }) => !optional && !rest).map(({ type }) => type));
    case "array":
    case "builtin":
      return Number(limits.minItems) > 0 ? first(childrenOf(shape)) : undefined;
    case "object": {
      const required = shape.properties.filter(({ optional }) => !optional);
      const needsHost = required.some(
        ({ name, form }) => form === "method" && !builtIns.some(({ prototype }) => name in prototype),
      );
      if (needsHost && !mayBeGiven(shape, given, false)) return named;
      return first([
        ...(shape.classes ?? []),
        ...required.filter(({ form }) => form !== "method").map(({ type }) => type),
      ]);
    }
    default:
      return undefined;
  }
}

/** A value of a given type may be of a subtype of it, and a subclass's instance will do for its base. */
function mayBeGiven(wanted: ObjectShape, given: Given, isClass: boolean): boolean {
  const covers = (wide: ObjectShape, narrow: ObjectShape): boolean =>
    narrow.properties.every(({ name, optional }) => optional || wide.properties.some((other) => other.name === name));
  return given.some(({ object, isClass: ofClass }) => {
    const hasMethods = object.properties.some(({ form }) => form === "method");
    return ((ofClass || !isClass) && covers(object, wanted)) || ((ofClass || hasMethods) && covers(wanted, object));
  });
}

/** Undefined if something open, such as `unknown`, could give anything. */
function givenBy({ agent, values }: CallShapes, method: string): Given | undefined {
  const given: Given = [];
  const seen = { out: new Set<Definition>(), in: new Set<Definition>() };
  let isOpen = false;

  /** A value goes `out` to the cell, or `in` to the host, and a callback's parameters go the other way. */
  function visit(shape: Shape, way: "out" | "in", isClass = false): void {
    if (shape.kind === "ref") {
      for (const arg of shape.args) visit(arg, way);
      if (seen[way].has(shape.to)) return;
      seen[way].add(shape.to);
      if (way === "out" || !shape.to.class) visit(shape.to.type, way, shape.to.class !== undefined);
    } else if (shape.kind === "object") {
      if (way === "out") given.push({ object: shape, isClass });
      const isAgent = agent.kind === "ref" && agent.to.type === shape;
      for (const { name, type, given: isInherited } of shape.properties) {
        if (!isInherited && !(isAgent && name === method)) visit(type, way);
      }
      for (const { value } of shape.indexes) visit(value, way);
      for (const part of [shape.yields ?? [], shape.classes ?? []].flat()) visit(part, way);
      for (const { parameters, returns, delegates, generics } of [...shape.calls, ...(shape.constructs ?? [])]) {
        if (way === "out" && generics.length > 0 && shape.calls.length > 0) isOpen = true;
        if (delegates !== "only") visit(returns, way);
        for (const { type } of parameters) visit(type, way === "out" ? "in" : "out");
      }
    } else {
      const isFunction = shape.kind === "builtin" && /^(Function|Object)$/.test(shape.name);
      if (way === "out")
        isOpen ||= isFunction || shape.kind === "opaque" || isPrimitive(shape, "any", "unknown", "object");
      for (const child of childrenOf(shape)) visit(child, way);
    }
  }

  for (const root of [agent, ...values.map(({ type }) => type)]) visit(root, "out");
  return isOpen ? undefined : given;
}
