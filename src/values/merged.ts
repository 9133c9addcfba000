/** Takes each member from the first source in which it is not undefined. */
export function merged<T extends object>(sources: readonly (T | undefined)[]): T {
  const entries = sources.toReversed().flatMap((source) => Object.entries(source ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T;
}
