// A test that needs something new fails on the original whatever it asserts. So the original is given the new things.
import { languageOf } from "../files/languages.ts";
import { type Definition, symbolsOf } from "../files/symbols.ts";
import { type Span, spliced, testsIn } from "./test-files.ts";

export const wordsOf = (text: string): Set<string> => new Set(text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu));

/** The outermost functions and values, apart from tests. Types and classes only hold them. */
async function behaviourIn(path: string, text: string): Promise<{ all: Definition[]; bodies: Definition[] }> {
  const tests = await testsIn(path, text);
  const all = (await symbolsOf(path, text)).definitions.filter(({ from, to }) => !tests.includes(text.slice(from, to)));
  const bodies: Definition[] = [];
  for (const each of all) {
    if (/^(function|method|variable|constant|macro)$/.test(each.kind) && each.from >= (bodies.at(-1)?.to ?? 0))
      bodies.push(each);
  }
  return { all, bodies };
}

/** The names that the new text defines or exports, and the old one does not. */
export async function newNames(path: string, old: string, now: string): Promise<string[]> {
  if (!languageOf(path)) return [];
  const namesIn = async (text: string): Promise<string[]> => [
    ...(await behaviourIn(path, text)).all.map(({ name }) => name),
    ...[...text.matchAll(/(?<=\bexports\.)\w+(?=\s*=)/g)].map(([name]) => name),
    ...(text.match(/(?<=\bexport\s*\{|\bexports\s*=\s*\{)[\w\s,]*(?=\})/g) ?? []).flatMap((list) =>
      [...wordsOf(list)].map((name) => `export.${name}`),
    ),
  ];
  const before = new Set(await namesIn(old));
  return (await namesIn(now)).filter((name) => !before.has(name)).map((name) => name.slice(name.lastIndexOf(".") + 1));
}

/** The new text, in which each function and value that the old one had is as it was. */
export async function withOldBehaviour(path: string, old: string, now: string): Promise<string> {
  const [before, after] = [(await behaviourIn(path, old)).bodies, (await behaviourIn(path, now)).bodies];
  const parts: (Span & { text: string })[] = [];
  for (const { name, from, to } of before) {
    // Overloads share a name, and pair up in order.
    const index = after.findIndex((other) => other.name === name);
    const [same] = index < 0 ? [] : after.splice(index, 1);
    const text = old.slice(from, to);
    if (same && name !== "__all__") parts.push({ from: same.from, to: same.to, text });
    else if (!same && !name.includes(".") && !isImport(text) && /(^|\n)$/.test(old.slice(0, from)))
      parts.push({ from: now.length, to: now.length, text: `\n${text}\n` });
  }
  const text = spliced(now, parts);
  return path.endsWith(".go") ? withUsedImports(text, old) : text;
}

/** The new text may declare the same name in another way. */
const isImport = (text: string): boolean => /\brequire\(/.test(text);

/** Go compiles only with exactly the imports that are used. */
function withUsedImports(text: string, old: string): string {
  const block = /^import\s*(\([^)]*\)|.*)/gm;
  const code = text.replace(block, "");
  const specs = [text, old].flatMap(
    (each) =>
      (each.match(block) ?? [])
        .join("\n")
        .replace(/^import/gm, "")
        .match(/([\w.]+ )?"[^"]+"/g) ?? [],
  );
  const bare = code.replace(/"(\\.|[^"\\\n])*"|`[^`]*`|\/\/.*/g, "");
  const used = [...new Set(specs)].filter((spec) => {
    const name = /^([\w.]+) /.exec(spec)?.[1] ?? /(\w+)(?:[./]v\d+)?"$/.exec(spec)?.[1];
    return name === "_" || name === "." || new RegExp(`(?<![\\w.])${name}\\.`).test(bare);
  });
  return code.replace(/^package .*/m, (line) => `${line}\nimport (\n${used.join("\n")}\n)`);
}

const missing =
  /ImportError|ModuleNotFoundError|NameError|has no attribute|unexpected keyword argument|Cannot find (module|package)|Failed to (resolve|load)|does not provide an export|no exported member|is not (a function|a constructor|defined)|No such file|ENOENT|no required module/;
const unbuilt = /^\S*_test\.go:\d+:\d+: .*\n[\s\S]*\[(build|setup) failed\]|could not compile `[^`]+` \([^)]*test/m;

/** Whether a run failed for want of one of the `names`, or because its tests did not compile. */
export function didNotRun(output: string, names: ReadonlySet<string>): boolean {
  const isMissing = (line: string): boolean => {
    const [, said = ""] = /^(?:E\s+)?(.*)/.exec(line) ?? [];
    const quoted = said.match(/(?<=['"`])[^'"`\s]+(?=['"`])|\S+(?=\)? is not |: No such)/g) ?? [];
    return missing.test(said) && [...wordsOf(quoted.join(" "))].some((word) => names.has(word));
  };
  return (
    (unbuilt.test(output) && !/could not compile `[^`]+` \((lib|bin "[^"]+")\)/.test(output)) ||
    output.split("\n").some(isMissing)
  );
}
