// An ESM bundle has no `require`, yet the CommonJS libraries in it ask for Node's own modules by that name. Only there
// is this a function without being global: it is the bundler's stand-in, which turns to the global one if there is one.
if (typeof require === "function" && import.meta.url) {
  globalThis.require ??= process.getBuiltinModule as NodeJS.Require;
}
