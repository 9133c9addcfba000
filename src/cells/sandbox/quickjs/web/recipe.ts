import { pack } from "./native.ts";

type Options = Record<string, unknown> | undefined;

interface Recipe {
  className: string;
  locales: unknown;
  /** The keys and values of the options, in turn. */
  options: unknown[];
  json: string;
}

/** A sort passes equal arguments to `localeCompare` for each pair, and packing them would take most of its time. */
let last: Recipe | undefined;

function hasOptions(known: readonly unknown[], options: Options): boolean {
  let at = 0;
  for (const key in options) {
    if (known[at++] !== key || known[at++] !== options[key]) return false;
  }
  return at === known.length;
}

/** The text from which Node makes an Intl object. */
export function recipeFor(className: string, locales: unknown, options: unknown): string {
  const isWellTyped = options === undefined || (typeof options === "object" && options !== null);
  if (isWellTyped && last?.className === className && last.locales === locales) {
    if (hasOptions(last.options, options as Options)) return last.json;
  }
  const json = JSON.stringify([className, pack(locales), pack(options)]);
  const entries: unknown[] = [];
  for (const key in options as Options) entries.push(key, Reflect.get(Object(options), key));
  // An object among the arguments could change before the next call.
  const isFixed = isWellTyped && [locales, ...entries].every((value) => typeof value !== "object");
  last = isFixed ? { className, locales, options: entries, json } : undefined;
  return json;
}
