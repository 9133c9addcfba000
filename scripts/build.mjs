import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { bundleViewer } from "./viewer.mjs";

rmSync("dist", { recursive: true, force: true });
execSync("tsc -p tsconfig.build.json", { stdio: "inherit" });
await bundleViewer();

// The sandbox's guest can read none of the package's files, so it is sent to its process as one script.
const guest = "dist/cells/sandbox/child/main.js";
await build({ entryPoints: [guest], outfile: guest, allowOverwrite: true, bundle: true, platform: "node" });

chmodSync("dist/cli/main.js", 0o755);
// The package ships no sources, so its own agents need their contracts written out.
execSync("node dist/cli/main.js build src --out dist", { stdio: ["ignore", "ignore", "inherit"] });
