import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, extname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { filesOfImports } from "../../../cells/sandbox/packages.ts";
import { builtName } from "../../../contract/built.ts";
import { ancestors } from "../../../contract/files.ts";
import { pack } from "../../../contract/format.ts";
import { readFiles } from "../../../contract/reader/index.ts";
import type { ConfinedNodeOptions } from "../../../environment/confined-node.ts";
import { isWithin } from "../../../environment/host.ts";
import { LacunaError } from "../../../values/errors.ts";
import { compiledName, linked, type Program, programOf, withoutTypes } from "./modules.ts";

const here = fileURLToPath(import.meta.url);
const extension = extname(here);
/** `src` or `dist`. */
const library = resolve(here, "../../../..");
const entries = ["tools", "memory", "trace", "testing"];
/** The whole process is confined, and can start no other. It runs cells itself whatever `sandbox` says, and the host searches. */
const replaced = new Map([
  [
    join(library, `agent/call/sandbox${extension}`),
    `import { openInline } from "../../cells/inline${extension}";
export const openConfined = async (_call, scope) => openInline(scope);`,
  ],
  [
    join(library, `tools/files/ripgrep${extension}`),
    `export { ripgrep } from "../../eval/evolve/confined/borrow${extension}";`,
  ],
]);

/** One version of the agent, ready to run. */
export interface Staged {
  /** Its compiled module. */
  module: string;
  process: Pick<ConfinedNodeOptions, "script" | "cwd" | "read" | "links">;
}

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const packageOf = (specifier: string): string => /^(@[^/]+\/)?[^/]*/.exec(specifier)?.[0] ?? specifier;

/**
 * All that a candidate's process can read: the agent's own imports, and a copy of the part of Lacuna that runs agents.
 * The package itself would show the built-in scorers.
 */
export class Stage {
  readonly #folder: string;
  readonly #file: string;
  readonly #agent: Program;
  readonly #read = new Set<string>();
  readonly #links = new Set<string>();
  readonly #script: string;
  /** What the compiler read for the first version, beyond the agent's own files. */
  #known: Set<string> | undefined;
  #versions = 0;

  constructor(folder: string, file: string, agent: Program) {
    this.#folder = folder;
    this.#file = file;
    this.#agent = agent;
    this.#script = this.#copyLacuna();
  }

  /** The first must be the original. Throws what is wrong with the source. */
  async add(source: string): Promise<Staged> {
    const name = `agent-${this.#versions++}`;
    const files = new Map(this.#agent.files).set(this.#file, source);
    // Beneath node_modules, a class's contract is taken from the built file.
    const root = join(this.#folder, "node_modules", name);
    for (const [path, text] of files) write(join(root, compiledName(path)), linked(path, withoutTypes(path, text)));
    write(join(root, builtName), await this.#contracts(join(this.#folder, name), files));
    this.#link(this.#agent.packages, dirname(this.#file), root);
    return {
      module: join(root, compiledName(this.#file)),
      process: { script: this.#script, cwd: root, read: [...this.#read, root], links: [...this.#links] },
    };
  }

  /** The compiler runs on the host, so a type that a candidate imports could carry out what the file holds. */
  async #contracts(root: string, files: Map<string, string>): Promise<string> {
    for (const [path, text] of files) write(join(root, path), text);
    const index = extension === ".ts" ? "index.ts" : "index.d.ts";
    const paths = { lacuna: [join(library, index)], "lacuna/*": [join(library, "*", index)] };
    const compilerOptions = { target: "esnext", strict: true, resolveJsonModule: true, paths };
    write(join(root, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    const modules = ancestors(dirname(this.#file)).map((folder) => join(folder, "node_modules"));
    const nearest = modules.find((folder) => existsSync(folder));
    if (nearest && !existsSync(join(root, "node_modules"))) symlinkSync(nearest, join(root, "node_modules"));

    const code = [...files.keys()].filter((path) => !path.endsWith(".json"));
    const { units, sources } = await readFiles(code.map((path) => join(root, path)));
    const own = new Set([...files.keys()].map((path) => join(root, path)));
    const outside = sources.filter((path) => !own.has(path));
    this.#known ??= new Set(outside);
    if (outside.some((path) => !this.#known?.has(path))) {
      throw new LacunaError("invalid", "It imports a file or package that the original does not.");
    }
    return JSON.stringify(pack(units.filter(({ agents }) => agents.length > 0)));
  }

  /** Gives the script that a candidate's process starts with. */
  #copyLacuna(): string {
    const root = join(this.#folder, "node_modules", "lacuna");
    const placed = (path: string): string => `./code/${compiledName(relative(library, path))}`;
    const used = [
      ".",
      ...entries.filter((name) => this.#agent.packages.has(`lacuna/${name}`)).map((name) => `./${name}`),
    ];
    const indexOf = (entry: string): string => join(library, entry, `index${extension}`);
    const child = join(dirname(here), `child${extension}`);
    const { files, packages } = programOf(
      [child, ...used.map(indexOf)],
      (path, source) => replaced.get(path) ?? withoutTypes(path, source),
    );
    for (const [path, code] of files) write(join(root, placed(path)), linked(path, code));

    const { name, version, dependencies } = JSON.parse(readFileSync(join(library, "../package.json"), "utf8"));
    const exports = Object.fromEntries(used.map((entry) => [entry, placed(indexOf(entry))]));
    write(join(root, "package.json"), JSON.stringify({ name, version, type: "module", exports }));
    const needed = [...packages].filter((specifier) => Object.hasOwn(dependencies, packageOf(specifier)));
    this.#link(needed, library, root);
    this.#read.add(root);
    return join(root, placed(child));
  }

  /** Lets code in `root` import the packages as code in `from` does. */
  #link(specifiers: Iterable<string>, from: string, root: string): void {
    for (const name of new Set(Array.from(specifiers, packageOf))) {
      const { read, links } = name === "lacuna" ? { read: [], links: [] } : filesOfImports([name], from);
      if (!read[0]) continue;
      const link = join(root, "node_modules", name);
      mkdirSync(dirname(link), { recursive: true });
      symlinkSync(read[0], link);
      for (const path of read) if (!isWithin(library, path)) this.#read.add(path);
      for (const path of links) if (!isWithin(library, realpathSync(path))) this.#links.add(path);
    }
  }
}
