import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";

const dist = fileURLToPath(new URL("../dist/", import.meta.url));
const manifest = JSON.parse(readFileSync(`${dist}../package.json`, "utf8"));
const dependencies = Object.keys(manifest.dependencies);
const peers = Object.keys(manifest.peerDependencies);
const files = readdirSync(dist, { recursive: true, encoding: "utf8" }).map((name) => dist + name);
const packageOf = (specifier: string) => /^(@[^/]+\/)?[^/]+/.exec(specifier)?.[0] ?? specifier;
const isPackage = (specifier: string) => !specifier.startsWith(".") && !isBuiltin(specifier);

// Parsed, since prompts and generated code hold import statements as text.
const { metafile } = await build({
  entryPoints: files.filter((file) => file.endsWith(".js")),
  outdir: "unused",
  write: false,
  metafile: true,
  format: "esm",
  logLevel: "silent",
});
const imported = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
const matches = (ending: string, pattern: RegExp) =>
  files
    .filter((file) => file.endsWith(ending))
    .flatMap((file) => Array.from(readFileSync(file, "utf8").matchAll(pattern), (match) => match[1]));
const required = matches(".js", /createRequire\(import\.meta\.url\)(?:\.resolve)?\("([^"]+)"\)/g);
const typed = matches(".d.ts", /^(?:import|export) .* from "([^"]+)";$/gm);
const packagesOf = (specifiers: string[]) => [...new Set(specifiers.filter(isPackage).map(packageOf))];

test("every package that the built code loads is a dependency or an optional peer", () => {
  const loaded = packagesOf([...imported, ...required]);
  expect(loaded).toContain("zod");
  expect(loaded.filter((name) => ![manifest.name, ...dependencies, ...peers].includes(name))).toEqual([]);
  expect(peers.filter((name) => !manifest.peerDependenciesMeta[name]?.optional)).toEqual([]);
});

test("every dependency is used", () => {
  const used = packagesOf([...imported, ...required, ...typed]);
  expect(dependencies.filter((name) => !used.includes(name))).toEqual([]);
});

test("typescript is pinned, since its API is private", () => {
  expect(manifest.dependencies.typescript).toMatch(/^\d+\.\d+\.\d+$/);
});

test("no dependency needs an install script", () => {
  const { packages } = JSON.parse(readFileSync(`${dist}../package-lock.json`, "utf8"));
  const scripted = Object.entries(packages).filter(
    ([, { dev, devOptional, optional, hasInstallScript }]) => hasInstallScript && !dev && !devOptional && !optional,
  );
  expect(scripted.map(([path]) => path)).toEqual([]);
});
