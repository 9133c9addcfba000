import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { bundle, checkAsEachUser } from "../../environment/fixtures/bundle.ts";
import { checks } from "./fixtures/confinement.ts";
import { filesOfImports } from "./packages.ts";

// Plain JavaScript in a folder that any user can read, laid out like the installed package.
const entry = new URL("./fixtures/confinement.ts", import.meta.url);
const built = bundle(entry);
// The built scripts are text, while their source needs the repository.
const scripts = fileURLToPath(new URL("../../../dist/cells/sandbox/scripts.js", import.meta.url));
await build({
  entryPoints: [fileURLToPath(entry)],
  outfile: built,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  plugins: [{ name: "scripts", setup: (on) => on.onResolve({ filter: /\/scripts\.ts$/ }, () => ({ path: scripts })) }],
});
for (const folder of filesOfImports(["acorn", "@sveltejs/acorn-typescript", "eslint-scope", "magic-string"]).read) {
  cpSync(folder, join(dirname(built), folder.slice(folder.indexOf("node_modules"))), { recursive: true });
}

checkAsEachUser(built, Object.keys(checks));
