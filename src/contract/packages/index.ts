import type { Definition, Shape, Unit } from "../shape.ts";
import { memberDocumentation, typeDocumentation } from "./doc.ts";
import { installed, packageOf } from "./files.ts";
import { memberAt, type Possible, possible } from "./flow.ts";
import { LazyType, ListedType, PackageTypes } from "./lazy.ts";
import { type Declarations, type Library, libraryAt } from "./library.ts";
import type { PackageNames, PackageOrigin } from "./origin.ts";
import type { PackageType } from "./type.ts";

const untyped = new PackageTypes(undefined).unknown;
/** For a package that has private members, when nothing tells which they are: then only methods show. */
const noNames = (name: string): PackageNames => ({ package: name, public: " ", classes: [] });
const shared = new WeakMap<Library, PackageTypes>();

function typesOf(library: Library, built?: PackageNames): PackageTypes {
  const types = shared.get(library) ?? new PackageTypes(library, built);
  shared.set(library, types);
  return types;
}

/** The installed package that declares a type, and the type's places in it. Undefined where it is not installed. */
export function locatePackage(origin: PackageOrigin): { library: Library; origin: PackageOrigin } | undefined {
  const parts = origin.parts.map((part) => ({ ...part, file: installed(part.file) ?? "" }));
  const found = parts.every(({ file }) => file) ? packageOf(parts[0]?.file ?? "") : undefined;
  if (!found) return undefined;
  const library = libraryAt(found.folder.replace(/\/node_modules\/(@[^/]+\/)?[^/]+$/, ""), found.name);
  library.include(parts.map(({ file }) => file));
  return { library, origin: { ...origin, parts } };
}

/** The types of the packages that an agent's class uses. */
export class Packages {
  readonly #listed = new Map<Definition, ListedType>();
  readonly #named = new Map<string, LazyType>();
  readonly #used = new Set<PackageTypes>();

  /** Notes a unit's package types, without reading any. */
  add(definitions: readonly Definition[], unit?: Unit): void {
    for (const definition of definitions) {
      const { package: origin, name } = definition;
      if (!origin || this.#listed.has(definition)) continue;
      const built = unit?.packages?.find((names) => names.package === origin.name) ?? noNames(origin.name);
      const located = locatePackage(origin);
      const types = located ? typesOf(located.library, built) : new PackageTypes(undefined, built);
      this.#used.add(types);
      this.#listed.set(definition, new ListedType(types, name, located?.origin ?? origin));
    }
  }

  /** Undefined unless a package, or Node, declares this type and it is more than data. */
  typeOf(shape: Shape): PackageType | undefined {
    if (shape.kind === "builtin" && !shape.standard) {
      return this.#lazy("node:events", shape.name, (declarations) => declarations.globalType(shape.name));
    }
    if (shape.kind !== "ref" || !shape.to.library) return undefined;
    this.add([shape.to]);
    return this.#listed.get(shape.to) ?? (shape.to.type.kind === "opaque" ? untyped : undefined);
  }

  /** The type of a module that `imports` lists. */
  moduleType(name: string): PackageType {
    return this.#lazy(name, "", (declarations) => declarations.moduleType());
  }

  #lazy(module: string, name: string, find: (declarations: Declarations) => Possible["types"]): LazyType {
    const key = `${module} ${name}`;
    let type = this.#named.get(key);
    if (!type) {
      const types = typesOf(libraryAt(process.cwd(), module));
      type = new LazyType(types, (declarations) => possible(declarations, find(declarations)));
      this.#used.add(types);
      this.#named.set(key, type);
    }
    return type;
  }

  /** The docs of a package's type that the contract names, or of the member at the end of `steps`. */
  docOf(definition: Definition, steps: string[]): string | undefined {
    return this.#listed.get(definition)?.docAt(steps);
  }

  /** The docs of an object's class, if one of the packages declares it. */
  docOfInstance(object: object): string | undefined {
    for (const types of this.#used) for (const type of types.classesOf(object)) return type.doc(object);
    return undefined;
  }

  /** The docs of `Type`, `Namespace.Type` or `Type.member` in any of the packages. */
  docOfName(path: string): string | undefined {
    const steps = path.replace(/<.*>/, "").split(".");
    const recentFirst = [...this.#used].sort((a, b) => (b.documented?.order ?? 0) - (a.documented?.order ?? 0));
    for (const types of recentFirst) {
      const text = types.show((declarations) => {
        for (let count = steps.length; count > 0; count--) {
          const [symbol] = declarations.named(steps.slice(0, count).join("."), types.documented?.file);
          if (!symbol) continue;
          if (count === steps.length) return typeDocumentation(declarations, symbol);
          const type = possible(declarations, [declarations.checker.getDeclaredTypeOfSymbol(symbol)]);
          const member = memberAt(declarations, type, steps.slice(count));
          if (member) return memberDocumentation(declarations, member);
        }
        return undefined;
      });
      if (text !== undefined) return text;
    }
    return undefined;
  }
}
