// Packs `lacuna code` and `lacuna trace` with the running Node, for containers that have neither.
// Usage, after `npm run build`: node integrations/harbor/build.mjs [archive.tar.gz]
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));
const archive = resolve(process.argv[2] ?? join(root, "integrations/harbor/dist/lacuna.tar.gz"));
const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
/** They find their native parts beside their own files. */
const unbundled = ["typescript", "libsql", "@vscode/ripgrep"];

if (process.platform !== "linux") stop("The build holds this machine's Node, so make it on Linux, or in a container.");
if (!existsSync(join(root, "dist/lacuna.contracts.json"))) stop("dist/ is not built. Run: npm run build");

function stop(message) {
  console.error(message);
  process.exit(1);
}

/** esbuild would follow this import into every command. */
const onlyNamedCommands = {
  name: "only-named-commands",
  setup({ onLoad }) {
    onLoad({ filter: /\/dist\/cli\/main\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/import\((`\.\/commands\/.*?`)\)/, "import(String($1))"),
    }));
  },
};

function bundle(out) {
  return build({
    absWorkingDir: root,
    entryPoints: ["main", "commands/code", "commands/trace"].map((name) => `dist/cli/${name}.js`),
    outbase: ".",
    outdir: out,
    // As deep as the deepest file that looks for package.json.
    chunkNames: "dist/cli/chunks/[hash]",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    external: [...unbundled, ...Object.keys(manifestIn(root).peerDependencies), ".lacuna/contracts.cjs"],
    banner: {
      js: 'import { createRequire as $require } from "node:module"; const require = $require(import.meta.url);',
    },
    plugins: [onlyNamedCommands],
    logLevel: "error",
  });
}

function copy(from, to) {
  cpSync(from, to, { recursive: true, dereference: true });
}

function copyPackage(name, out) {
  const [from, to] = [root, out].map((folder) => join(folder, "node_modules", name));
  // Other platforms' parts are not installed, and a nested dependency comes with its parent.
  if (!existsSync(from) || existsSync(to)) return;
  copy(from, to);
  const { dependencies, optionalDependencies } = manifestIn(from);
  for (const next of Object.keys({ ...dependencies, ...optionalDependencies })) copyPackage(next, out);
}

/** Some builds of Node keep libraries of their own in a `lib` beside their `bin`. */
function copyNode(out) {
  copy(process.execPath, join(out, "bin/node"));
  const linked = execFileSync("ldd", [process.execPath], { encoding: "utf8" }).match(/(?<==> )\S+/g) ?? [];
  for (const library of linked.filter((path) => path.startsWith(`${dirname(process.execPath)}/../lib/`))) {
    copy(library, join(out, "lib", basename(library)));
  }
}

const out = mkdtempSync(join(tmpdir(), "lacuna-build-"));
try {
  await bundle(out);
  for (const file of ["package.json", "dist/lacuna.contracts.json"]) copy(join(root, file), join(out, file));
  for (const name of unbundled) copyPackage(name, out);
  copyNode(out);
  const launcher = '#!/bin/sh\nexec "$(dirname "$0")/node" "$(dirname "$0")/../dist/cli/main.js" "$@"\n';
  writeFileSync(join(out, "bin/lacuna"), launcher, { mode: 0o755 });
  mkdirSync(dirname(archive), { recursive: true });
  execFileSync("tar", ["-c", "-I", "gzip -1", "--owner=0", "--group=0", "--mode=a+rX", "-f", archive, "-C", out, "."]);
  console.log(archive);
} finally {
  rmSync(out, { recursive: true });
}
