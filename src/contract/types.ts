import type { MembersOf } from "../values/declared.ts";
import type { JsonSchema } from "../values/message.ts";
import type { Packages } from "./packages/index.ts";
import type { ConfirmUse, Definition, Property, Shape } from "./shape.ts";
import type { ValidatorContext } from "./validator.ts";

export type Checked = { ok: true; value: unknown } | { ok: false; problems: string[] };

/** A result type, ready to be shown and enforced. */
export interface ResultType {
  /** The type as the model reads it, such as `Ticket[]`. */
  readonly text: string;
  /** Whether free text can be a value of it, so that a reply in prose can be the result. */
  readonly takesText: boolean;
  /** For `predict`: the JSON form of the type. Throws `contract` when it has none. */
  jsonSchema(): JsonSchema;
  /** Checks a live value, and gives back that very value. `membersOf` says what a problem may quote of it. */
  check(value: unknown, membersOf?: MembersOf): Checked | Promise<Checked>;
  /** Checks the JSON form, and revives `Date`, `bigint`, `Map` and `Set`. */
  decode(json: unknown): Checked | Promise<Checked>;
}

/** What the source says about an agent's class. One object per class, shared by its calls. */
export interface ClassContract {
  /** The name in the source, which survives minifying. */
  readonly name: string;
  /** The class's JSDoc, after that of the classes it extends. */
  readonly role: string;
  /** The visible members and the types they mention, as compact TypeScript for the prompt. Bounded. */
  readonly declarations: string;
  /** Covers the agent and every class reachable from its members, its calls' values and their results. */
  readonly membersOf: MembersOf;
  /** Whether any reachable class has a `@confirm` method. */
  readonly confirms: boolean;
  /** Whether the declarations offer an asynchronous method, apart from the class's own `predict` and `act` methods. */
  readonly waits: boolean;
  /** Declarations and docs of a reachable object, class, method or type name. The `agent` may hold it in a package's object. */
  doc(subject: unknown, agent?: object): string | undefined;
}

/** What the source says about one `predict` or `act`. One object per class and method. */
export interface CallContract {
  readonly agent: ClassContract;
  /** The class that declares the method. */
  readonly owner: string;
  readonly method: string;
  /** The method's JSDoc. */
  readonly doc: string;
  /** The type and `@param` text of each value, where the source tells them. */
  readonly values: Readonly<Record<string, { type: string; doc?: string }>>;
  /** Types that the values and the result mention and `agent.declarations` lacks. */
  readonly declarations: string;
  /** The call's type. Throws `contract` when it cannot be checked and no schema stands in for it. */
  result(schema?: unknown): ResultType;
  readonly shapes: CallShapes;
}

/** The types of all that a call's cells can reach. */
export interface CallShapes {
  /** `this`. */
  readonly agent: Shape;
  readonly values: readonly Property[];
  /** What `finish` takes. It is `unknown` if a schema may turn that into the call's type. */
  readonly result: Shape;
  readonly confirmUses: readonly ConfirmUse[];
  /** The reachable types that have a name, by the name that the model reads. */
  readonly named: ReadonlyMap<string, Shape>;
  /** Every reachable type, and the subclasses that no type mentions. */
  readonly all: readonly Shape[];
  readonly packages: Packages;
  readonly context: ValidatorContext;
  /** The nearest declared class of the objects with this prototype. */
  classOf(prototype: object): Definition | undefined;
}
