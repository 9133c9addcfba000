// A guest differs from the image in a few words on most pages, since QuickJS counts references inside its objects.
export const pageBytes = 4096;

/** Runs of words, each as its place, its length and the words. */
export type Changes = Int32Array<ArrayBuffer>;

let scratch = new Int32Array(0);

/** Also undoes them, which is far quicker than copying the image. Pages past its end are taken whole. */
export function takeChanges(image: Uint8Array, memory: Uint8Array, ranges: [from: number, to: number][]): Changes {
  const bytes = Buffer.from(memory.buffer);
  const [before, after] = [new Int32Array(image.buffer), new Int32Array(memory.buffer)];
  let length = 0;
  for (const [from, to] of ranges) {
    for (let page = from, end = page + pageBytes; page < to; page = end, end += pageBytes) {
      const isNew = page >= image.byteLength;
      if (!isNew && bytes.compare(image, page, end, page, end) === 0) continue;
      if (length + pageBytes > scratch.length) {
        const larger = new Int32Array(2 * (length + pageBytes));
        larger.set(scratch);
        scratch = larger;
      }
      length = appendRuns(isNew ? undefined : before, after, page / 4, end / 4, length);
    }
  }
  return scratch.slice(0, length);
}

/** Gives the new length of what `scratch` holds. */
function appendRuns(
  before: Int32Array | undefined,
  after: Int32Array,
  from: number,
  to: number,
  length: number,
): number {
  const out = scratch;
  let next = length;
  for (let at = from; at < to; at++) {
    if (before && before[at] === after[at]) continue;
    const head = next;
    out[head] = at;
    next += 2;
    for (; at < to && before?.[at] !== after[at]; at++) {
      out[next++] = after[at] as number;
      after[at] = before?.[at] ?? 0;
    }
    out[head + 1] = next - head - 2;
  }
  return next;
}

export function applyChanges(memory: Int32Array, changes: Changes): void {
  for (let next = 0; next < changes.length; ) {
    let at = changes[next++] as number;
    for (const end = (changes[next++] as number) + at; at < end; ) memory[at++] = changes[next++] as number;
  }
}
