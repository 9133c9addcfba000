import type { Property, Shape } from "../../contract/shape.ts";
import { nothing, stored, union, unknown } from "./inferred.ts";
import { heldBy } from "./members.ts";

/** What the cells that ran have left behind. */
export class EarlierCells {
  /** Members and types that cells added. */
  readonly added = new Set<string>();
  /** Variables that a stored function assigns to, so that any cell may change them unseen. */
  readonly volatile = new Set<string>();
  readonly #variables = new Map<string, { latest: Shape; shape: Shape }>();
  /** The variables that the first cell starts with. */
  readonly #values: Map<string, Shape>;

  constructor(values: readonly Property[]) {
    this.#values = new Map(values.map((value) => [value.name, heldBy(value)]));
  }

  /** A cell that is still running may declare its variables later than it was checked. */
  has(name: string): boolean {
    return this.#variables.has(name) || this.#values.has(name);
  }

  get(name: string): Shape {
    if (this.volatile.has(name)) return unknown;
    return this.#variables.get(name)?.shape ?? this.#values.get(name) ?? unknown;
  }

  /** The variable may still hold what it held before, since the cell may have failed before it got that far. */
  set(name: string, latest: Shape, existed: boolean): void {
    const before = existed ? (this.#variables.get(name)?.latest ?? this.get(name)) : latest;
    this.#variables.set(name, { latest, shape: union([before, latest]) });
  }

  forget(name: string): void {
    this.#variables.set(name, { latest: unknown, shape: unknown });
  }
}

/** What one cell does to variables and members. It grows over several passes, since loops and closures run out of order. */
export class Effects {
  /** Everything assigned to each name, in any scope. */
  readonly assigned = new Map<string, Shape>();
  /** The names that outlast the cell. */
  readonly lasting = new Set<string>();
  readonly volatile = new Set<string>();
  readonly added = new Set<string>();
  /** Members that the cell tests for. */
  readonly probed = new Set<string>();

  assign(name: string, shape: Shape): void {
    this.assigned.set(name, union([this.assigned.get(name) ?? nothing, stored(shape)]));
  }
}

/** A block or a function. */
export interface LexicalScope {
  readonly variables: Map<string, Shape>;
  readonly parent?: LexicalScope;
  readonly self: Shape;
  /** What the enclosing function returns. */
  readonly returns: Shape[];
  /** Whether this code runs whenever the cell does, on a condition, or only if something calls it. */
  readonly reach: "always" | "branch" | "deferred";
  /** The enclosing function's variables, where `var` puts its own. */
  readonly hoisted: Map<string, Shape>;
}

export function block(parent: LexicalScope): LexicalScope {
  return { ...parent, parent, variables: new Map() };
}

export function branch(scope: LexicalScope): LexicalScope {
  return scope.reach === "always" ? { ...scope, reach: "branch" } : scope;
}

export function scopeOf(scope: LexicalScope | undefined, name: string): LexicalScope | undefined {
  let found = scope;
  while (found && !found.variables.has(name)) found = found.parent;
  return found;
}
