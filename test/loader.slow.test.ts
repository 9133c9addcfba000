import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { lacuna } from "./support/eval.ts";
import { tempDir } from "./support/temp.ts";

const root = join(import.meta.dirname, "..");

type Texts = Record<string, string | Buffer>;

/** A project whose own copy of Lacuna has only types. */
function project(files: Texts) {
  const dir = tempDir();
  const all = {
    "node_modules/lacuna/package.json":
      '{ "type": "module", "exports": { ".": "./index.js", "./testing": "./index.js" } }',
    "node_modules/lacuna/index.js": "export class Agent {}; export const scripted = 0;",
    "node_modules/lacuna/index.d.ts": `export * from "${root}/dist/index.js"; export * from "${root}/dist/testing/index.js";`,
    ...files,
  };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  return dir;
}

const runFile = (file: string) => lacuna(["run", file, "A.go", "--json", "-q"]);
const run = (files: Texts) => runFile(join(project(files), Object.keys(files)[0]!));

const imports = 'import { Agent } from "lacuna";\nimport { scripted } from "lacuna/testing";\n';

test.each(["module", "commonjs"])(
  "TypeScript loads in a project of type %s, with its paths and contracts",
  async (type) => {
    const ran = await run({
      "src/a.ts": `\uFEFF${imports}import { Size } from "@/size";
      import { extra } from "./extra.js";
      import data from "./data.json";
      import old from "./old.cjs";
      const base = await Promise.resolve(data.base + extra + old());
      export class A extends Agent {
        static override options = { model: scripted({ value: "wrong" }, { value: 1 }) };
        constructor(private size = Size.Large) { super(); }
        async go() { return base + this.size + (await this.ask()); }
        /** Give a number. */
        ask(): Promise<number> { return this.predict(); }
      }`,
      "src/size/index.ts": "export enum Size { Large = 10 }",
      "src/extra.ts": "export const extra: number = 100;",
      "src/data.json": '{ "base": 1000 }',
      "src/old.cjs": "module.exports = () => 10000;",
      "tsconfig.json": '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
      "package.json": JSON.stringify({ type }),
    });
    expect(ran).toEqual({ code: 0, stdout: "11111\n", stderr: "" });
  },
);

test("JavaScript gets the command's copy of Lacuna too, and may import TypeScript", async () => {
  const agent = (body: string) => `${imports}export class A extends Agent { go() { return ${body}; } }`;
  expect(await run({ "a.mjs": agent("1") })).toMatchObject({ code: 0, stdout: "1\n" });
  const mixed = { "a.mjs": `import { n } from "./n.ts";${agent("n")}`, "n.ts": "export const n: number = 2;" };
  expect(await run(mixed)).toMatchObject({ code: 0, stdout: "2\n" });
});

test.each(["linked/a.ts", "relative.ts", "mapped.ts"])("an agent behind a link has its contract: %s", async (entry) => {
  const elsewhere = tempDir();
  const real = project({
    "src/a.ts": `${imports}export class A extends Agent {
      static override options = { model: scripted({ value: 1 }) };
      /** Count. */
      go(): Promise<number> { return this.predict(); }
    }`,
  });
  symlinkSync(join(real, "src"), join(elsewhere, "linked"));
  writeFileSync(join(elsewhere, "relative.ts"), 'export { A } from "./linked/a.ts";');
  writeFileSync(join(elsewhere, "mapped.ts"), 'export { A } from "@/a.ts";');
  writeFileSync(join(elsewhere, "tsconfig.json"), '{ "compilerOptions": { "paths": { "@/*": ["./linked/*"] } } }');
  expect(await runFile(join(elsewhere, entry))).toEqual({ code: 0, stdout: "1\n", stderr: "" });
});

test("methods on one line keep their own contracts", async () => {
  const ran = await run({
    "a.ts": `${imports}export class A extends Agent {
      static override options = { model: scripted({ value: "text" }, { value: 1 }) };
      /** A long instruction, which moves all that follows it. */ first(): Promise<Record<string, Record<string, number>> | string> { return this.predict(); } go(): Promise<number> { return this.predict(); }
    }`,
  });
  expect(ran).toMatchObject({ code: 0, stdout: "1\n" });
});

test.each(["a.ts", "size.ts"])("%s is refused in a code page, before its words reach a model", async (name) => {
  const files = {
    "a.ts": `${imports}import type { Size } from "./size.ts";
      export class A extends Agent {
        static override options = { model: scripted({ value: "petit" }) };
        /** Choisis la taille préférée. */
        go(): Promise<Size> { return this.predict(); }
      }`,
    "size.ts": 'export type Size = "petit" | "géant";',
  };
  const ran = await run({ ...files, [name]: Buffer.from(files[name], "latin1") });
  expect(ran).toMatchObject({ code: 1, stderr: expect.stringContaining(`${name} is not UTF-8 text`) });
});

test("an error names its file and line", async () => {
  const thrown = await run({ "a.ts": "interface I {\n  n: number;\n}\nthrow new Error('Here.');" });
  expect(thrown).toMatchObject({ code: 1, stderr: expect.stringMatching(/Here\.\n.*a\.ts:4:/) });
  const unparsed = await run({ "a.ts": "\nconst = 1;" });
  expect(unparsed).toMatchObject({ code: 1, stderr: expect.stringMatching(/a\.ts:2:/) });
});
