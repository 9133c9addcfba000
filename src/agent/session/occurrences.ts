/** Numbers equal calls in the order that they are made, which tells them apart after a restart. */
export class Occurrences {
  readonly #counts = new Map<string, number>();
  readonly #givenBack = new Map<string, string[]>();

  /** The identity of the next call of this kind. */
  next(kind: string): string {
    const again = this.#givenBack.get(kind)?.shift();
    if (again) return again;
    const count = (this.#counts.get(kind) ?? 0) + 1;
    this.#counts.set(kind, count);
    return `${kind} ${count}`;
  }

  /** Makes the next equal call a retry of this one, so that it goes on rather than repeat the work. */
  giveBack(identity: string): void {
    const kind = identity.slice(0, identity.lastIndexOf(" "));
    this.#givenBack.set(kind, [...(this.#givenBack.get(kind) ?? []), identity]);
  }
}
