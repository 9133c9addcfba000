import type { ResolveHook } from "node:module";

/** A hook for Node's own loader, which gives JavaScript modules the command's copy of Lacuna, wherever they are. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier, /^lacuna(\/|$)/.test(specifier) ? { ...context, parentURL: import.meta.url } : context);
