import { classesOn, field } from "../../contract/shape.ts";
import type { CallShapes } from "../../contract/types.ts";
import { type CheckedCell, checkCell } from "./cell.ts";
import { withRuntimeMembers } from "./runtime-members.ts";
import { EarlierCells } from "./scope.ts";

/** What the cells of one call are checked against. */
interface CheckOptions {
  shapes: CallShapes;
  /** The modules that cells may import. */
  imports: readonly string[];
  /** Members that objects on fields declare at run time: a TypeScript object type for each such field. */
  fields: Readonly<Record<string, string>>;
}

export interface Checker {
  /** Why the cell is refused, for the model, or undefined to run it. `names` are the variables that exist now. */
  check(code: string, names: readonly string[]): Promise<string | undefined>;
  /** The cell ran, so later cells may use what it declared. */
  ran(code: string): void;
}

/** Opens the check for one call. Whatever goes wrong inside it, the cell runs. */
export function openChecker({ shapes, imports, fields }: CheckOptions): Checker {
  const classes = classesOn(shapes.agent).map(({ name, type }) => field(name, type));
  const earlier = new EarlierCells([...classes, ...shapes.values]);
  const complete = withRuntimeMembers(shapes, fields);
  let last: { code: string; checked: CheckedCell } | undefined;
  return {
    async check(code, names) {
      last = undefined;
      try {
        last = { code, checked: checkCell({ code, shapes: await complete, earlier, names, imports }) };
      } catch {
        // A syntax error is the executor's to report.
      }
      return last?.checked.refusal;
    },
    ran(code) {
      if (last?.code === code) last.checked.remember();
      else for (const word of new Set(code.match(/[\p{ID_Continue}$]+/gu))) earlier.forget(word);
      last = undefined;
    },
  };
}
