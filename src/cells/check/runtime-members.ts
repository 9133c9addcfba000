import { definitionOfText } from "../../contract/cache.ts";
import { type Definition, isPrimitive, type Property, refTo, type Shape } from "../../contract/shape.ts";
import type { CallShapes } from "../../contract/types.ts";
import { objectOf, unknown } from "./inferred.ts";

const mostTexts = 100;
/** The types read so far, most recently used last. */
const readings = new Map<string, Promise<Definition | undefined>>();

/** Adds the members that objects on the agent's fields declare at run time: a TypeScript object type for each field. */
export async function withRuntimeMembers(
  shapes: CallShapes,
  fields: Readonly<Record<string, string>>,
): Promise<CallShapes> {
  const agent = objectOf(shapes.agent);
  if (!agent) return shapes;
  const properties = await Promise.all(
    agent.properties.map(async (property): Promise<Property> => {
      const text = Object.hasOwn(fields, property.name) ? fields[property.name] : undefined;
      return text === undefined ? property : { ...property, type: joined(property.type, await read(text, shapes)) };
    }),
  );
  return { ...shapes, agent: withMembers(shapes.agent, { ...agent, properties }) };
}

/** A text that cannot be read, as where the compiler is missing, leaves its field unchecked. */
async function read(text: string, { named }: CallShapes): Promise<Shape> {
  // The text may name the contract's types. They are read as type parameters, and passed as arguments.
  const words = new Set(text.match(/[\p{ID_Continue}$]+/gu));
  const used = [...named].filter(([name]) => words.has(name));
  const generics = used.map(([name]) => name);
  const key = `${generics} ${text}`;
  const reading = readings.get(key) ?? definitionOfText(text, generics).catch(() => undefined);
  readings.delete(key);
  readings.set(key, reading);
  for (const oldest of readings.keys()) if (readings.size > mostTexts) readings.delete(oldest);
  const to = await reading;
  return to ? { kind: "ref", to, args: used.map(([, shape]) => shape) } : unknown;
}

/** An object with the members of its class and those that it added, which come first. */
function joined(declared: Shape, added: Shape): Shape {
  const [first, second] = [objectOf(declared), objectOf(added)];
  if (!first || !second) return first || isPrimitive(declared, "any") ? unknown : added;
  return withMembers(declared, {
    ...first,
    properties: [...second.properties, ...first.properties],
    indexes: [...second.indexes, ...first.indexes],
  });
}

/** Keeps the name, for messages. */
function withMembers(shape: Shape, type: Shape): Shape {
  return shape.kind === "ref" ? refTo({ ...shape.to, type }) : type;
}
