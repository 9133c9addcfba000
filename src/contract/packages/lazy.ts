import { isObject, own } from "../../values/walk.ts";
import { type Documentation, documentation, memberDocumentation } from "./doc.ts";
import { indexOf, memberAt, memberOf, type Outcome, outcomeOf, type Possible, possible } from "./flow.ts";
import type { Declarations, Library } from "./library.ts";
import { classNames, KnownNames } from "./names.ts";
import type { PackageNames, PackageOrigin } from "./origin.ts";
import { isSettingsName, revealsSecret } from "./secrets.ts";
import type { PackageType } from "./type.ts";
import { isData, isMemberName } from "./visibility.ts";

type Find = (declarations: Declarations) => Possible;

/** A cell can ask for any number of names that do not exist. */
const mostRemembered = 5000;

/** What the types of one package share. Without a `library` its declarations are absent, and only `names` are known. */
export class PackageTypes {
  readonly library: Library | undefined;
  /** The type of a value of which nothing is known, except that it came out of this package. */
  readonly unknown: LazyType = new LazyType(this, () => ({ types: [], open: true }), true);
  /** What `doc()` showed last. A type's name in the next `doc()` most likely comes from there. */
  documented: { file: string | undefined; order: number } | undefined;
  readonly #built: PackageNames | undefined;
  readonly #interned = new WeakMap<Declarations, Map<string, LazyType>>();
  readonly #classes = new Map<string, LazyType | undefined>();
  #names: { from: PackageNames; known: KnownNames } | undefined;

  constructor(library: Library | undefined, built?: PackageNames) {
    this.library = library;
    this.#built = built;
  }

  /** Equal types share one object, so that a chain of calls that returns to its start has nothing new to read. */
  intern(declarations: Declarations, found: Possible, find: Find): LazyType {
    if (found.open && found.types.length === 0 && !found.symbol) return this.unknown;
    const interned = this.#interned.get(declarations) ?? new Map<string, LazyType>();
    this.#interned.set(declarations, interned);
    const key = `${found.types.map(({ id }) => id).sort()} ${found.open} ${found.symbol?.id}`;
    const type = interned.get(key) ?? new LazyType(this, find, found.open, { declarations, found });
    interned.set(key, type);
    return type;
  }

  /** The declarations that have the names of an object's classes, the nearest first. */
  *classesOf(object: object): Iterable<LazyType> {
    for (const name of classNames(object)) {
      if (!this.#classes.has(name)) {
        const find: Find = (declarations) => {
          const { checker } = declarations;
          const symbols = [name, name.replace(/Impl$/, "")].map((one) => declarations.named(one));
          const named = (symbols.find((some) => some.length > 0) ?? []).map((symbol) =>
            checker.getDeclaredTypeOfSymbol(symbol),
          );
          return possible(declarations, named.length > 0 ? named : declarations.globalType(name));
        };
        const exists = name !== "Object" && this.library?.read((declarations) => find(declarations).types.length > 0);
        this.#classes.set(name, exists ? new LazyType(this, find, false) : undefined);
      }
      const type = this.#classes.get(name);
      if (type) yield type;
    }
  }

  show(write: (declarations: Declarations) => Documentation | undefined): string | undefined {
    const shown = this.library?.read(write);
    if (shown) this.documented = { file: shown.file, order: performance.now() };
    return shown?.text;
  }

  allowsByName(object: object, name: string): boolean {
    const from = this.library?.names() ?? this.#built;
    // A package that declares nothing has only its underscores to tell what is private.
    if (!from?.public) return true;
    if (this.#names?.from !== from) this.#names = { from, known: new KnownNames(from) };
    return this.#names.known.allows(object, name);
  }
}

/** A type whose members are read when first asked for. The answers outlive the compiler's process. */
export class LazyType implements PackageType {
  protected readonly package: PackageTypes;
  readonly #find: Find;
  readonly #members = new Map<string, LazyType | "hidden" | undefined>();
  readonly #steps = new Map<string, LazyType | undefined>();
  #open: boolean | undefined;
  #last: { declarations: Declarations; found: Possible } | undefined;

  constructor(from: PackageTypes, find: Find, open?: boolean, last?: { declarations: Declarations; found: Possible }) {
    this.package = from;
    this.#find = find;
    this.#open = open;
    this.#last = last;
  }

  member(object: object, name: string): PackageType | undefined {
    if (isData(object)) {
      const declared = this.declared(name);
      const isSettings = isSettingsName(name) && declared !== undefined && revealsSecret(object, name);
      if (declared === "hidden" || isSettings || name === "__proto__") return undefined;
      return declared ?? this.#indexed(name) ?? this.package.unknown;
    }
    if (!isMemberName(name)) return undefined;
    const found = this.declared(name) ?? this.#undeclared(object, name);
    return found === "hidden" || (found && revealsSecret(object, name)) ? undefined : found;
  }

  outcome(how: Outcome | "throw"): PackageType {
    if (how === "throw") return this.package.unknown;
    return this.#step(how, (declarations, from) => outcomeOf(declarations, from, how)) ?? this.package.unknown;
  }

  doc(object: object): string | undefined {
    // Where a type parameter decides the type, the object's class says more.
    const [ofClass] = typeof object === "object" && this.#isOpen() ? this.package.classesOf(object) : [];
    const shown = this.package.show((declarations) =>
      documentation(declarations, (ofClass ?? this).found(declarations)),
    );
    return shown ?? this.#listing(object);
  }

  /** For an object with no declaration to show. */
  #listing(object: object): string | undefined {
    if (isData(object)) return undefined;
    const names = new Set<string>();
    for (let holder = object; holder && holder !== Object.prototype && holder !== Function.prototype; ) {
      for (const name of Object.getOwnPropertyNames(holder)) names.add(name);
      holder = Object.getPrototypeOf(holder);
    }
    const isOwn = (name: string): boolean => typeof object !== "function" || !/^(name|length)$/.test(name);
    const shown = [...names].filter((name) => isOwn(name) && this.member(object, name)).slice(0, 400);
    const what = typeof object === "function" ? "a function" : "an object";
    return `// This is ${what} whose declarations are not available.${shown.length > 0 ? ` It has: ${shown.join(", ")}` : ""}`;
  }

  protected found(declarations: Declarations): Possible {
    if (this.#last?.declarations !== declarations) this.#last = { declarations, found: this.#find(declarations) };
    return this.#last.found;
  }

  /** Undefined if the type has no such member. */
  declared(name: string): LazyType | "hidden" | undefined {
    if (this === this.package.unknown || this.#members.has(name)) return this.#members.get(name);
    const type = this.package.library?.read((declarations) => {
      const found = memberOf(declarations, this.found(declarations), name);
      if (typeof found !== "object") return found;
      return this.package.intern(declarations, found, (later) => orUnknown(memberOf(later, this.found(later), name)));
    });
    if (type || this.#members.size < mostRemembered) this.#members.set(name, type);
    return type;
  }

  #undeclared(object: object, name: string): LazyType | "hidden" | undefined {
    const { unknown } = this.package;
    if (isLanguages(object, name)) return undefined;
    // Every type has these, so packages seldom declare their own. A name such as `content-type` is a key, not a member.
    if (name === "toString" || name === "valueOf" || (name.includes("-") && Object.hasOwn(object, name)))
      return unknown;
    // The object may be of a subclass, or of a class that a type parameter stood for.
    for (const type of this.package.classesOf(object)) {
      const declared = type.declared(name) ?? type.#indexed(name);
      if (declared) return declared;
    }
    // Errors are given fields such as `code` and `status` as they are made, which few packages declare.
    if (object instanceof Error && Object.hasOwn(object, name) && !isObject(own(object, name))) return unknown;
    const indexed = this.#indexed(name);
    if (indexed) return indexed;
    return this.#isOpen() && (/^\d+$/.test(name) || this.package.allowsByName(object, name)) ? unknown : undefined;
  }

  #indexed(name: string): LazyType | undefined {
    const key = /^\d+$/.test(name) ? "number" : "string";
    return this.#step(key, (declarations, from) => indexOf(declarations, from, key));
  }

  #isOpen(): boolean {
    this.#open ??= this.package.library?.read((declarations) => this.found(declarations).open);
    return this.#open ?? true;
  }

  #step(key: string, take: (declarations: Declarations, from: Possible) => Possible | undefined): LazyType | undefined {
    if (this === this.package.unknown || this.#steps.has(key)) return this.#steps.get(key);
    const type = this.package.library?.read((declarations) => {
      const found = take(declarations, this.found(declarations));
      return found && this.package.intern(declarations, found, (later) => orUnknown(take(later, this.found(later))));
    });
    this.#steps.set(key, type);
    return type;
  }
}

/** A type that the developer's code names. The contract lists its members, so `Pick` and `Omit` hold. */
export class ListedType extends LazyType {
  readonly #names: Set<string>;
  readonly #origin: PackageOrigin;
  readonly #name: string;

  constructor(from: PackageTypes, name: string, origin: PackageOrigin) {
    super(from, (declarations) => {
      const parts = origin.parts.map((part) => declarations.typeAt(part) ?? declarations.checker.getAnyType());
      return possible(declarations, parts);
    });
    this.#names = new Set(origin.members);
    this.#origin = origin;
    this.#name = name;
  }

  override member(object: object, name: string): PackageType | undefined {
    if (!this.#names.has(name))
      return this.#origin.indexed || /^\d+$/.test(name) ? super.member(object, name) : undefined;
    if (revealsSecret(object, name)) return undefined;
    const declared = this.declared(name);
    return typeof declared === "object" ? declared : this.package.unknown;
  }

  override doc(object: object | undefined): string | undefined {
    const names = [...this.#names].filter((name) => !object || !revealsSecret(object, name));
    const shown = this.package.show((declarations) =>
      documentation(declarations, this.found(declarations), { name: this.#name, members: names }),
    );
    return shown ?? `// ${this.#name}, from "${this.#origin.name}", has: ${names.slice(0, 400).join(", ")}`;
  }

  /** The docs of the member at the end of a path of members. */
  docAt(steps: string[]): string | undefined {
    if (steps[0] === undefined) return this.doc(undefined);
    if (!this.#names.has(steps[0])) return undefined;
    return this.package.show((declarations) => {
      const member = memberAt(declarations, this.found(declarations), steps);
      return member && memberDocumentation(declarations, member);
    });
  }
}

function orUnknown(found: Possible | "hidden" | undefined): Possible {
  return typeof found === "object" ? found : { types: [], open: true };
}

/** Whether every object or function has this member. */
function isLanguages(object: object, name: string): boolean {
  const base = typeof object === "function" ? Function.prototype : Object.prototype;
  return name in base && Reflect.get(object, name) === Reflect.get(base, name);
}
