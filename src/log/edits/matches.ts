/** A string's character codes, or an array's items numbered so that equal items have equal numbers. */
export interface Sequence {
  length: number;
  at(index: number): number;
}

export interface Match {
  from: number;
  to: number;
  length: number;
}

/** A shorter match would take more room than it saves. */
const shortest = 12;
const shortestBlock = 32;
const mostBlocks = 2 ** 18;
const leapsPerDoubling = 64;
const base = 0x01000193;

/**
 * The long stretches of `after` that are also in `before`, in order. Moved ones are found by a rolling hash over blocks
 * of `before`. In repetitive data a block occurs in many places, so the likeliest offsets compete with its hit.
 */
export function matches(before: Sequence, after: Sequence): Match[] {
  const block = Math.max(shortestBlock, Math.ceil(before.length / mostBlocks));
  const blocks = new Map<number, number>();
  for (let start = before.length - (before.length % block) - block; start >= 0; start -= block)
    blocks.set(hashOf(before, start, block), start);
  let leaving = 1;
  for (let i = 1; i < block; i++) leaving = Math.imul(leaving, base);

  const found: Match[] = [];
  let longest: Match = { from: 0, to: 0, length: 0 };
  let done = 0;
  let hash = 0;
  let misses = 0;
  for (let to = 0; to < after.length; ) {
    const fits = to + block <= after.length;
    if (fits && misses === 0) hash = hashOf(after, to, block);
    else if (fits) hash = (Math.imul(hash - Math.imul(after.at(to - 1), leaving), base) + after.at(to + block - 1)) | 0;
    let from = 0;
    let length = 0;
    const hit = (fits ? blocks.get(hash) : undefined) ?? -1;
    for (const start of [to + longest.from - longest.to, to, to + before.length - after.length, hit]) {
      const reach = start < 0 || (length > 0 && start === from) ? 0 : sharedLength(before, start, after, to);
      if (reach > length) [from, length] = [start, reach];
    }
    if (length < shortest) {
      to++;
      // Every alignment of a block has been tried here, so new content is crossed in growing leaps. A match that is met
      // late is extended backwards.
      if (++misses > block) [to, misses] = [to + Math.floor((to - done) / leapsPerDoubling), 0];
      continue;
    }
    for (; to > done && from > 0 && before.at(from - 1) === after.at(to - 1); length++) [from, to] = [from - 1, to - 1];
    const match = { from, to, length };
    found.push(match);
    if (length > longest.length) longest = match;
    to += length;
    done = to;
    misses = 0;
  }
  return found;
}

function hashOf(sequence: Sequence, start: number, length: number): number {
  let hash = 0;
  for (let i = start; i < start + length; i++) hash = (Math.imul(hash, base) + sequence.at(i)) | 0;
  return hash;
}

function sharedLength(before: Sequence, from: number, after: Sequence, to: number): number {
  const most = Math.min(before.length - from, after.length - to);
  let length = 0;
  while (length < most && before.at(from + length) === after.at(to + length)) length++;
  return length;
}
