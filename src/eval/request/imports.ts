// The files that a user's module stands on. A change to any of them can change a score.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { checksum } from "../data/checksum.ts";

export const isModule = (path: string): boolean => /\.([cm]?[jt]s|tsx)$/.test(path);

/** It also finds imports of types, which shape prompts, and those in comments, as JSDoc has them. */
const imports = /\b(?:from|import|require)\s*(?:\(\s*)?(?:\/\*.*?\*\/\s*)?(["'`])([^"'`\n]+)\1/g;

/** A file that is read by a name which is written out, as a prompt often is. */
const reads = /\breadFile(?:Sync)?\s*\([^;\n]*?(["'`])([^"'`\n]+\.\w+)\1/g;

function filesReadBy(file: string, source: string): string[] {
  const writes = source.match(/\b(write|append)File.*/g) ?? [];
  // A file that the module also writes is its state, and changes with each attempt.
  const names = Array.from(source.matchAll(reads), ([, , name = ""]) => name).filter(
    (name) => !writes.some((line) => line.includes(name)),
  );
  const paths = names.flatMap((name) => [resolve(dirname(file), name), resolve(name)]);
  return paths.filter((path) => existsSync(path) && statSync(path).isFile()).map((path) => realpathSync(path));
}

/** What the module's own specifiers stand for, through tsconfig's `paths` and a package's `imports` too. */
async function resolverFor(entry: string): Promise<(specifier: string, from: string) => string | undefined> {
  const { createJiti } = await import("jiti");
  const jiti = createJiti(entry, { tsconfigPaths: true, jsx: true });
  return (specifier, from) => {
    const options = { try: true as const, parentURL: pathToFileURL(from) };
    const declarations = `${specifier.replace(/\.js$/, "")}.d.ts`;
    const found = jiti.esmResolve(specifier, options) ?? jiti.esmResolve(declarations, options);
    return found?.startsWith("file:") ? realpathSync(fileURLToPath(found)) : undefined;
  };
}

/** Of an installed package, only the file that is imported and its `package.json`, which has the version. */
function installed(file: string): string[] | undefined {
  const root = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
  return root === undefined ? undefined : [file, join(root, "package.json")].filter(existsSync);
}

/** The real paths of all that a module imports or reads by name, at any depth, apart from Lacuna itself. */
export async function importsOf(path: string): Promise<string[]> {
  const entry = realpathSync(path);
  const own = new Set([entry]);
  const leaves = new Set<string>();
  let resolver: Awaited<ReturnType<typeof resolverFor>> | undefined;
  for (const file of own) {
    if (!isModule(file) && !file.endsWith(".jsx")) continue;
    const source = readFileSync(file, "utf8");
    for (const read of filesReadBy(file, source)) leaves.add(read);
    for (const [, , specifier = ""] of source.matchAll(imports)) {
      if (isBuiltin(specifier) || /^lacuna(\/|$)|\$\{|^(?!file:)\w+:/.test(specifier)) continue;
      resolver ??= await resolverFor(entry);
      const found = resolver(specifier, file);
      const ofPackage = found && !specifier.startsWith(".") ? installed(found) : undefined;
      for (const one of ofPackage ?? []) leaves.add(one);
      if (found && !ofPackage) own.add(found);
    }
  }
  return [...own, ...leaves].slice(1);
}

/** The SHA-256 of what the modules import, each by its path from the module's folder, so that a project can be moved. */
export async function importChecksums(modules: readonly (string | undefined)[]): Promise<Record<string, string>> {
  const sums: Record<string, string> = {};
  for (const module of new Set(modules.flatMap((path) => (path ? realpathSync(resolve(path)) : [])))) {
    for (const file of await importsOf(module)) {
      const name = relative(dirname(module), file)
        .replaceAll(sep, "/")
        .replace(/^(.*\/)?node_modules\//, "node_modules/");
      const sum = await checksum(file);
      // Modules in two folders can each have a file of this name.
      if (!sums[name]?.includes(sum)) sums[name] = sums[name] ? `${sums[name]} ${sum}` : sum;
    }
  }
  return sums;
}
