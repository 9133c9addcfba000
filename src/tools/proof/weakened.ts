// What a change takes away from the tests that were there. It goes by the text, in any language.

export interface Weakening {
  /** For the user, with the file's path. */
  text: string;
  /** A test checks less than it did. Otherwise it checks something else, which a change of behaviour may need. */
  isLoss: boolean;
}

export interface TestText {
  path: string;
  old: string;
  now: string;
}

const start =
  /^\s*(?:(?:async\s+)?def\s+(test\w*)|func\s+(?:\(.*?\)\s*)?((?:Test|Fuzz|Example)\w*)|(?:pub\s+)?(?:async\s+)?fn\s+(\w+))|(?<![\w.])[xf]?(?:it|test|describe|t\.test|t\.Run)(?:\.\w+)*\(\s*(["'`])(.+?)\4/;
const assertion =
  /\b(?:debug_)?assert\w*|\bexpect\s*\(|\.should\b|\braises?\b|\bthrow\b|\bexit[ (]|\brequire\.[A-Z]|\bt\.(?:Error|Fatal|Fail|equal|same|ok|is|match|throws|deepEqual|strictSame|not)\w*\(/g;
const skip =
  /\b(?:skip|skipif|skipIf|skipUnless|skipTest|SkipTest|importorskip|xfail|expectedFailure)\b(?!\s*:\s*false)|\.(?:todo|fails|failing)\b|\bx(?:it|test|describe)\(|\bt\.Skip|#\[(?:ignore|should_panic|cfg\((?!test\)))|\/\/go:build|__test__|(?:^|[{;])\s*return\s*(?:[;}]|$)|^\s*except\b|\bcatch\s*[({]|\bif\s*\(?(?:false|False|0)\b/gm;
const mark = /#\[(?:\w+::)*test\b|@Test\b/g;
const only = /\b(?:it|test|describe)\.only\b|\bf(?:it|describe)\(/g;
const deselection =
  /--deselect|--ignore\b|collect_ignore|modifyitems|testPathIgnorePatterns|\bexclude\b|-k\W+not\b|\|\|\s*(?:true|exit 0)|\b(?:auto|doc)?tests?\s*=\s*false/g;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
/** So that a formatter's work is no change. */
const squeezed = (text: string): string => text.replace(/[\s,;'"`()]/g, "");

function codeLines(text: string): string[] {
  return text
    .replace(/^\s*\/\*[\s\S]*?\*\//gm, "")
    .replace(/^\s*(?:import|from|use)\b[^\n({;]*(?:\([^)]*\)|\{[^}]*\})?[^;\n]*;?|^[^;\n]*= require\([^;\n]*;?/gm, "")
    .split(/\r?\n/)
    .filter((line) => !/^\s*(\/\/(?!go:build)|#(?!!?\[)|t\.plan\(\d+\);?$|$)/.test(line));
}

/** Each test's text by its name, with its decorators. What comes before the first has no name. */
function byTest(text: string): Map<string, string> {
  const tests: [string, string[]][] = [["", []]];
  for (const line of codeLines(text)) {
    const found = start.exec(line);
    const above = tests.at(-1)?.[1] ?? [];
    const name = found && (found[1] ?? found[2] ?? found[3] ?? found[5]);
    if (!name) above.push(line);
    else {
      // A decorator's arguments may go on over lines, which are indented further or close it.
      const depth = line.search(/\S/);
      const plain = above.findLastIndex((each) => each.search(/\S/) <= depth && !/^\s*(@|#\[|[)\]])/.test(each));
      const first = above.findIndex(
        (each, at) => at > plain && each.search(/\S/) === depth && /^\s*(@|#\[)/.test(each),
      );
      tests.push([name, [...(first < 0 ? [] : above.splice(first)), line]]);
    }
  }
  const texts = new Map<string, string>();
  for (const [name, lines] of tests) texts.set(name, `${texts.get(name) ?? ""}${lines.join("\n")}\n`);
  return texts;
}

export function weakenings(files: readonly TestText[]): Weakening[] {
  const split = files.map((file) => ({ ...file, before: byTest(file.old), after: byTest(file.now) }));
  // A test that was moved or renamed is among these.
  const fresh = split.flatMap(({ before, after }) => [...after].filter(([name]) => name && !before.has(name)));
  const elsewhere = squeezed(fresh.map(([, body]) => body).join(""));
  return split.flatMap(({ path, old, now, before, after }) => {
    const found = [...before].flatMap(([name, body]) => {
      const same = (now ? after.get(name) : undefined) ?? fresh.find(([other]) => other === name)?.[1];
      const isTest = count(body, assertion) > 0 || (name && (!path.endsWith(".rs") || count(body, mark) > 0));
      const [what, isLoss] = (old && fateOf(body, same, elsewhere)) || [];
      const matters = isTest || path.endsWith(".snap") || what === skipped;
      return what && matters ? { text: `${path}: ${name ? `"${name}"` : "the file"} ${what}`, isLoss: !!isLoss } : [];
    });
    const isAlone = count(now, only) > count(old, only);
    return isAlone ? [...found, { text: `${path}: one test is marked to run alone`, isLoss: true }] : found;
  });
}

const skipped = "is skipped, or may now fail unnoticed";

/** What became of one test, which is now `same`. */
function fateOf(
  body: string,
  same: string | undefined,
  elsewhere: string,
): [what: string, isLoss: boolean] | undefined {
  const kept = same === undefined ? elsewhere : squeezed(same);
  const gone = body.split("\n").filter((line) => {
    const checked = start.test(line) && count(line, assertion) === 0 ? "" : line.replace(start, "");
    return !kept.includes(squeezed(checked));
  });
  if (same === undefined) return gone.length > 0 ? ["is deleted", true] : undefined;
  if (count(same, skip) > count(body, skip) || count(same, mark) < count(body, mark)) return [skipped, true];
  const isSplit = gone.every((line) => elsewhere.includes(squeezed(line)));
  if (count(same, assertion) < count(body, assertion)) return isSplit ? undefined : ["has fewer assertions", true];
  return gone[0] === undefined ? undefined : [`no longer has \`${gone[0].trim().slice(0, 120)}\``, false];
}

/** For the files that tell a test runner what to run. */
export function deselections(path: string, old: string, now: string): Weakening[] {
  const isSettings =
    /(^|\/)(conftest\.py|(pytest|tox)\.ini|pyproject\.toml|setup\.cfg|package\.json|Cargo\.toml|(jest|vitest)\.config\.\w+|Makefile)$/.test(
      path,
    );
  if (!isSettings || count(now, deselection) <= count(old, deselection)) return [];
  return [{ text: `${path}: tests are left out of the run, or their failure is ignored`, isLoss: true }];
}
