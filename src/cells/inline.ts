import type { Cell, Executor, Scope } from "./executor.ts";
import { importFromProject, requireFromProject } from "./modules.ts";
import { Runtime } from "./runtime.ts";
import { transformCell, transformEval } from "./transform.ts";

class Inline extends Runtime implements Executor {
  run(code: string): Cell {
    return this.start(code, Promise.resolve(code).then(transformCell));
  }
}

/** Runs cells in this process and realm, on the caller's own objects. It is no security boundary. */
export function openInline(scope: Scope): Executor {
  return new Inline(scope, {
    transform: transformEval,
    import: importFromProject,
    require: requireFromProject,
  });
}
