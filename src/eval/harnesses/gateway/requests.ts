// Each request repeats the one before it, so a step keeps only what is new. Nothing is lost.
import { isDeepStrictEqual } from "node:util";
import type { Trajectory } from "../../../trace/atif.ts";
import { isObject, type Loose } from "../../../trace/loose.ts";

/** A step's `extra.request`. */
export interface SavedRequest {
  path: string;
  /** Of a list that `shared` gives a number for, only the later items. */
  body: Loose;
  /** What is as in the request before: a whole member, or this many items at the start of a list. */
  shared: Record<string, true | number>;
}

export function saveRequest(path: string, whole: Loose, before: Loose = {}): SavedRequest {
  const shared: [string, true | number][] = [];
  const body = Object.entries(whole).flatMap(([name, value]) => {
    const earlier = before[name];
    if (!Array.isArray(value) || !Array.isArray(earlier)) {
      if (!isDeepStrictEqual(value, earlier)) return [[name, value]];
      shared.push([name, true]);
      return [];
    }
    let count = 0;
    while (count < value.length && isDeepStrictEqual(value[count], earlier[count])) count++;
    shared.push([name, count]);
    return [[name, value.slice(count)]];
  });
  return { path, body: Object.fromEntries(body), shared: Object.fromEntries(shared) };
}

/** The requests that the gateway sent for a trajectory's own steps, whole and in order. */
export function* requestsOf({ steps }: Trajectory): Generator<{ path: string; body: Record<string, unknown> }> {
  let before: Loose = {};
  for (const { extra } of steps) {
    if (!isObject(extra?.request)) continue;
    const { path, body, shared } = extra.request as unknown as SavedRequest;
    const taken = Object.entries(shared).map(([name, count]) => [
      name,
      count === true ? before[name] : [...(before[name] as unknown[]).slice(0, count), ...(body[name] as unknown[])],
    ]);
    before = { ...body, ...Object.fromEntries(taken) };
    yield { path, body: before };
  }
}
