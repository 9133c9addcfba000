// Modules are the user's, so they are looked for from the working directory and not from this package.
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

function project(): string {
  return pathToFileURL(join(process.cwd(), "cell.js")).href;
}

/** The URL to import for a module. */
export async function locateInProject(name: string): Promise<string> {
  if (isBuiltin(name)) return name;
  const { resolve } = await import("import-meta-resolve");
  return resolve(name, project());
}

export async function importFromProject(name: string): Promise<Record<string, unknown>> {
  return import(await locateInProject(name));
}

export function requireFromProject(name: string): unknown {
  return createRequire(project())(name);
}
