import type { Shape, Signature } from "../../contract/shape.ts";
import { nearest } from "../../values/nearest.ts";
import { samples } from "./builtins.ts";
import { describe } from "./describe.ts";
import {
  contentOf,
  isDeclared,
  isPromise,
  isSame,
  itemsOf,
  kindOf,
  knownProperties,
  literalOf,
  objectOf,
  partsOf,
  propertyOf,
  unknown,
  valuesOf,
  written,
} from "./inferred.ts";
import { heldBy, mayBe } from "./members.ts";

/** What the parameter at `index` takes, or undefined when there is none. */
export function parameterAt({ parameters }: Signature, index: number): Shape | undefined {
  const last = parameters.at(-1);
  if (last?.rest && index >= parameters.length - 1) return contentOf(last.type) ?? unknown;
  return parameters[index] && heldBy(parameters[index]);
}

function mayBeLeftOut(shape: Shape): boolean {
  return partsOf(shape).some((part) => /nothing|unknown/.test(kindOf(part)));
}

/** Why the arguments certainly do not fit. With `spread`, more of them follow. */
export function callMismatch(signature: Signature, args: readonly Shape[], spread: boolean): string | undefined {
  const { parameters } = signature;
  if (!parameters.at(-1)?.rest && args.length > parameters.length) {
    return `it takes ${parameters.length} arguments, not ${args.length}`;
  }
  for (const [index, arg] of args.entries()) {
    const name = parameters[Math.min(index, parameters.length - 1)]?.name ?? "";
    const problem = mismatch(arg, parameterAt(signature, index) ?? unknown, name);
    if (problem) return problem;
  }
  const missing = parameters
    .slice(args.length)
    .find((parameter) => !parameter.rest && !mayBeLeftOut(heldBy(parameter)));
  return missing && !spread ? `\`${missing.name}\` is missing` : undefined;
}

/** Why no value of `source` can be a `target`. */
export function mismatch(source: Shape, target: Shape, path: string, depth = 0): string | undefined {
  if (source === target || depth > 5) return undefined;
  const wrong = (): string =>
    `\`${path}\` must be ${describe(target)}, not ${describe(source)}${isPromise(source) ? ": add `await`" : ""}`;
  if (source === written.null || source === written.undefined) return mayBeLeftOut(target) ? undefined : wrong();
  const reasons: string[] = [];
  for (const from of valuesOf(source)) {
    for (const to of valuesOf(target)) {
      const reason = partMismatch(from, to, path, depth);
      if (!reason) return undefined;
      reasons.push(reason === true ? "" : reason);
    }
  }
  return reasons.length > 0 ? reasons.find(Boolean) || wrong() : undefined;
}

/** True when the two differ outright, and text when they differ inside. */
function partMismatch(from: Shape, to: Shape, path: string, depth: number): string | boolean | undefined {
  const [given, wanted] = [kindOf(from), kindOf(to)];
  if (given === "unknown" || wanted === "unknown" || given === "iterator" || isSame(from, to)) return false;
  if (wanted === "object") return objectMismatch(from, to, path, depth);
  if (given !== wanted) return !mayExtend(from, samples[wanted]);
  if (literalOf(to) !== undefined) return literalOf(from) !== undefined && literalOf(from) !== literalOf(to);
  if (wanted !== "array" && wanted !== "set") return false;
  const content = contentOf(to) ?? unknown;
  return (itemsOf(from) ?? [contentOf(from) ?? unknown])
    .map((item, index) => {
      const expected = itemsOf(from) && itemsOf(to)?.[index];
      return mismatch(item, expected ?? content, `${path}[${index}]`, depth + 1);
    })
    .find(Boolean);
}

/** A developer's class may extend a built-in one, and then has all of its members. */
function mayExtend(shape: Shape, sample: object = {}): boolean {
  if ((knownProperties(shape)?.length ?? 0) <= 5) return false;
  return Object.getOwnPropertyNames(sample).every((name) => name === "constructor" || propertyOf(shape, name));
}

function objectMismatch(from: Shape, to: Shape, path: string, depth: number): string | boolean | undefined {
  const wanted = knownProperties(to) ?? [];
  const required = wanted.filter((property) => !mayBeLeftOut(heldBy(property)));
  const sample = samples[kindOf(from)];
  if (sample) {
    if (contentOf(to) && kindOf(from) === "array") return false;
    return !wanted.some(({ name }) => name in sample) || required.some(({ name }) => !(name in sample));
  }
  const given = knownProperties(from);
  if (!given) return false;
  if (objectOf(to)?.calls.length) return objectOf(from)?.calls.length === 0;
  // An index signature, which a literal with a spread has too, stands for members that are not known.
  const isOpen = contentOf(from) !== undefined;
  if (isDeclared(from)) return !isOpen && !mayBe(from, to) && required.some(({ name }) => !propertyOf(from, name));
  const absent = wanted.map(({ name }) => name).filter((name) => !propertyOf(from, name));
  for (const { name, type } of given) {
    const property = propertyOf(to, name);
    const expected = property ? heldBy(property) : contentOf(to);
    const problem = expected && mismatch(type, expected, `${path}.${name}`, depth + 1);
    if (problem) return problem;
    const near = expected ? undefined : nearest(name, absent);
    if (near) return `\`${path}\` has no member \`${name}\`; did you mean \`${near}\`?`;
    if (!expected && !isOpen && absent.length === wanted.length) return `\`${path}\` has no member \`${name}\``;
  }
  const missing = isOpen ? undefined : required.find(({ name }) => absent.includes(name));
  return missing && `\`${path}.${missing.name}\` is missing`;
}
