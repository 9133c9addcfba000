/** The cell engine's stand-in for `process` has no versions. */
export const isBun: boolean = process.versions?.bun !== undefined;
