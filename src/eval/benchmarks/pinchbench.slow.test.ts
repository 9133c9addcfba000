import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runBenchmark } from "../../../test/support/benchmarks.ts";
import { harnessOf } from "../../../test/support/eval.ts";
import { withSamples } from "../../../test/support/samples.ts";
import { sharedData } from "../../../test/support/shared.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { confinementStatus } from "../../environment/confinement.ts";
import { scripted } from "../../testing/index.ts";

const data = sharedData("pinchbench");
const confined = (await confinementStatus()).ok;
const withTasks = withSamples(data).skipIf(!confined);
const request = { benchmark: "pinchbench", data, environment: "local" };
const running = (script: string) =>
  harnessOf(async (_task, { environment }) => ({ answer: (await (await environment()).exec(script)).stdout }));

function taskFile(head: string, checks: string): string {
  const file = join(tempDir(), "own.md");
  const code = `def grade(transcript, workspace):\n    import json, os\n    ${checks}`;
  writeFileSync(
    file,
    `---\nid: own\n${head}\n---\n## Prompt\nWork.\n## Automated Checks\n\`\`\`python\n${code}\n\`\`\`\n`,
  );
  return file;
}

withTasks("doing nothing scores 0 on every task, without a request to the judge", async () => {
  const { results } = await runBenchmark({ ...request, harness: "nop", judge: scripted([]) });
  expect(results.map(({ score }) => score)).toEqual(Array(15).fill(0));
});

withTasks("a task's own checks give full marks for all the work, and some for a part", async () => {
  const part = `mkdir src; echo 'print("Hello world")' > src/main.py`;
  const tasks = ["task_09_files"];
  const some = await runBenchmark({ ...request, tasks, harness: running(part) });
  expect(some.score).toBeCloseTo(3 / 7);
  const command = `${part}; echo '# Project' > README.md; echo __pycache__ > .gitignore`;
  const model = scripted([{ calls: [{ name: "bash", input: { command } }] }, { text: "Done." }]);
  expect(await runBenchmark({ ...request, tasks, harness: "tools", model })).toMatchObject({ results: [{ score: 1 }] });
});

withTasks("a new session forgets the conversation, and the judge sees every session", async () => {
  const model = scripted(({ turn }) => ({ text: `Answer ${turn}` }));
  const judge = scripted(["**Score:** 0.5"]);
  const { results } = await runBenchmark({
    ...request,
    tasks: ["task_22_second_brain"],
    harness: "tools",
    model,
    judge,
  });
  expect(results).toMatchObject([{ score: 0.25 }]);
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3, 1]);
  expect(judge.requests[0]?.text).toMatch(/Answer 0.*Answer 1.*Answer 2/s);
});

test.skipIf(!confined)(
  "checks and judge are weighed, and a mark out of range leaves the attempt unscored",
  async () => {
    const head = "grading_type: hybrid\ngrading_weights: {automated: 3, llm_judge: 1}";
    const own = {
      ...request,
      data: taskFile(head, 'return {"a": True, "b": 0}'),
      harness: running("echo hello > a.txt"),
    };
    const judge = scripted(["SCORE: 1"]);
    expect(await runBenchmark({ ...own, judge })).toMatchObject({ results: [{ score: 0.625 }] });
    expect(judge.requests[0]?.text).toContain("hello");
    expect(await runBenchmark({ ...own, judge: scripted(["SCORE: 7"]) })).toMatchObject({
      results: [{ status: "error" }],
    });
  },
);

test.skipIf(!confined)(
  "checks cannot write to the host, even in a local run, and import none of the agent's files",
  async () => {
    const outside = join(tempDir(), "written");
    const own = taskFile("grading_type: automated", `os.system("touch ${outside}"); return {"ran": 1}`);
    const harness = running("echo 'raise SystemExit(3)' > json.py");
    expect(await runBenchmark({ ...request, data: own, harness })).toMatchObject({ results: [{ score: 1 }] });
    expect(existsSync(outside)).toBe(false);
  },
);

test.skipIf(!confined)(
  "checks that trip over the agent's work give 0, and those that cannot run give no score",
  async () => {
    const run = (checks: string) =>
      runBenchmark({ ...request, data: taskFile("grading_type: automated", checks), harness: "nop" });
    expect(await run('open("missing")')).toMatchObject({ results: [{ score: 0 }] });
    expect(await run("os._exit(3)")).toMatchObject({ results: [{ score: 0 }] });
    const hybrid = {
      ...request,
      data: taskFile("grading_type: hybrid", 'open("missing")'),
      harness: running("echo hi"),
    };
    expect(await runBenchmark({ ...hybrid, judge: scripted(["SCORE: 1"]) })).toMatchObject({ results: [{ score: 0 }] });
    expect(await run("import not_installed")).toMatchObject({ results: [{ status: "error" }] });
  },
);

test("a task cannot name a file outside its assets", async () => {
  const own = taskFile("grading_type: automated\nworkspace_files: [{source: ../../secret, dest: a}]", "pass");
  await expect(runBenchmark({ ...request, data: own, harness: "nop" })).rejects.toThrow(/leaves its folder/);
});
