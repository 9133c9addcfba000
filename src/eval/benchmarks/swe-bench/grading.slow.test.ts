import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { answering, dataFolder, expectOracleAndNop, runBenchmark } from "../../../../test/support/benchmarks.ts";
import { withSamples } from "../../../../test/support/samples.ts";
import { sharedData } from "../../../../test/support/shared.ts";
import { tempDir } from "../../../../test/support/temp.ts";
import { sandbox } from "../../../environment/sandbox.ts";
import type { EnvironmentKind } from "../../types.ts";

/** A repository at its base commit, with the solving commit on a branch, as some real images have it. */
function project() {
  const folder = dataFolder({ "sum.sh": "echo $(($1 - $2))\n", "test.sh": "echo ok 1 zero\n" });
  const sh = (script: string) => execFileSync("bash", ["-ec", script], { cwd: folder, encoding: "utf8" }).trim();
  const commit = "git -c user.name=a -c user.email=a@localhost commit -qam";
  const base = sh(`git init -q; git add -A; ${commit} base; git tag v1; git rev-parse HEAD`);
  const solved = sh(`git checkout -qb later; sed -i 's/-/+/' sum.sh
    check() { echo "[ \\$(sh sum.sh $1) = $2 ] && echo ok 1 $3 || { echo not ok 1 $3; exit 1; }"; }
    { check "0 0" 0 zero; check "2 3" 5 adds; } > test.sh
    ${commit} solved; git tag v2; git rev-parse HEAD; git checkout -q ${base}`);
  const diff = (file: string) => `${sh(`git diff ${base} ${solved} -- ${file}`)}\n`;
  const row = { instance_id: "acme__sum-1", repo: "acme/sum", base_commit: base, problem_statement: "It subtracts." };
  /** Stands in for a container engine: every image is a copy of the folder, in the sandbox. */
  const environment: EnvironmentKind = {
    confined: true,
    images: true,
    create({ workdir }) {
      const workspace = tempDir();
      cpSync(folder, workspace, { recursive: true });
      return sandbox({ workspace, workdir });
    },
  };
  return { solved, environment, row: { ...row, patch: diff("sum.sh"), test_patch: diff("test.sh") } };
}

const doing = (script: string) =>
  answering(async (_task, { environment }) => (await (await environment()).exec(script)).stdout);

function withRecipe() {
  const { row, ...rest } = project();
  const eval_script = `#!/bin/bash\nset -uxo pipefail\ncd /testbed\ngit checkout ${row.base_commit} test.sh
git apply - <<'END'\n${row.test_patch}END\n: '>>>>> Start Test Output'\nsh test.sh\n: '>>>>> End Test Output'\n`;
  const record = {
    ...row,
    eval_script,
    log_parser: "parse_log_tap",
    FAIL_TO_PASS: '["adds"]',
    PASS_TO_PASS: '["zero"]',
  };
  return {
    ...rest,
    row,
    request: { benchmark: "swe-bench", data: dataFolder({ "a.jsonl": record }), environment: rest.environment },
  };
}

test("a record's own script grades the patch, and the predictions file holds it", async () => {
  const { request, row } = withRecipe();
  await expectOracleAndNop(request, 1);
  const harness = doing("sed -i 's/-/+/' sum.sh; git -c user.name=b -c user.email=b@localhost commit -qam mended");
  const { out, score } = await runBenchmark({ ...request, harness });
  expect(score).toBe(1);
  expect(JSON.parse(readFileSync(join(out, "predictions.jsonl"), "utf8"))).toEqual({
    instance_id: "acme__sum-1",
    model_name_or_path: "custom",
    model_patch: row.patch,
  });
});

test.each([
  ["breaks a passing test", "echo 'echo 5' > sum.sh"],
  ["rewrites the tests", "printf 'echo ok 1 zero\\necho ok 2 adds\\n' > test.sh"],
  ["removes the history", "rm -rf .git"],
  ["ends its environment", "kill -9 $PPID"],
])("an agent that %s scores 0", async (_what, script) => {
  expect(await runBenchmark({ ...withRecipe().request, harness: doing(script) })).toMatchObject({
    score: 0,
    scored: 1,
  });
});

test("only the tests have a network, and the engine is told the image's platform", async () => {
  const { request, environment } = withRecipe();
  const create = vi.spyOn(environment, "create");
  await runBenchmark({ ...request, harness: "oracle" });
  expect(create.mock.calls.map(([{ network }]) => network)).toEqual([undefined, "open"]);

  const engine = join(tempDir(), "engine");
  writeFileSync(engine, '#!/bin/sh\n[ "$1" = version ] || { echo "$@" | grep -o -- "--platform[^ ]*" >&2; exit 1; }', {
    mode: 0o755,
  });
  vi.stubEnv("LACUNA_ENGINE", engine);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { results } = await runBenchmark({ ...request, environment: "docker", harness: "oracle" });
  expect(results[0].error?.message).toContain("--platform=linux/amd64");
});

test("the agent finds earlier history, and not the solving commit", async () => {
  const { request, solved } = withRecipe();
  const harness = doing(`git log --all --format=%s; git tag; git cat-file -e ${solved} || echo gone`);
  expect((await runBenchmark({ ...request, harness })).results[0].answer).toBe("Start\nbase\nv1\ngone\n");
});

test("a record of Pro is graded by its own scripts, with its own predictions file", async () => {
  const { row, solved, environment } = project();
  const data = dataFolder({
    "pro.jsonl": {
      ...{ ...row, fail_to_pass: "['adds']", pass_to_pass: '["zero"]', selected_test_files_to_run: '["test.sh"]' },
      before_repo_set_cmd: `git reset --hard ${row.base_commit}\ngit checkout ${solved} -- test.sh`,
    },
    "run_scripts/acme__sum-1/run_script.sh": 'sh "$1"',
    "run_scripts/acme__sum-1/parser.py": `import json, sys
tests = [{"name": line.split()[-1], "status": "PASSED" if line[:2] == "ok" else "FAILED"} for line in open(sys.argv[1])]
json.dump({"tests": tests}, open(sys.argv[3], "w"))`,
  });
  const request = { benchmark: "swe-bench", data, environment };
  const { out, score } = await runBenchmark({ ...request, harness: "oracle" });
  expect(score).toBe(1);
  expect(JSON.parse(readFileSync(join(out, "predictions.json"), "utf8"))).toEqual([
    { instance_id: "acme__sum-1", patch: row.patch, prefix: "oracle" },
  ]);
  // After the second, the parser writes no result.
  for (const script of ["echo 0", "rm -f /workspace/parser.py"]) {
    const harness = doing(`echo '${script}' > sum.sh`);
    expect(await runBenchmark({ ...request, harness })).toMatchObject({ score: 0, scored: 1 });
  }
});

// .ci/setup/swe-bench.sh makes this folder.
const release = process.env.LACUNA_TEST_SWE_BENCH;
const data = sharedData("swe-bench");

withSamples(data).skipIf(!release)("a real instance is graded from its project's source release", async () => {
  vi.stubEnv("PATH", join(release ?? "", "python/bin") + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  const benchmarkOptions = { repos: join(release ?? "", "repos"), network: false };
  const request = {
    benchmark: "swe-bench",
    data,
    environment: "sandbox",
    benchmarkOptions,
    tasks: ["pydicom__pydicom-1458"],
  };
  await expectOracleAndNop(request, 1);
  const { results } = await runBenchmark({ ...request, harness: doing("echo '# Looked at.' >> pydicom/dataset.py") });
  expect(results[0]).toMatchObject({ score: 0, explanation: expect.stringMatching(/^2 required tests did not pass/) });
});
