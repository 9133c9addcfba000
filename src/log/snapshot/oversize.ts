import type { MembersOf } from "../../values/declared.ts";
import { own, sizeOf } from "../../values/walk.ts";
import { savedKindOf } from "./classes.ts";
import type { TooLarge } from "./encode.ts";
import { type Key, keyedChildren } from "./places.ts";

/** A value that was found too large in fewer steps than this is simply walked again. */
const cheapSteps = 2000;

const lengthOf = (value: object): number => sizeOf(value, savedKindOf(value));

interface Finding {
  refusal: TooLarge;
  root: unknown;
  /** The collections that overflowed, each with its size and, under a small object, the field that held it. */
  witnesses: { value: object; size: number; parent: object | undefined; key: Key | undefined }[];
  wait: number;
  waited: number;
}

/** Remembers which values were too large, so that they are not walked after every cell. */
export class Oversize {
  readonly #membersOf: MembersOf;
  readonly #findings = new Map<string, Finding>();

  constructor(membersOf: MembersOf) {
    this.#membersOf = membersOf;
  }

  /** The earlier finding, unless the value was replaced or has shrunk. Other changes are noticed at growing intervals. */
  recall(name: string, root: unknown): TooLarge | undefined {
    const finding = this.#findings.get(name);
    if (!finding || finding.root !== root || finding.waited++ >= finding.wait) return undefined;
    const stands = finding.witnesses.every(
      ({ value, size, parent, key }) =>
        lengthOf(value) >= size && (!parent || key === undefined || own(parent, key) === value),
    );
    return stands ? finding.refusal : undefined;
  }

  remember(name: string, root: unknown, refusal: TooLarge): void {
    const earlier = this.#findings.get(name);
    if (refusal.steps < cheapSteps) return;
    const witnesses = refusal.trail.map((value, depth) => {
      const parent = refusal.trail[depth - 1];
      const fields = parent && lengthOf(parent) === 0 ? keyedChildren(parent, this.#membersOf, 100) : [];
      return { value, size: lengthOf(value), parent, key: fields.find(([, child]) => child === value)?.[0] };
    });
    const wait = earlier && earlier.root === root ? Math.min(earlier.wait * 2, 256) : 8;
    this.#findings.set(name, { refusal, root, witnesses, wait, waited: 0 });
  }

  forget(name: string): void {
    this.#findings.delete(name);
  }
}
