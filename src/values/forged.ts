const forged = new WeakSet<object>();

/** Notes that a cell gave an object its prototype by hand, so that no constructor vouches for it. */
export function forge<T>(value: T): T {
  if (typeof value === "object" && value !== null) forged.add(value);
  return value;
}

export const isForged = (value: object): boolean => forged.has(value);
