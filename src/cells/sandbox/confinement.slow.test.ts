import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { bundle, checkAsEachUser } from "../../environment/fixtures/bundle.ts";
import { checks } from "./fixtures/confinement.ts";
import { filesOfImports } from "./packages.ts";

// Plain JavaScript in a folder that any user can read, laid out like the installed package.
const built = bundle(new URL("./fixtures/confinement.ts", import.meta.url));
const entryPoints = [fileURLToPath(new URL("./child/main.ts", import.meta.url))];
const outfile = join(dirname(built), "child/main.mjs");
buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
for (const folder of filesOfImports(["acorn", "@sveltejs/acorn-typescript", "eslint-scope", "magic-string"]).read) {
  cpSync(folder, join(dirname(built), folder.slice(folder.indexOf("node_modules"))), { recursive: true });
}

checkAsEachUser(built, Object.keys(checks));
