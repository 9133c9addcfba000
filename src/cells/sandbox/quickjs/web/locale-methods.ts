// QuickJS has most of these methods, but they ignore the locale and the options.
import { collate } from "./collation.ts";
import { define } from "./define.ts";
import { native, pack } from "./native.ts";
import { recipeFor } from "./recipe.ts";

const defaultCollator = recipeFor("Collator", undefined, undefined);

function stringOf(self: unknown): string {
  if (self === undefined || self === null) throw new TypeError(`A method of strings was called on ${self}.`);
  return `${self}`;
}

export function mendLocaleMethods(): void {
  for (const { prototype } of [Number, BigInt]) {
    const unbox: () => unknown = prototype.valueOf;
    define(prototype, {
      toLocaleString(locales?: unknown, options?: unknown): unknown {
        return native("intlMethod", recipeFor("NumberFormat", locales, options), "format", [pack(unbox.call(this))]);
      },
    });
  }
  for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
    define(prototype, {
      toLocaleString(this: ArrayLike<number | null>, locales?: string, options?: object): string {
        return Array.from(this, (item) => item?.toLocaleString(locales, options)).join();
      },
    });
  }
  for (const name of ["toLocaleLowerCase", "toLocaleUpperCase"]) {
    define(String.prototype, {
      [name](locales?: unknown): string {
        return native("changeCase", name, stringOf(this), pack(locales));
      },
    });
  }
  define(String.prototype, {
    localeCompare(other: unknown, locales?: unknown, options?: unknown): number {
      const isDefault = locales === undefined && options === undefined;
      return collate(isDefault ? defaultCollator : recipeFor("Collator", locales, options), stringOf(this), `${other}`);
    },
  });
}
