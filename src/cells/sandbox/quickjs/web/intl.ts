// An Intl object here is only a recipe: the arguments from which Node makes the real one for each use.
import { collate } from "./collation.ts";
import { define, defineClasses } from "./define.ts";
import { native, pack } from "./native.ts";
import { recipeFor } from "./recipe.ts";

type Method = (recipe: string, ...args: unknown[]) => unknown;

const recipes = new WeakMap<object, string>();
const segmentsPerPage = 1000;

function recipeOf(service: object): string {
  const recipe = recipes.get(service);
  if (recipe === undefined) throw new TypeError("This Intl method was called without its object.");
  return recipe;
}

function segment(recipe: string, value: unknown): object {
  const input = `${value}`;
  const page = (from: number, count: number): Intl.SegmentData[] =>
    native("segment", recipe, input, from, count).map(({ segment, index, ...rest }) => ({
      segment,
      index,
      input,
      ...rest,
    }));
  return {
    containing: (index: unknown): unknown => page(Math.min(Math.max(Number(index) || 0, -1), input.length), 1)[0],
    *[Symbol.iterator](): Generator<Intl.SegmentData> {
      for (let from = 0; from < input.length; ) {
        for (const found of page(from, segmentsPerPage)) {
          from = found.index + found.segment.length;
          yield found;
        }
      }
    },
  };
}

/** Defines a getter that gives a bound function, so that `names.sort(collator.compare)` works. */
function defineBound(prototype: object, name: string, method: Method): void {
  const bound = new WeakMap<object, unknown>();
  define(prototype, {
    get [name](): unknown {
      const recipe = recipeOf(this);
      if (!bound.has(this)) bound.set(this, method.bind(undefined, recipe));
      return bound.get(this);
    },
  });
}

function serviceClass(className: string, methodNames: readonly string[]): { prototype: object } {
  // These three are older than classes: they work without `new`, and their main method is bound.
  const isOld = ["Collator", "DateTimeFormat", "NumberFormat"].includes(className);

  function Service(this: object, locales?: unknown, options?: unknown): object {
    if (!new.target && !isOld) throw new TypeError(`Constructor Intl.${className} requires 'new'`);
    const service = new.target ? this : Object.create(Service.prototype);
    const recipe = recipeFor(className, locales, options);
    native("checkRecipe", recipe);
    recipes.set(service, recipe);
    return service;
  }

  function add(name: string, method: Method): void {
    if (isOld && (name === "format" || name === "compare")) {
      defineBound(Service.prototype, name, method);
      return;
    }
    define(Service.prototype, {
      [name](...args: unknown[]): unknown {
        return method(recipeOf(this), ...args);
      },
    });
  }

  for (const name of ["resolvedOptions", ...methodNames]) {
    add(name, (recipe, first, second) => native("intlMethod", recipe, name, [pack(first), pack(second)]));
  }
  if (className === "Collator") add("compare", (recipe, a, b) => collate(recipe, `${a}`, `${b}`));
  if (className === "Segmenter") add("segment", segment);
  define(Service, {
    supportedLocalesOf: (locales: unknown, options: unknown): unknown =>
      native("supportedLocales", className, pack(locales), pack(options)),
  });
  return Service;
}

function localeClass(getters: readonly string[], methods: readonly string[]): { prototype: object } {
  return class Locale {
    readonly #tag: string;

    static {
      for (const name of getters) {
        define(Locale.prototype, {
          get [name](): unknown {
            return native("localeMember", (this as Locale).#tag, name);
          },
        });
      }
      for (const name of methods) {
        define(Locale.prototype, {
          [name](this: Locale): unknown {
            const value = native("localeMember", this.#tag, name);
            return name === "maximize" || name === "minimize" ? new Locale(value) : value;
          },
        });
      }
    }

    constructor(tag: unknown, options?: unknown) {
      this.#tag = native("localeTag", pack(tag), pack(options));
    }
  };
}

export function makeIntl(): object {
  const { services, localeGetters, localeMethods } = native("intlMembers");
  const classes = Object.fromEntries(services.map(([name, methods]) => [name, serviceClass(name, methods)]));
  const intl = {};
  defineClasses(intl, { ...classes, Locale: localeClass(localeGetters, localeMethods) }, "Intl.");
  define(intl, {
    getCanonicalLocales: (locales: unknown): unknown => native("intlFunction", "getCanonicalLocales", pack(locales)),
    supportedValuesOf: (key: unknown): unknown => native("intlFunction", "supportedValuesOf", pack(key)),
    [Symbol.toStringTag]: "Intl",
  });
  return intl;
}
