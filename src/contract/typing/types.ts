import type { PackageType } from "../packages/type.ts";
import { type Definition, refTo, type Shape } from "../shape.ts";
import type { CallShapes } from "../types.ts";
import { Validator } from "../validator.ts";
import { type Form, type Source, Type } from "./type.ts";

const prepared = new WeakMap<CallShapes, Types>();

export function typesOf(shapes: CallShapes): Types {
  const types = prepared.get(shapes) ?? new Types(shapes);
  prepared.set(shapes, types);
  return types;
}

/** The types of one method's contract, shared by all its calls. */
export class Types implements Source {
  readonly shapes: CallShapes;
  readonly validator: Validator;
  readonly #held = new WeakMap<Shape, Type>();
  readonly #passed = new WeakMap<Shape, Type>();
  readonly #classes = new WeakMap<object, Form | null>();
  readonly #told: ReadonlySet<Definition>;

  constructor(shapes: CallShapes) {
    this.shapes = shapes;
    this.validator = new Validator({ ...shapes.context, isLenient: true });
    this.#told = new Set([...shapes.named.values()].flatMap((shape) => (shape.kind === "ref" ? shape.to : [])));
  }

  type(shape: Shape, isPassed = false): Type {
    const known = isPassed ? this.#passed : this.#held;
    let type = known.get(shape);
    if (!type) {
      type = new Type(shape, isPassed, this);
      known.set(shape, type);
    }
    return type;
  }

  accepts(shape: Shape, value: unknown): boolean {
    return this.validator.accepts(shape, value);
  }

  packageOf(shape: Shape): PackageType | undefined {
    return this.shapes.packages.typeOf(shape);
  }

  /** The form of the nearest declared class of the objects with this prototype. */
  ofClass(prototype: object): Form | undefined {
    let form = this.#classes.get(prototype);
    if (form === undefined) {
      const definition = this.shapes.classOf(prototype);
      form = (definition && this.type(refTo(definition)).forms[0]) ?? null;
      this.#classes.set(prototype, form);
    }
    return form ?? undefined;
  }

  /** Whether some declaration that the model reads names this class. */
  isTold(form: Form): boolean {
    return form.class !== undefined && this.#told.has(form.class);
  }
}
