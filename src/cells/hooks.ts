// What transformed code and the runtime agree on.

/** What transformed code calls. */
export interface Hooks {
  /** Throws if the running cell has been stopped or is out of time, and otherwise refuels. */
  check(isTopLevel?: boolean): void;
  /** `check` for a listener, which returns true instead of throwing into the host's code. */
  skip(): boolean;
  /** Around an `await`. `place` is its line at the top level, and its text in a function. */
  pause(value: unknown, place?: number | string): unknown;
  resume<T>(value: T, isTopLevel?: boolean): T;
  /** Around what a `for await` loops over, with its text if it is in a function. */
  iterate(iterable: unknown, name?: string): unknown;
  /** Around a call whose result may be a promise that nothing awaits. `chain` is for `then` and its like. */
  note(value: unknown, name: string): unknown;
  chain(value: unknown, name: string): unknown;
  /** `note` for a call whose result is thrown away. */
  drop(value: unknown, name: string): unknown;
  /** Around a timer, a promise or a list of them that `finish` need not wait for. */
  excuse(value: unknown): unknown;
  /** Around an object that is given its prototype by hand. */
  forge(value: unknown): unknown;
  /** Around `finish` where the top level calls it. */
  atTop(finish: unknown): unknown;
  /** Notes the line, for errors that have no stack. */
  at(line: number): void;
  /** `this` in a plain function. */
  receiver(value: unknown): unknown;
  /** Makes a function print as it was written, without its guards. */
  written<T extends object>(callee: T, text: string): T;
  /** `Math.max` or `Math.min`, over more numbers than an engine takes as arguments. */
  extreme(pick: (...numbers: number[]) => number, numbers: number[]): number;
  /** Takes the result of a `doc(...)` statement. */
  print(text: unknown): void;
  import(name: unknown): Promise<object>;
  /** An import declaration. `*` is the whole module. */
  bind(name: string, names: [exported: string, local: string][]): Promise<void>;
}

export const vars = "$ℓv";
export const hooks = "$ℓh";
export const meter = "$ℓm";

/** The parameters of transformed code: the variables, the `Hooks`, and the `Meter`. */
export const parameters = [vars, hooks, meter];

/** Undoes the renaming in a message that quotes transformed code. */
export function untransformed(message: string): string {
  return message
    .replace(/\(0 ?, ?\$ℓv\.([^\s)]+)\)/g, "$1")
    .replaceAll(`${hooks}.resume(...)`, "(await …)")
    .replaceAll(`${hooks}.receiver(...)`, "this")
    .replaceAll(`${vars}.`, "");
}
