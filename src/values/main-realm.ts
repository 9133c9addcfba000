import { runInThisContext } from "node:vm";

/** The global object that Node's own modules and its inspector use. Under Jest it is not this module's. */
export const mainGlobal: typeof globalThis = runInThisContext("globalThis");
