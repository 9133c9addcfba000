import { runConfined } from "../../agent/extend.ts";

export const assertModule = "node:assert/strict";

/** A module as an async function from `require` to its exports. */
async function load(source: string): Promise<string> {
  const { transform } = await import("sucrase");
  const { code } = transform(source, { transforms: ["typescript", "imports"], disableESTransforms: true });
  return `(async (require) => {const exports = {}; ${code}\nreturn exports; })`;
}

export async function runSkill(name: string, source: string, args: readonly unknown[]): Promise<unknown> {
  return runConfined(`return (await ${await load(source)}(require)).${name}(...args);`, args);
}

/**
 * Runs test files against a skill in a process of their own, and gives the first failure. The last must also fail when
 * the skill is replaced by one that does nothing, or it tests nothing.
 */
export async function runTests(name: string, source: string, tests: [string, string][]): Promise<string | undefined> {
  const files = await Promise.all(tests.map(async ([file, text]) => `[${JSON.stringify(file)}, ${await load(text)}]`));
  const harness = `
    return (async (module, files) => {
      const run = (file, skill) => file((id) => (id === "./${name}.ts" ? skill : require(id)));
      for (const [title, file] of files) {
        try {
          await run(file, await module(require));
        } catch (error) {
          return title + " failed: " + (error?.message ?? error);
        }
      }
      const empty = "The tests also pass for a function that does nothing. Assert on its results, and await them.";
      return run(files.at(-1)[1], { ${name}() {} }).then(() => empty, () => undefined);
    })(${await load(source)}, [${files.join(",\n")}]);`;
  const failure = await runConfined(harness, [], { alone: true, imports: [assertModule] });
  return failure === undefined ? undefined : String(failure);
}
