import type { Json } from "../../values/message.ts";
import type { Edit, Path, Run } from "./apply.ts";
import { equal, isObject, type JsonObject, numbering, sizeOf } from "./json.ts";
import { matches, type Sequence } from "./matches.ts";

/** What an edit or a reference takes up. A value that is no larger is written out. */
const overhead = 16;
/** Strings are compared natively, this many characters at a time. */
const chunk = 4096;
const none = -1;

/** The edits that turn `before` into `after`, which are none if they are equal. They may share values with `after`. */
export function difference(before: Json, after: Json): Edit[] {
  const edits: Edit[] = [];
  compare(before, after, [], edits);
  return edits;
}

function compare(before: Json, after: Json, path: Path, edits: Edit[]): void {
  if (before === after) return;
  const start = edits.length;
  if (typeof before === "string" && typeof after === "string")
    edits.push({ at: [...path], runs: textRuns(before, after) });
  else if (Array.isArray(before) && Array.isArray(after)) compareArrays(before, after, path, edits);
  else if (isObject(before) && isObject(after)) compareObjects(before, after, path, edits);
  else return void edits.push({ at: [...path], to: after });
  if (edits.length === start) return;
  const cost = sizeOf(edits.slice(start)) - sizeOf(path) - overhead;
  if (sizeOf(after, cost) <= cost) edits.splice(start, edits.length, { at: [...path], to: after });
}

function compareObjects(before: JsonObject, after: JsonObject, path: Path, edits: Edit[]): void {
  const [old, keys] = [Object.keys(before), Object.keys(after)];
  const sameKeys = equal(old, keys);
  if (!sameKeys) for (const key of old) if (!Object.hasOwn(after, key)) edits.push({ at: [...path, key], gone: true });
  for (const key of keys) {
    path.push(key);
    if (sameKeys || Object.hasOwn(before, key)) compare(before[key] as Json, after[key] as Json, path, edits);
    else edits.push({ at: [...path], to: after[key] as Json });
    path.pop();
  }
  if (sameKeys) return;
  // An object puts keys that are integers first, so only an object can tell the order that those edits leave.
  const left = [...old.filter((key) => Object.hasOwn(after, key)), ...keys];
  const order = Object.keys(Object.fromEntries(left.map((key) => [key, 0])));
  if (!equal(order, keys)) edits.push({ at: [...path], runs: arrayRuns(sourcesOf(order, keys), keys) });
}

function compareArrays(before: Json[], after: Json[], path: Path, edits: Edit[]): void {
  const sources = sourcesOf(before, after);
  const changed = pairChanged(sources, before, after);
  if (before.length !== after.length || sources.some((source, index) => source !== index))
    edits.push({ at: [...path], runs: arrayRuns(sources, after) });
  for (const index of changed) {
    path.push(index);
    compare(before[sources[index] as number] as Json, after[index] as Json, path, edits);
    path.pop();
  }
}

/** For each item of `after`, the index of an equal one in `before`, or `none`. */
function sourcesOf(before: Json[], after: Json[]): number[] {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && equal(before[head], after[head])) head++;
  while (head + tail < most && equal(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const shift = before.length - after.length;
  const sources = after.map((_, index) => (index < head ? index : index >= after.length - tail ? index + shift : none));
  const [old, fresh] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  if (old.length * fresh.length <= 1) return sources;
  const numberOf = numbering();
  movedFrom(old.map(numberOf), fresh.map(numberOf)).forEach((source, index) => {
    if (source !== none) sources[head + index] = head + source;
  });
  return sources;
}

function movedFrom(old: number[], fresh: number[]): number[] {
  const sequence = (items: number[]): Sequence => ({ length: items.length, at: (index) => items[index] as number });
  const reversed = fresh.length === old.length && fresh.every((item, index) => item === old.at(-1 - index));
  if (reversed) return fresh.map((_, index) => old.length - 1 - index);
  const sources = fresh.map(() => none);
  for (const { from, to, length } of matches(sequence(old), sequence(fresh)))
    for (let i = 0; i < length; i++) sources[to + i] = from + i;
  const anywhere = new Map(old.map((item, index) => [item, index]));
  fresh.forEach((item, index) => {
    if (sources[index] !== none) return;
    const previous = sources[index - 1] ?? none;
    sources[index] =
      [previous + 1, index, previous - 1].find((near) => old[near] === item) ?? anywhere.get(item) ?? none;
  });
  return sources;
}

/** Gives each large item that has no source an old one that is left over, most likely its earlier self. */
function pairChanged(sources: number[], before: Json[], after: Json[]): number[] {
  if (!sources.includes(none)) return [];
  const used = new Uint8Array(before.length);
  for (const source of sources) if (source !== none) used[source] = 1;
  const open = [...sources.keys()].filter((i) => sources[i] === none && sizeOf(after[i], overhead) > overhead);
  const changed: number[] = [];
  const pair = (index: number, source: number): void => {
    if (sources[index] !== none || used[source] !== 0) return;
    used[source] = 1;
    sources[index] = source;
    changed.push(index);
  };
  const beside = (index: number, step: number): number => {
    const source = sources[index - step] ?? none;
    return source === none ? none : source + step;
  };
  for (const index of open) pair(index, beside(index, 1));
  for (const index of open.toReversed()) pair(index, beside(index, -1));
  for (const index of open) pair(index, index);
  let spare = 0;
  for (const index of open) {
    while (used[spare] === 1) spare++;
    pair(index, spare);
  }
  return changed;
}

function arrayRuns(sources: number[], after: Json[]): Run[] {
  const runs: Run[] = [];
  for (let index = 0, length = 1; index < sources.length; index += length) {
    const start = sources[index] as number;
    const step = start > 0 && sources[index + 1] === start - 1 ? -1 : 1;
    length = 1;
    if (start === none) {
      while (sources[index + length] === none) length++;
      runs.push({ add: after.slice(index, index + length) });
      continue;
    }
    while (start + length * step >= 0 && sources[index + length] === start + length * step) length++;
    runs.push(length === 1 ? start : [start, length * step]);
  }
  return runs;
}

function textRuns(before: string, after: string): Run[] {
  const most = Math.min(before.length, after.length);
  const head = sharedEdge(most, (from, to) => before.slice(from, to) === after.slice(from, to));
  const end = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const tail = sharedEdge(most - head, (from, to) => end(before, from, to) === end(after, from, to));
  const middle = (text: string): Sequence => ({
    length: text.length - head - tail,
    at: (i) => text.charCodeAt(head + i),
  });
  const moved = head + tail < most ? matches(middle(before), middle(after)) : [];
  const runs: Run[] = [];
  let done = 0;
  for (const { from, to, length } of [
    { from: 0, to: 0, length: head },
    ...moved.map(({ from, to, length }) => ({ from: head + from, to: head + to, length })),
    { from: before.length - tail, to: after.length - tail, length: tail },
  ]) {
    if (to > done) runs.push({ add: after.slice(done, to) });
    if (length > 0) runs.push([from, length]);
    done = to + length;
  }
  return runs;
}

function sharedEdge(most: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let step = chunk; step >= 1; step /= 8)
    while (length + step <= most && same(length, length + step)) length += step;
  return length;
}
