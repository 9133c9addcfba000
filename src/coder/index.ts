export { Coder } from "./coder.ts";
export type { CoderOptions } from "./options.ts";
export type { CoderProgress, CoderResult } from "./proof.ts";
