/** The values of the `sandbox` option that confine cells: QuickJS, which is the default, and the process. */
export const confinedModes = [undefined, true] as const;

/** Those, and inline. */
export const modes = [...confinedModes, false] as const;
