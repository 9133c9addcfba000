import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { tempDir } from "./support/temp.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const pages = execFileSync("git", ["ls-files", "*README.md", "docs/*.md"], { cwd: root, encoding: "utf8" })
  .trim()
  .split("\n")
  .map((path) => ({ path, text: readFileSync(join(root, path), "utf8") }));

test("each ts block that is not marked as a fragment type-checks against the built package", () => {
  const dir = tempDir();
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(root, join(dir, "node_modules/lacuna"));
  for (const name of ["@types", "@ai-sdk", "ai", "@opentelemetry", "stripe", "zod", "vitest"]) {
    symlinkSync(join(root, "node_modules", name), join(dir, "node_modules", name));
  }
  const blocks = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/^```ts\n(.*?)^```/gms)].map(([, code], index) => [
      `${path.replaceAll("/", "-")}-${index}.mts`,
      code,
    ]),
  );
  for (const [name, code] of blocks) writeFileSync(join(dir, name!), `${code}\nexport {};\n`);
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "esnext",
    types: ["node"],
  };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const { status, stdout } = spawnSync(join(root, "node_modules/.bin/tsc"), { cwd: dir, encoding: "utf8" });
  expect(blocks.length).toBeGreaterThan(10);
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("each relative link leads to a file", () => {
  const broken = pages.flatMap(({ path, text }) =>
    [...text.replace(/```.*?```/gs, "").matchAll(/\]\((?![a-z]+:)([^)#\s]+)/g)]
      .filter(([, target]) => !existsSync(join(root, dirname(path), target!)))
      .map(([, target]) => `${path}: ${target}`),
  );
  expect(broken).toEqual([]);
});
