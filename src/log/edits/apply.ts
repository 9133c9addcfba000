import type { Json } from "../../values/message.ts";

export type Path = (string | number)[];

/**
 * A piece of a new array or string: an index in the old one, a stretch of the old one, or new content. A stretch with a
 * negative length runs backwards from its start.
 */
export type Run = number | [start: number, length: number] | { add: Json[] | string };

/** One change, to the value at the path `at`. Edits apply in order, so a path leads through what the earlier ones made. */
export type Edit =
  | { at: Path; to: Json }
  | { at: Path; gone: true }
  /** Rebuilds an array or a string. For an object it rebuilds the list of keys, which puts them in a new order. */
  | { at: Path; runs: Run[] };

type Container = Json[] | { [key: string]: Json };

/** The children of a container that this draft has copied, and so may change. */
type Copied = Map<string | number, Copied>;

/** `json` after the edits. It shares what they leave alone, and copies a container once however many edits reach it. */
export function applyEdits(json: Json, edits: Iterable<Edit>): Json {
  const root: Json[] = [json];
  const top: Copied = new Map();
  for (const edit of edits) {
    let parent: Container = root;
    let copied = top;
    let key: string | number = 0;
    for (const next of edit.at) {
      [parent, copied] = writable(parent, key, copied);
      key = next;
    }
    if ("runs" in edit && isAppend(edit.runs, Reflect.get(parent, key))) {
      const list = writable(parent, key, copied)[0] as Json[];
      for (const item of (edit.runs[1] as { add: Json[] }).add) list.push(item);
      continue;
    }
    // Rebuilding can move a child or repeat it, so nothing beneath counts as copied any more.
    copied.delete(key);
    if ("gone" in edit) Reflect.deleteProperty(parent, key);
    else put(parent, key, "to" in edit ? edit.to : rebuilt(Reflect.get(parent, key), edit.runs));
  }
  return root[0] as Json;
}

function writable(parent: Container, key: string | number, copied: Copied): [Container, Copied] {
  if (!copied.has(key)) {
    const child: unknown = Object.hasOwn(parent, key) ? Reflect.get(parent, key) : undefined;
    if (typeof child !== "object" || !child) throw new Error("A saved edit does not fit the value that it changes.");
    put(parent, key, Array.isArray(child) ? child.slice() : { ...child });
    copied.set(key, new Map());
  }
  return [Reflect.get(parent, key), copied.get(key) as Copied];
}

function put(parent: Container, key: string | number, value: Json): void {
  if (key !== "__proto__") Reflect.set(parent, key, value);
  else Object.defineProperty(parent, key, { value, writable: true, enumerable: true, configurable: true });
}

function isAppend([kept, added, more]: Run[], old: Json): boolean {
  const keepsAll = Array.isArray(old) && Array.isArray(kept) && kept[0] === 0 && kept[1] === old.length;
  return keepsAll && typeof added === "object" && "add" in added && more === undefined;
}

function rebuilt(old: Json, runs: Run[]): Json {
  if (typeof old === "string") return runs.reduce((text: string, run) => text + piece(old, run), "");
  if (Array.isArray(old)) return runs.flatMap((run) => piece(old, run));
  const object = old as Record<string, Json>;
  const keys = rebuilt(Object.keys(object), runs) as string[];
  return Object.fromEntries(keys.map((key) => [key, object[key] as Json]));
}

function piece<T extends Json[] | string>(old: T, run: Run): T {
  if (typeof run === "number") return old.slice(run, run + 1) as T;
  if (!Array.isArray(run)) return run.add as T;
  const [start, length] = run;
  return (
    length < 0 ? (old.slice(start + length + 1, start + 1) as Json[]).reverse() : old.slice(start, start + length)
  ) as T;
}
