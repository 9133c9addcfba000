// A method as a tool for another program's model: its parameters become the properties of one JSON object.
import { LacunaError } from "../values/errors.ts";
import type { JsonSchema } from "../values/message.ts";
import { boundParameters } from "./generics.ts";
import { Names, signaturesOf } from "./print.ts";
import { declaredType } from "./result.ts";
import { type Element, field, type Property, resolved, type Shape } from "./shape.ts";
import { refusal } from "./tool-input.ts";
import type { CallShapes } from "./types.ts";
import { obstacleIn, refinementIn } from "./unenforceable.ts";

export interface ServedMethod {
  description: string;
  json: JsonSchema;
  /** The method's arguments. Throws `invalid` unless the input has their types. */
  argumentsOf(input: unknown): Promise<unknown[]>;
}

export function servedMethod({ name, type, doc }: Property, { context }: CallShapes, where: string): ServedMethod {
  const cannot = (why: string): LacunaError => new LacunaError("contract", `${where} cannot be a tool: ${why}.`);
  const [signature, overload] = signaturesOf(type);
  if (!signature || overload) throw cannot("it has overloads, and a tool has one input. Serve a method that calls it");
  const parameters = boundParameters(signature);
  const parts = doc.split(/\n(?=@)|^(?=@)/);
  const docOf = (parameter = ""): string | undefined => parts.find((part) => part.startsWith(`@param ${parameter} `));
  const propertyOf = ({ name = "", type, optional, rest }: Element): Property => ({
    ...field(name, type),
    optional: optional || rest,
    doc: docOf(name)?.replace(/^@param \S+ (- )?/, "") ?? "",
  });
  // A lone destructured parameter has no name to go under.
  const [first, second] = parameters;
  const whole = !second && first?.name === "arg0" && resolved(first.type).kind === "object" ? first.type : undefined;
  const input: Shape = whole ?? {
    kind: "object",
    properties: parameters.map(propertyOf),
    indexes: [],
    calls: [],
    hidden: [],
  };
  const obstacle = obstacleIn(input, {}, "json", context.text);
  if (obstacle) throw cannot(`its parameters have no JSON form: ${obstacle}`);
  const refinement = !signature.parses && refinementIn(input);
  if (refinement) throw cannot(`it does not run its parameter's schema, which has the check ${refinement}`);
  const names = new Names(() => undefined);
  const checked = declaredType({ result: input, limits: {} }, where, context, (definition) => names.of(definition));
  return {
    description: parts
      .filter((part) => !parameters.some((one) => part === docOf(one.name)))
      .join("\n")
      .trim(),
    json: checked.jsonSchema(),
    async argumentsOf(json) {
      const decoded = await checked.decode(json);
      if (!decoded.ok) throw refusal(name, decoded.problems);
      if (whole) return [decoded.value];
      const values = decoded.value as Record<string, unknown>;
      const args = parameters.flatMap(({ name = "", rest }) => (rest ? (values[name] ?? []) : [values[name]]));
      return args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1);
    },
  };
}
