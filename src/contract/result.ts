import type { MembersOf } from "../values/declared.ts";
import { LacunaError } from "../values/errors.ts";
import type { JsonSchema } from "../values/message.ts";
import { Decoder } from "./decode.ts";
import { jsonSchemaOf } from "./json-schema.ts";
import { refined, schemaType } from "./schema.ts";
import { alternatives, type DeclaredCall, type Definition, isPrimitive, resolved } from "./shape.ts";
import type { Checked, ResultType } from "./types.ts";
import { obstacleIn, refinementIn } from "./unenforceable.ts";
import { Validator, type ValidatorContext } from "./validator.ts";

/** Makes `CallContract.result` for a call. `where` names the method in errors. */
export function resultOf(
  call: DeclaredCall,
  where: string,
  context: ValidatorContext,
  nameOf: (definition: Definition) => string,
): (schema?: unknown) => ResultType {
  const { result, limits, kind } = call;
  const obstacle = obstacleIn(result, limits, "live", context.text);
  const refinement = refinementIn(result);
  const vague = isPrimitive(resolved(result), "any", "unknown");
  const withSchema = new WeakMap<object, ResultType>();
  let declared: ResultType | undefined;

  function plain(): ResultType {
    if (call.unwritten) {
      const message = `${where} does not say what this.${kind}() should give, so its result is ${context.text(result)}. Return the call from a method with a return type (in JavaScript, a JSDoc @returns), write this.${kind}<Type>(...), or pass a schema.`;
      throw new LacunaError("contract", message);
    }
    if (obstacle) {
      throw new LacunaError(
        "contract",
        `The result of ${where} cannot be checked: ${obstacle}. Change the type, or pass a schema: this.${kind}(values, { schema }).`,
      );
    }
    declared ??= declaredType(call, where, context, nameOf);
    return declared;
  }

  return (schema) => {
    if (schema === undefined && refinement && !obstacle) {
      const message = `The result of ${where} comes from a schema with a check that its type does not tell: ${refinement}. Pass the schema: this.${kind}(values, { schema }).`;
      throw new LacunaError("contract", message);
    }
    if (schema === undefined) return plain();
    let type = withSchema.get(schema as object);
    if (!type) {
      type = obstacle || vague ? schemaType(schema, where) : refined(plain(), schema, where);
      withSchema.set(schema as object, type);
    }
    return type;
  };
}

export function declaredType(
  { result, limits }: Pick<DeclaredCall, "result" | "limits">,
  where: string,
  context: ValidatorContext,
  nameOf: (definition: Definition) => string,
): ResultType {
  const validator = new Validator(context);
  const decoder = new Decoder(validator);
  const problemsOf = validator.compile(result, limits);
  const check = (value: unknown, membersOf?: MembersOf): Checked => {
    const problems = problemsOf(value, membersOf);
    return problems.length === 0 ? { ok: true, value } : { ok: false, problems };
  };
  const tags = Object.entries(limits).map(([tag, text]) => ` @${tag} ${text}`.trimEnd());
  let schema: JsonSchema | undefined;
  return {
    text: context.text(result) + (tags.length > 0 ? ` /*${tags.join("")} */` : ""),
    takesText: alternatives(result).some((part) => isPrimitive(part, "string")),
    check,
    jsonSchema: () => {
      const obstacle = schema ? undefined : obstacleIn(result, limits, "json", context.text);
      if (obstacle) {
        throw new LacunaError(
          "contract",
          `The result of ${where} has no JSON form: ${obstacle}. Use this.act(), which returns live values, or a plain data type.`,
        );
      }
      schema ??= jsonSchemaOf(result, limits, nameOf);
      return schema;
    },
    decode: (json) => {
      try {
        return check(decoder.decode(result, json));
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        return { ok: false, problems: ["value: it is nested too deeply to be checked"] };
      }
    },
  };
}
