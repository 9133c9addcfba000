// Each entry point of package.json has two more forms: one for `require`, and one for runtimes that are not Node.
import { deepStrictEqual } from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";

const edge = "./dist/edge.js";

function conditionsOf(name) {
  const base = `./${posix.join("dist", name, "index")}`;
  const types = { require: `${base}.d.cts`, default: `${base}.d.ts` };
  return { types, workerd: edge, "edge-light": edge, require: `${base}.cjs`, default: `${base}.js` };
}

// Node and bundlers can require an ES module, so `import` and `require` share one copy.
const commonJs = (toDist) => `const main = process.getBuiltinModule("node:vm").runInThisContext("globalThis");
if (main.Object === Object) module.exports = require("./index.js");
else {
  const outside = main.process.getBuiltinModule("node:module").createRequire(__filename);
  module.exports = outside("${toDist}/values/realm.js").loadInto(globalThis, outside.resolve("./index.js"));
}
`;

// The names exist, so that a program bundles and starts, and the error comes where it first uses one.
const refusing = (names) => `import { LacunaError } from "./values/errors.js";
const refusal = () =>
  function () {
    throw new LacunaError(
      "unsupported",
      "Lacuna cannot run on Cloudflare Workers or another edge runtime, since it needs threads and files. Run the agent on Node or Bun, and call it from here over HTTP. In Next.js, use the nodejs runtime.",
    );
  };
export { LacunaError };
${names.map((name) => `export const ${name} = refusal();\n`).join("")}`;

export async function writeEntries() {
  const { "./package.json": _, ...entries } = JSON.parse(readFileSync("package.json", "utf8")).exports;
  const names = new Set();
  for (const [name, given] of Object.entries(entries)) {
    const conditions = conditionsOf(name);
    deepStrictEqual(given, conditions, `package.json must export "${name}" as ${JSON.stringify(conditions)}`);
    writeFileSync(conditions.require, commonJs(name === "." ? "." : ".."));
    writeFileSync(conditions.types.require, 'export * from "./index.js";\n');
    for (const exported of Object.keys(await import(`.${conditions.default}`))) names.add(exported);
  }
  names.delete("LacunaError");
  writeFileSync(edge, refusing([...names]));
}
