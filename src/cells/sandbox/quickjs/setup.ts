// Makes QuickJS look enough like Node for the guest's modules, some of which use the globals as they load.

import { natives, process } from "./node/process.ts";
import { clearImmediate, clearInterval, clearTimeout, setImmediate, setInterval, setTimeout } from "./node/timers.ts";
import { installWebGlobals } from "./web/index.ts";

Object.assign(globalThis, { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate });
globalThis.queueMicrotask = (callback) => void Promise.resolve().then(callback);
installWebGlobals(natives.web, (error) => process.emit("unhandledRejection", error, {}));
Error.stackTraceLimit = 40;
