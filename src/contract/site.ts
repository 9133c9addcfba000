import { fileURLToPath } from "node:url";
import { mainGlobal } from "../values/main-realm.ts";
import type { Position } from "./shape.ts";

export interface Place {
  file: string;
  at: Position;
}

/** Where some code is running. */
export interface Site {
  /** The module as the runtime names it, with any query that marks a reload. */
  module: string;
  /** Tells one version of the module's code from the next, where a reload keeps its name. */
  version: string;
  running: Place;
  /** The same place after any source map that the runtime applies. */
  mapped: Place;
  /** The function that it is in, if that has a name. */
  name: string;
}

type Entry = (...args: never[]) => unknown;

/** The frames below `entry`, without the cost of formatting them. */
export function frames(entry: Entry, limit: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  try {
    Error.prepareStackTrace = (_, sites) => sites;
    Error.stackTraceLimit = limit;
    Error.captureStackTrace(holder, entry);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** A bundler's reloaded module is evaluated, and so has no file, only the name that it gave itself. */
export function moduleOf(frame: NodeJS.CallSite | undefined): string {
  return frame?.getFileName() || frame?.getScriptNameOrSourceURL() || "";
}

/** Bun gives an implicit constructor a place in its own code, which says nothing of the class. */
export function isPlaced(frame: NodeJS.CallSite): boolean {
  return !/^\[source:\d+\]$|^(native|unknown|)$/.test(moduleOf(frame));
}

/** The same for two frames only if they are at one place. */
export function keyOf(frame: NodeJS.CallSite | undefined): string {
  return `${frame?.getLineNumber()}:${frame?.getColumnNumber()} ${moduleOf(frame)}`;
}

export function toPath(name: string): string {
  return name.startsWith("file:") ? fileURLToPath(name) : name.replace(/\?.*/, "");
}

/** tsx, Vitest and Node each apply source maps when a stack is formatted, so this asks them to format one frame. */
export function siteOf(frame: NodeJS.CallSite): Site {
  const module = moduleOf(frame);
  const running: Place = { file: toPath(module), at: [frame.getLineNumber() ?? 1, frame.getColumnNumber() ?? 1] };
  const site = {
    module,
    version: frame.getScriptHash?.() ?? "",
    running,
    mapped: running,
    name: frame.getFunctionName() ?? "",
  };
  try {
    // As in Node itself, a realm with no formatter takes the main one's, which is where Jest puts its own.
    const format = Error.prepareStackTrace ?? mainGlobal.Error.prepareStackTrace;
    const line =
      String(format?.(new Error(), [frame]))
        .split("\n")
        .at(-1) ?? "";
    const match = /^\s*at (?:async )?(?:.*? \((.+):(\d+):(\d+)\)|(.+):(\d+):(\d+))$/.exec(line);
    const [file, row, column] = match?.slice(1).filter(Boolean) ?? [];
    return file ? { ...site, mapped: { file: toPath(file), at: [Number(row), Number(column)] } } : site;
  } catch {
    return site;
  }
}
