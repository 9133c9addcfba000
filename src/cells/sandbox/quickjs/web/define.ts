/** Adds or replaces members in the way of built-in ones, which loops over an object's keys do not list. */
export function define(target: object, members: object): void {
  for (const key of Reflect.ownKeys(members)) {
    Object.defineProperty(target, key, { ...Object.getOwnPropertyDescriptor(members, key), enumerable: false });
  }
}

/** Defines classes under their keys. The names are set here, since a bundler renames a class that shadows a global. */
export function defineClasses(target: object, classes: Record<string, { prototype: object }>, tagPrefix = ""): void {
  for (const [name, made] of Object.entries(classes)) {
    Object.defineProperty(made, "name", { value: name });
    Object.defineProperty(made.prototype, Symbol.toStringTag, { value: tagPrefix + name, configurable: true });
  }
  define(target, classes);
}

/** Converts as the web's functions do: a symbol is refused, and half of a surrogate pair is replaced. */
export function wellFormed(value: unknown): string {
  return `${value}`.toWellFormed();
}

export function typeError(code: string, message: string): TypeError {
  return Object.assign(new TypeError(message), { code });
}
