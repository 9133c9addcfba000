import type { JsonSchema } from "../values/message.ts";
import { combined, forItems, rulesOf, type Subject } from "./limits.ts";
import {
  type Definition,
  type Element,
  isPrimitive,
  type Limits,
  type ObjectShape,
  type Primitive,
  reachable,
  resolved,
  type Shape,
} from "./shape.ts";

const primitives: Partial<Record<Primitive, JsonSchema>> = {
  never: { not: {} },
  void: { type: "null" },
  undefined: { type: "null" },
  bigint: { type: "string", pattern: "^-?[0-9]+$" },
  any: {},
  unknown: {},
};

function keywords(limits: Limits, subject: Subject): JsonSchema {
  return Object.assign({}, ...rulesOf(limits, subject).map(({ json }) => json));
}

function described(schema: JsonSchema, doc: string): JsonSchema {
  return doc ? { ...schema, description: doc } : schema;
}

/** The JSON Schema of a shape that has a JSON form. */
export function jsonSchemaOf(root: Shape, rootLimits: Limits, nameOf: (definition: Definition) => string): JsonSchema {
  const $defs: Record<string, JsonSchema> = {};

  function convert(shape: Shape, limits: Limits): JsonSchema {
    switch (shape.kind) {
      case "primitive": {
        const { name } = shape;
        return (
          primitives[name] ?? { type: name, ...((name === "string" || name === "number") && keywords(limits, name)) }
        );
      }
      case "literal":
        return described(
          { type: typeof shape.value, enum: [shape.value] },
          shape.label ? `${shape.value} = ${shape.label}` : "",
        );
      case "template":
        return { type: "string", pattern: shape.pattern, ...keywords(limits, "string") };
      case "union":
        return union(shape.of.map((member) => convert(member, limits)));
      case "array":
        return list(convert(shape.of, forItems(limits)), limits);
      case "tuple":
        return tuple(shape.of, limits);
      case "builtin":
        return builtin(shape.name, shape.args, limits);
      case "object":
        return object(shape, limits);
      case "ref":
        return defined(shape.to, limits);
      default:
        return {};
    }
  }

  function defined(definition: Definition, outer: Limits): JsonSchema {
    const write = (limits: Limits): JsonSchema => {
      const schema = convert(definition.type, limits);
      return described(schema, [definition.doc, schema.description].filter(Boolean).join(" "));
    };
    const inside = reachable([definition.type]);
    // Writing a much-used type out each time would multiply it at every level.
    const isLimited = Object.keys(outer).length > 0 || (definition.inline && Object.keys(definition.limits).length > 0);
    if (!inside.includes(definition) && (inside.length < 12 || isLimited || resolved(root) === definition.type)) {
      return write(combined(definition.limits, outer));
    }
    const name = nameOf(definition);
    if (!$defs[name]) {
      $defs[name] = {};
      $defs[name] = write(definition.limits);
    }
    return { $ref: `#/$defs/${name}` };
  }

  function tuple(elements: Element[], limits: Limits): JsonSchema {
    const schemas = elements.map(({ type }) => convert(type, forItems(limits)));
    const rest = elements.findIndex((element) => element.rest);
    const prefixItems = rest < 0 ? schemas : schemas.slice(0, rest);
    return {
      type: "array",
      ...(prefixItems.length > 0 && { prefixItems }),
      ...(rest < 0 ? { maxItems: elements.length } : { items: union(schemas.slice(rest)) }),
      minItems: elements.filter((element) => !element.optional && !element.rest).length,
      ...keywords(limits, "list"),
    };
  }

  function builtin(name: string, [first, second]: Shape[], limits: Limits): JsonSchema {
    if (!first) return { type: "string", format: name === "Date" ? "date-time" : "uri" };
    if (!second) return { ...list(convert(first, forItems(limits)), limits), uniqueItems: true };
    const properties = { key: convert(first, {}), value: convert(second, forItems(limits)) };
    return list({ type: "object", properties, required: ["key", "value"], additionalProperties: false }, limits);
  }

  function object({ properties, indexes: [index] }: ObjectShape, limits: Limits): JsonSchema {
    const possible = properties.filter(({ type, optional }) => !(optional && isPrimitive(type, "never", "undefined")));
    const entries = possible.map(({ name, type, doc, limits: own }) => {
      const schema = convert(type, own);
      return [
        name,
        described(schema, [doc, schema.type === "object" && doc ? "" : schema.description].filter(Boolean).join(" ")),
      ];
    });
    const required = properties.filter(({ optional }) => !optional).map(({ name }) => name);
    const key = index && resolved(index.key);
    const pattern =
      key?.kind === "template" ? key.pattern : key && isPrimitive(key, "number") ? "^-?[0-9]+(\\.[0-9]+)?$" : undefined;
    return {
      type: "object",
      ...((entries.length > 0 || !index) && { properties: Object.fromEntries(entries), required }),
      additionalProperties: index ? convert(index.value, forItems(limits)) : false,
      ...(pattern && entries.length === 0 && { propertyNames: { type: "string", pattern } }),
      ...keywords(limits, "record"),
    };
  }

  const schema = convert(root, rootLimits);
  return Object.keys($defs).length === 0 ? schema : { ...schema, $defs };
}

function list(items: JsonSchema, limits: Limits): JsonSchema {
  return { type: "array", items, ...keywords(limits, "list") };
}

/** Literals of one type become one `enum`, which every provider understands. */
function union(members: JsonSchema[]): JsonSchema {
  const merged = new Map<string, JsonSchema>();
  for (const member of members.flatMap((schema) =>
    schema.anyOf && !schema.description ? (schema.anyOf as JsonSchema[]) : [schema],
  )) {
    const key = member.enum ? `enum ${member.type}` : JSON.stringify(member);
    const earlier = merged.get(key);
    if (!earlier?.enum) merged.set(key, member);
    else {
      const doc = [earlier.description, member.description].filter(Boolean).join(", ");
      (earlier.enum as unknown[]).push(...(member.enum as unknown[]));
      merged.set(key, described(earlier, doc));
    }
  }
  const [only, ...others] = merged.values();
  return only && others.length === 0 ? only : { anyOf: [...merged.values()] };
}
