// Checks of what a guest sends.

export function text(value: unknown, maxChars = Infinity): string {
  if (typeof value !== "string") throw new TypeError("Expected a string.");
  if (value.length <= maxChars) return value;
  throw new RangeError(`This takes at most ${maxChars} characters in a cell, not ${value.length}. Pass less at once.`);
}

export function number(value: unknown): number {
  if (typeof value !== "number") throw new TypeError("Expected a number.");
  return value;
}

export function list(value: unknown, maxItems = 2 ** 20): unknown[] {
  if (!Array.isArray(value)) throw new TypeError("Expected an array.");
  if (value.length <= maxItems) return value;
  throw new RangeError(`This takes at most ${maxItems} items in a cell, not ${value.length}. Pass fewer at once.`);
}

export function oneOf<Name extends string>(value: unknown, allowed: readonly Name[]): Name {
  if (allowed.includes(value as Name)) return value as Name;
  throw new TypeError(`Expected one of ${allowed.join(", ")}.`);
}

/** Undoes `pack` of web/native.ts. */
export function unpack(packed: unknown, depth = 0): unknown {
  if (typeof packed === "string") return text(packed, 2 ** 20);
  if (typeof packed !== "object" || packed === null) return packed;
  if (depth > 1) throw new TypeError("Expected a string or a number.");
  const [kind, content] = list(packed);
  switch (oneOf(kind, ["undefined", "number", "bigint", "list", "record"])) {
    case "undefined":
      return undefined;
    case "number":
      return Number(text(content));
    case "bigint":
      return BigInt(text(content, 100_000));
    case "list":
      return list(content, 10_000).map((item) => unpack(item, depth + 1));
    case "record": {
      const entries = list(content, 1000).map((entry) => [text(list(entry)[0]), unpack(list(entry)[1], depth + 1)]);
      // V8 would count up to a `length` in a list of locales, and nothing can interrupt that.
      return Object.fromEntries(entries.filter(([key]) => key !== "length"));
    }
  }
}
