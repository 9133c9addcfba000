// Compares and measures JSON without writing it out. The order of keys counts.
import type { Json } from "../../values/message.ts";

export type JsonObject = { [key: string]: Json };

export function isObject(json: Json | undefined): json is JsonObject {
  return typeof json === "object" && json !== null && !Array.isArray(json);
}

export function equal(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) {
    if (!Array.isArray(b) || a.length !== b.length) return false;
    for (let i = 0; i < a.length; i++) if (!equal(a[i], b[i])) return false;
    return true;
  }
  if (!isObject(a) || !isObject(b)) return false;
  const keys = Object.keys(b);
  let count = 0;
  for (const key in a) if (key !== keys[count++] || !equal(a[key], b[key])) return false;
  return count === keys.length;
}

/** About the length of the JSON text. Counting stops once it is past `limit`. */
export function sizeOf(json: unknown, limit = Number.POSITIVE_INFINITY): number {
  if (typeof json === "string") return json.length + 2;
  if (typeof json !== "object" || !json) return 4;
  let size = 2;
  if (Array.isArray(json))
    for (let i = 0; i < json.length && size <= limit; i++) size += 1 + sizeOf(json[i], limit - size);
  else
    for (const key in json) {
      size += key.length + 4 + sizeOf((json as JsonObject)[key], limit - size);
      if (size > limit) break;
    }
  return size;
}

/** Gives a function that numbers values from 0, so that equal values and no others get the same number. */
export function numbering(): (json: Json) => number {
  const byHash = new Map<number, number>();
  const seen: Json[] = [];
  return (json) => {
    for (let hash = hashOf(json, 0); ; hash = mix(hash, 1)) {
      const number = byHash.get(hash);
      if (number === undefined) byHash.set(hash, seen.push(json) - 1);
      if (number === undefined || equal(seen[number], json)) return number ?? seen.length - 1;
    }
  };
}

function mix(hash: number, code: number): number {
  const product = Math.imul(hash ^ code, 0x5bd1e995);
  return (product ^ (product >>> 15)) + 1;
}

function hashOf(json: Json, seed: number): number {
  let hash = seed;
  if (Array.isArray(json)) for (const item of json) hash = hashOf(item, hash);
  else if (isObject(json)) for (const key in json) hash = hashOf(json[key] as Json, hashOf(key, hash));
  else {
    const text = String(json);
    for (let i = 0; i < text.length; i++) hash = mix(hash, text.charCodeAt(i));
  }
  return mix(hash, 0x10000);
}
