import { expect, test } from "vitest";
import { weakeningsIn } from "./trials.ts";

const python =
  "import m\n\ndef test_a():\n    assert m.a() == 1\n    assert m.b() == 2\n\ndef test_c():\n    assert m.c()\n";
const script =
  'import { a } from "./a";\ntest("a", () => {\n  expect(a()).toBe(1);\n});\nit("b", () => expect(a(2)).toBe(2));\n';
const go =
  'package a\n\nfunc TestA(t *testing.T) {\n\tfor _, n := range []int{\n\t\t17,\n\t\t23,\n\t} {\n\t\tif !A(n) {\n\t\t\tt.Fatal("no")\n\t\t}\n\t}\n}\n';
const rust =
  "fn a() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {\n        assert_eq!(super::a(), 1);\n    }\n}\n";
const files = {
  "test_m.py": python,
  "a.test.ts": script,
  "a_test.go": go,
  "src/lib.rs": rust,
  "pyproject.toml": "[tool.pytest.ini_options]\n",
};

async function said(path: keyof typeof files, from: string | RegExp, to: string) {
  const old = files[path];
  const found = await weakeningsIn([{ path, kind: "modified", old, now: old.replace(from, to) }]);
  return found.map(({ text, isLoss }) => `${isLoss ? "loss" : "change"} ${text}`).join("\n");
}

test.each([
  ["test_m.py", "def test_c", "@pytest.mark.skip(\n    reason='x'\n)\ndef test_c", /^loss.*test_c" is skipped.*$/],
  ["test_m.py", "import m", "import m\npytestmark = pytest.mark.xfail", /loss.*the file is skipped/],
  ["test_m.py", "    assert m.b", "    # assert m.b", /loss.*test_a" has fewer/],
  ["test_m.py", "    assert m.b", "    return\n    assert m.b", /loss.*test_a" is skipped/],
  ["test_m.py", "== 2", "is not None", /^change.*assert m.b\(\) == 2/],
  ["test_m.py", /def test_c.*/s, "", /loss.*test_c" is deleted/],
  ["test_m.py", "def test_c", "def off_c", /loss.*test_c" is deleted/],
  ["a.test.ts", 'test("a"', 'test.skip("a"', /loss.*"a" is skipped/],
  ["a.test.ts", 'test("a"', 'test.only("a"', /loss.*run alone/],
  ["a.test.ts", /it\(.*/, "", /loss.*"b" is deleted/],
  ["a.test.ts", /.*/s, "", /loss.*"a" is deleted/],
  ["a_test.go", "\tfor", "\tt.Skip()\n\tfor", /loss.*TestA" is skipped/],
  ["a_test.go", "\t\t23,\n", "", /^change.*23/],
  ["src/lib.rs", "#[test]", "#[test]\n    #[ignore]", /loss.*"one" is skipped/],
  ["src/lib.rs", "    #[test]\n", "", /loss.*"one" is/],
  ["src/lib.rs", /#\[cfg.*/s, "", /loss.*"one" is deleted/],
  ["pyproject.toml", "]\n", ']\naddopts = "--deselect a"\n', /loss.*left out/],
] as const)("%s: %j to %j is reported", async (path, from, to, text) =>
  expect(await said(path, from, to)).toMatch(text),
);

test.each([
  ["test_m.py", "def test_c", "@pytest.mark.skipif(WINDOWS)\ndef test_new():\n    assert m.d()\n\ndef test_c"],
  ["test_m.py", "test_c", "test_better_name"],
  ["test_m.py", "import m", "import m, n"],
  ["test_m.py", "m.a() == 1", "(\n        m.a() == 1\n    )"],
  ["a.test.ts", "{ a }", "{\n  a,\n  b,\n}"],
  ["a.test.ts", '"b"', '"better"'],
  ["a_test.go", "23,", "23,\n\t\t29,"],
  ["src/lib.rs", "{ 1 }", "{ 2 - 1 }"],
] as const)("%s: %j to %j is not", async (path, from, to) => expect(await said(path, from, to)).toBe(""));
