import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { local, prove, sandbox, Workspace } from "lacuna/tools";
import { describe, expect, test } from "vitest";
import { tempDir } from "../../../test/support/temp.ts";
import { findProgram } from "../../environment/host.ts";
import { disposed, folderWith } from "../fixtures/workspace.ts";

type Texts = Record<string, string>;
const confined = (workspace: string) => sandbox({ workspace, developer: true });
const unconfined = (workspace: string) => local({ workspace });

/** `try` makes edits, gives the verdict on them, and takes them back. */
async function project(files: Texts, open = confined, prepare = "true") {
  const folder = folderWith({ ".gitignore": "target\nCargo.lock\n__pycache__\n.venv\nbuilt\n", ...files });
  execFileSync("bash", ["-c", prepare], { cwd: folder });
  const workspace = new Workspace(folder, { store: tempDir() });
  const environment = disposed(open(folder));
  const since = await workspace.checkpoint();
  const verdict = async (edits: Record<string, string | null>, check: string) => {
    for (const [path, text] of Object.entries(edits)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      if (text === null) rmSync(join(folder, path));
      else writeFileSync(join(folder, path), text);
    }
    const before = await workspace.checkpoint();
    const { failure, doubt } = await prove({ environment, check, workspace, since });
    expect(await workspace.changes(before)).toEqual([]);
    await workspace.rollback(since);
    // Python would take the next edit, made in the same second and of the same size, for this one.
    rmSync(join(folder, "src/pkg/__pycache__"), { recursive: true, force: true });
    return failure ?? doubt ?? "proven";
  };
  return { folder, verdict };
}

const alsoPasses = /also passes/;
const onlyNew = /only because/;

describe.each(Object.entries({ confined, unconfined }))("%s", (_, open) => {
  test("JavaScript", async () => {
    const [wrong, right] = ["-", "+"].map((sign) => `exports.add = (a, b) => a ${sign} b;\n`) as [string, string];
    const helper = "exports.twice = (a) => 2 * a;\n";
    const testing = (claim: string) => `const m = require("./add.js"); require("assert").ok(${claim});\n`;
    const { verdict } = await project({ "add.js": wrong, "old.test.js": testing("m.add(2, 3) === 5") }, open);
    const judge = (edits: Texts, claim: string) =>
      verdict({ ...edits, "add.test.js": testing(claim) }, "node add.test.js");
    expect(await judge({}, "m.add(2, 0) === 2")).toMatch(alsoPasses);
    expect(await judge({ "add.js": right }, "m.add(2, 3) === 5")).toBe("proven");
    expect(await judge({ "add.js": wrong + helper }, "m.twice(2) === 4")).toMatch(onlyNew);
    expect(await judge({ "lib/more.js": helper }, 'require("./lib/more").twice')).toMatch(onlyNew);
    expect(await judge({ "add.js": right + helper }, "m.twice(2) === m.add(2, 2)")).toBe("proven");
    expect(await verdict({ "old.test.js": testing("m.add(2, 3)") }, "node old.test.js")).toMatch(alsoPasses);
    expect(await verdict({ "old.test.js": null }, "node --test")).toMatch(/deletes existing tests/);
    expect(await verdict({ "add.js": right }, "node old.test.js")).toBe("proven");
  });

  test("Python, installed editable, with an ignored folder that the check needs", async () => {
    const [wrong, right] = ["-", "+"].map((sign) => `def add(a, b):\n    return a ${sign} b\n`) as [string, string];
    const helper = "\ndef twice(a):\n    return 2 * a\n";
    const install =
      'python3 -m venv --without-pip .venv; echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/pkg.pth"';
    const path = "src/pkg/__init__.py";
    const { verdict } = await project({ [path]: wrong, "built/data": "" }, open, install);
    const judge = (code: string, lines: string) =>
      verdict({ [path]: code, "tests/test_add.py": lines }, "cat built/data && .venv/bin/python tests/test_add.py");
    expect(await judge(right, "from pkg import add\nassert add(2, 3) == 5")).toBe("proven");
    expect(await judge(`${wrong}# Mended\n`, "from pkg import add\nassert add(2, 0) == 2")).toMatch(alsoPasses);
    expect(await judge(wrong + helper, "from pkg import add, twice\nassert add(2, 0) == twice(1)")).toMatch(onlyNew);
    expect(await judge(right + helper, "from pkg import add, twice\nassert add(2, 2) == twice(2)")).toBe("proven");
    const example = (code: string, line: string) =>
      code.replace(":\n", `:\n    """\n    >>> ${line}\n    2\n    """\n`);
    const doctest = `python3 -m doctest ${path}`;
    expect(await verdict({ [path]: example(right, "add(1, 1)") }, doctest)).toBe("proven");
    expect(await verdict({ [path]: example(wrong, "add(2, 0)") }, doctest)).toMatch(alsoPasses);
  });
});

test.skipIf(!findProgram("go"))("Go", { timeout: 240_000 }, async () => {
  const wrong = "package m\n\nfunc Up(s string) string { return s }\n";
  const right = 'package m\n\nimport "strings"\n\nfunc Up(s string) string { return strings.ToUpper(s) }\n';
  const helper = '\nfunc Loud() string { return "A" }\n';
  const { verdict } = await project({ "go.mod": "module m\n", "m.go": wrong }, unconfined);
  const judge = (code: string, claim: string) => {
    const text = `package m\n\nimport "testing"\n\nfunc TestUp(t *testing.T) {\n\tif !(${claim}) {\n\t\tt.Fail()\n\t}\n}\n`;
    return verdict({ "m.go": code, "m_test.go": text }, "go test -vet=off");
  };
  expect(await judge(wrong + helper, 'Up("A") == Loud()')).toMatch(onlyNew);
  expect(await judge(wrong.replace("s string", "s string, n int"), 'Up("A", 1) == "A"')).toMatch(onlyNew);
  expect(await judge(right + helper, 'Up("a") == Loud()')).toBe("proven");
});

test.skipIf(!findProgram("cargo"))("Rust, whose tests are inside the source", { timeout: 240_000 }, async () => {
  const [wrong, right] = ["-", "+"].map((sign) => `pub fn add(a: i8, b: i8) -> i8 { a ${sign} b }\n`) as [
    string,
    string,
  ];
  const helper = "pub fn twice(a: i8) -> i8 { 2 * a }\n";
  const { verdict } = await project({ "Cargo.toml": '[package]\nname = "m"\nedition = "2021"\n', "src/lib.rs": wrong });
  const judge = (code: string, claim: string) => {
    const tests = `#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn adds() { assert!(${claim}); }\n}\n`;
    return verdict({ "src/lib.rs": code + tests }, "cargo test --lib");
  };
  expect(await judge(right, "add(2, 3) == 5")).toBe("proven");
  expect(await judge(wrong, "add(2, 0) == 2")).toMatch(alsoPasses);
  expect(await judge(wrong + helper, "twice(2) == 4")).toMatch(onlyNew);
  expect(await judge(right + helper, "twice(2) == add(2, 2)")).toBe("proven");
});

test("a new script or a check that passes only once is no proof", async () => {
  const { verdict } = await project({ "package.json": "{}", "a.js": "" });
  expect(
    await verdict({ "package.json": '{ "scripts": { "ok": "node a.js" } }' }, "grep -q ok package.json && npm run ok"),
  ).toMatch(alsoPasses);
  expect(await verdict({ "run.sh": "node a.js" }, "sh run.sh")).toMatch(onlyNew);
  expect(await verdict({ "a.js": "1" }, "mkdir built")).toMatch(/fails when it is run again/);
});

test.each(Object.entries({ confined, unconfined }))(
  "%s, a build by dates sees the original as newer",
  async (_, open) => {
    const { verdict } = await project({ a: "old" }, open);
    const check = "if [ a -nt built ]; then cp a built; touch -d '-2 seconds' a; fi; grep -q new built";
    expect(await verdict({ a: "new" }, check)).toBe("proven");
  },
);

test("in a sandbox, nothing that the check does with the original reaches the folder", async () => {
  const { folder, verdict } = await project({ a: "old" });
  expect(await verdict({ a: "new" }, "cat a >> built; grep -q new a")).toBe("proven");
  expect(readFileSync(join(folder, "built"), "utf8")).toBe("new");
});

test("a made-up key that was written for a test is there for the original too, and the user's own is no obstacle", async () => {
  const { folder } = await project({ a: "old", ".env": "API_KEY=0123456789\n" });
  const [workspace, environment] = [new Workspace(folder, { store: tempDir() }), disposed(confined(folder))];
  const since = await workspace.checkpoint();
  await environment.exec("echo API_KEY=made-up-key > .env.test; echo new > a");
  writeFileSync(join(folder, ".env"), "API_KEY=9876543210\n");
  const doubtOf = async (check: string) => (await prove({ environment, check, workspace, since })).doubt;
  expect(await doubtOf("grep -q KEY .env.test")).toMatch(alsoPasses);
  expect(await doubtOf("grep -q KEY .env.test && grep -q new a")).toBeUndefined();
});
