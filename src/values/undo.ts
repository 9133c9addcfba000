import { EventEmitter } from "node:events";
import type { MembersOf } from "./declared.ts";
import { LacunaError, messageOf } from "./errors.ts";
import { type Mark, markContents, markProperties } from "./marks.ts";
import { privateNamesOf, readPrivateFields } from "./private-fields.ts";
import { apparentKindOf, declaredFields, type Kind, kindOf } from "./walk.ts";

export interface Scope {
  membersOf: MembersOf;
  /** The prototype whose `#fields` are the framework's own. */
  base: object;
  /**
   * `data` is undone. Of a `service` only the public properties are looked at, to name it if they change.
   * What is `foreign` is neither undone nor named.
   */
  roleOf(value: object): "data" | "service" | "foreign";
}

/** A value, and the way to it. */
interface Spot {
  value: unknown;
  key?: unknown;
  holder?: Spot;
  /** Set beneath what cannot be undone: the place to name if anything there changes. */
  blamed?: Spot | undefined;
}

/** Reading one object's `#fields` takes several round trips to the inspector. */
const maxInspected = 2000;
const withoutProperties = new Set<Kind>(["bytes", "buffer", "url", "image", "blob", "promise"]);

/** Its properties mirror something outside, such as a socket or a timer, so putting them back would break it. */
function isLive(value: object): boolean {
  const isModel = "specificationVersion" in value;
  const isDisposable = Symbol.dispose in value || Symbol.asyncDispose in value;
  return isModel || isDisposable || value instanceof EventEmitter || value instanceof EventTarget;
}

function pathOf(spot: Spot): string {
  let path = "";
  for (let at = spot; at.holder; at = at.holder) {
    const key = typeof at.key === "object" ? "…" : String(at.key);
    path = (/^#?[\p{L}_$][\p{L}\d_$]*$/u.test(key) ? `.${key}` : `[${key}]`) + path;
  }
  return `this${path}`;
}

/** Copies of all that an object holds, in hidden fields too. They go back into the same objects, so aliases stay valid. */
export class FieldMarks {
  readonly #scope: Scope;
  readonly #marks: { mark: Mark; spot: Spot; isUndone: boolean }[] = [];
  readonly #seen = new Set<object>();
  readonly #toUndo: Spot[];
  readonly #toWatch: Spot[] = [];
  readonly #unchecked: Spot[] = [];
  readonly #privates: { spot: Spot; names: Set<string>; was: Map<string, unknown> }[] = [];

  constructor(root: object, scope: Scope) {
    this.#scope = scope;
    this.#toUndo = [{ value: root }];
    // The lists grow as they are read. What is also within reach of an ordinary field is undone, so that comes first.
    for (const spots of [this.#toUndo, this.#toWatch]) {
      for (const spot of spots) {
        const { value } = spot;
        if (typeof value !== "object" || value === null || this.#seen.has(value)) continue;
        this.#seen.add(value);
        if (!attempt(() => this.#enter(spot, value))) this.#unchecked.push(spot.blamed ?? spot);
      }
    }
  }

  /** Gives the paths of what has changed and could not be put back, or could not be checked. */
  undo(): string[] {
    const isSame = (mark: Mark): boolean => attempt(() => !mark.hasChanged());
    const changed = this.#marks.filter(({ mark }) => !isSame(mark));
    for (const { mark, isUndone } of changed) if (isUndone) attempt(() => mark.undo());
    const left = changed.flatMap(({ mark, spot }) => (isSame(mark) ? [] : (spot.blamed ?? spot)));
    for (const { spot, names, was } of this.#privates) {
      for (const [key, value] of readPrivateFields(spot.value as object, names)) {
        if (!Object.is(value, was.get(key))) left.push(spot.blamed ?? { value, key, holder: spot });
      }
    }
    return [...new Set([...left.map(pathOf), ...this.#unchecked.map((spot) => `perhaps ${pathOf(spot)}`)])];
  }

  #enter(spot: Spot, value: object): void {
    const isProxy = kindOf(value) === "proxy";
    const kind = isProxy ? apparentKindOf(value) : kindOf(value);
    // A proxy of a list or a record is a store of data. Any other is most likely a client.
    if (isProxy && kind !== "array" && kind !== "object") return;
    const role = this.#scope.roleOf(value);
    if (role === "foreign") return;
    const isAgent = Object.prototype.isPrototypeOf.call(this.#scope.base, value);
    if (role === "service" || (!isProxy && !isAgent && isLive(value))) {
      if (!spot.blamed) this.#enterLive(spot, value, role === "service" ? [] : undefined);
      return;
    }
    const contents = markContents(value, kind);
    if (contents) this.#add(contents, spot);
    if (withoutProperties.has(kind) || (kind === "array" && Object.getPrototypeOf(value) === Array.prototype)) return;
    const isItem = (key: string | symbol): boolean => kind === "array" && /^(\d+|length)$/.test(String(key));
    this.#add(
      markProperties(value, (key) => !isItem(key)),
      spot,
    );
    if (kind !== "object") this.#watchPrivates(spot, value);
  }

  /** Only the fields that its class declares are data. Listeners come and go, and are no change. */
  #enterLive(spot: Spot, value: object, fields = declaredFields(value, this.#scope.membersOf) ?? []): void {
    const isData = (key: string | symbol): boolean => fields.includes(key as string);
    const isWatched = (key: string | symbol): boolean =>
      typeof key === "string" && !isData(key) && !key.startsWith("_events");
    this.#add(markProperties(value, isData), spot);
    this.#add(markProperties(value, isWatched), { ...spot, blamed: spot });
  }

  #add(mark: Mark, holder: Spot): void {
    const { blamed } = holder;
    this.#marks.push({ mark, spot: holder, isUndone: !blamed });
    for (const [key, value] of mark.held) {
      if (typeof value === "object") (blamed ? this.#toWatch : this.#toUndo).push({ value, key, holder, blamed });
    }
  }

  /** What a `#field` holds is left too: putting back a list and not the count beside it would corrupt their object. */
  #watchPrivates(spot: Spot, value: object): void {
    const { names, isLowered } = privateNamesOf(value, this.#scope.base);
    if (names.size === 0 && !isLowered) return;
    const read = (): void => {
      const was = readPrivateFields(value, names);
      this.#privates.push({ spot, names, was });
      for (const [key, held] of was) {
        const field = { value: held, key, holder: spot };
        this.#toWatch.push({ ...field, blamed: spot.blamed ?? field });
      }
    };
    if (!isLowered && this.#privates.length < maxInspected && attempt(read)) return;
    for (const key of isLowered ? ["#fields"] : names) {
      this.#unchecked.push(spot.blamed ?? { value: undefined, key, holder: spot });
    }
  }
}

/** False if `work` says so or throws, as a revoked proxy or a detached buffer makes it. */
function attempt(work: () => unknown): boolean {
  try {
    return work() !== false;
  } catch {
    return false;
  }
}

const shownNames = 20;
const notes = new WeakMap<object, { message: string; stack: string; names: string[] }>();

/** Adds what was not undone to the message of the caller's own error, whose class and code callers may branch on. */
export function namingLeftovers(error: unknown, leftovers: readonly string[]): unknown {
  if (leftovers.length === 0) return error;
  const isWritable = typeof error === "object" && error && kindOf(error) === "error" && Object.isExtensible(error);
  const named = isWritable ? (error as Error) : new LacunaError("invalid", messageOf(error), { cause: error });
  const first = notes.get(named) ?? { message: named.message, stack: String(named.stack), names: [] };
  const names = [...new Set([...first.names, ...leftovers])];
  notes.set(named, { ...first, names });
  const more = names.length > shownNames ? ` and ${names.length - shownNames} more` : "";
  const message = `${first.message}\nNot undone: ${names.slice(0, shownNames).join(", ")}${more}.`;
  const stack = first.stack.replace(first.message ? `: ${first.message}` : /$/m, () => `: ${message}`);
  for (const [key, value] of Object.entries({ message, stack, notUndone: names })) {
    Reflect.defineProperty(named, key, { value, writable: true, configurable: true });
  }
  return named;
}
