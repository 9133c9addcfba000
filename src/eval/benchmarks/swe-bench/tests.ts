// Running an instance's tests on a patch.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../../../environment/environment.ts";
import { quote } from "../../../environment/host.ts";
import { parsed } from "../../../trace/loose.ts";
import { LacunaError } from "../../../values/errors.ts";
import { tail } from "../../../values/text.ts";
import type { Score } from "../../benchmark.ts";
import { download } from "../../data/download.ts";
import { onDamage } from "../shared/damage.ts";
import { gitHubFile } from "../shared/upstream.ts";
import type { Instance } from "./instance.ts";
import { failuresIn, readerOf } from "./logs.ts";
import { pytest, pytestPaths, pythonReaders, type Reader, type Status, shortened } from "./python-logs.ts";
import { applyPatch, filesOf, must } from "./repository.ts";

/** A way of testing one instance. */
export interface Tests {
  /** Runs before the patch is applied, and throws if the environment cannot test anything. */
  check?(environment: Environment): Promise<void>;
  /** Puts the hidden tests in place, and gives the script that runs them. */
  place(environment: Environment): Promise<string>;
  /** The required tests that did not pass. */
  failures(log: string, environment: Environment): Promise<string[]>;
}

const [start, end, exitMark] = [">>>>> Start Test Output", ">>>>> End Test Output", "Tests exited with "];

function fromLog(instance: Instance, read: Reader): Tests["failures"] {
  return async (log) => {
    const within = new Map(read(log.split(start)[1]?.split(end)[0] ?? "", instance.id));
    const statuses = within.size > 0 || !log.includes(end) ? within : new Map(read(log, instance.id));
    // A patch can print lines that say PASSED, but then the exit code disagrees with them.
    const exit = [...log.matchAll(new RegExp(`^${exitMark}(\\d+)`, "gm"))].at(-1)?.[1];
    const believable = exit === "0" || (exit !== undefined && [...statuses.values()].includes("failed"));
    return failuresIn(believable ? statuses : new Map<string, Status>(), instance);
  };
}

const noteExit = `echo "${exitMark}$?"`;

function recipeTests(instance: Instance, script: string, read: Reader): Tests {
  const noted = script.replace(
    new RegExp(`^.*${end}.*$`, "m"),
    (line) => `tested=$?\n${line}\n(exit $tested); ${noteExit}`,
  );
  return { place: async () => noted, failures: fromLog(instance, read) };
}

/** For records that bring no script, and for folders, in which an image's script cannot run. */
function pythonTests(instance: Instance, project: string, read: Reader): Tests {
  const touched = filesOf(instance.testPatch);
  const files = touched.filter((path) => path.endsWith(".py") || !/\.\w+$/.test(path));
  const modules = files.map((path) => path.replace(/^tests\/|\.py$/g, "").replaceAll("/", "."));
  const command = {
    django: ["tests/runtests.py", "--verbosity=2", "--settings=test_sqlite", "--parallel=1", ...modules],
    sympy: ["bin/test", "-C", "--verbose", ...files],
  }[project] ?? ["-m", "pytest", "-rA", "--color=no", ...files];
  const enter = `[ ! -f /opt/miniconda3/bin/activate ] || [ "$PWD" != /testbed ] || . /opt/miniconda3/bin/activate testbed
export PYTHONPATH="$PWD:$PWD/src:$PWD/lib" LC_ALL=C.UTF-8 PYTHONIOENCODING=utf8
python=$(command -v python || command -v python3)`;
  return {
    async check(environment) {
      await must(
        `The tests of ${instance.id} cannot start. Put a Python with the project's test dependencies on PATH`,
        environment.exec(`${enter}\n"$python" ${command[0] === "-m" ? "-m pytest --version" : `${command[0]} --help`}`),
      );
      await must(
        `The test patch of ${instance.id} does not apply, so the source is not at its base commit`,
        environment.exec("git apply --check", { input: instance.testPatch }),
      );
    },
    async place(environment) {
      const restore = touched.map(quote).map((path) => `git checkout -q HEAD -- ${path} || rm -rf ${path}`);
      await must(
        "The test patch does not apply after the agent's",
        environment.exec([...restore, "git apply"].join("\n"), { input: instance.testPatch }),
      );
      return `${enter}
if git status --porcelain | grep -Eq '\\.(c|cpp|h|pyx|pxd)$'; then "$python" setup.py build_ext --inplace; fi
echo '${start}'; "$python" ${command.map(quote).join(" ")}; ${noteExit}; echo '${end}'`;
    },
    failures: fromLog(instance, read),
  };
}

const proCommit = "scaleapi/SWE-bench_Pro-os/ca10a60a5fcae51e6948ffe1485d4153d421e6c5";
const proScripts = ["run_script.sh", "parser.py"];

/** Each instance of Pro has its own runner and log parser, which are kept apart from its record. */
async function proTests(
  instance: Instance,
  { placeTests, testFiles, scripts }: NonNullable<Instance["pro"]>,
): Promise<Tests> {
  const pinned = proScripts.map((name) => gitHubFile(proCommit, `run_scripts/${instance.id}/${name}`));
  const folder = scripts ?? (await download("swe-bench-pro-scripts", pinned));
  return {
    async place(environment) {
      for (const name of proScripts)
        await environment.writeFile(`/workspace/${name}`, await readFile(join(folder, name)));
      return `${placeTests}
bash /workspace/run_script.sh ${quote(testFiles.join(","))} > /workspace/stdout.log 2> /workspace/stderr.log
rm -f /workspace/output.json
python /workspace/parser.py /workspace/stdout.log /workspace/stderr.log /workspace/output.json
tail -c 1000 /workspace/stdout.log /workspace/stderr.log`;
    },
    async failures(log, environment) {
      if (!(await environment.stat("/workspace/output.json"))) {
        throw new LacunaError("invalid", `The log parser of ${instance.id} wrote no result: ${tail(log, 600)}`);
      }
      const output = await environment.readFile("/workspace/output.json", { maxBytes: 2 ** 27 });
      const { tests = [] } = (parsed(String(output)) ?? {}) as { tests?: { name: string; status: string }[] };
      const passed = new Set(tests.flatMap(({ name, status }) => (status === "PASSED" ? name : [])));
      return [...instance.failToPass, ...instance.passToPass].filter((test) => !passed.has(test));
    },
  };
}

/** Throws if the record cannot be graded. */
export async function testsOf(instance: Instance, inImage: boolean): Promise<Tests> {
  const { id, group, recipe, pro } = instance;
  const refusal = (why: string): LacunaError => new LacunaError("unsupported", `${id} cannot be graded: ${why}.`);
  if (instance.failToPass.length === 0) throw refusal("its record has no FAIL_TO_PASS. Use the makers' full records");
  if (inImage && pro) return proTests(instance, pro);
  if (inImage && recipe) {
    const read = readerOf(recipe.parser);
    if (!read || recipe.failOnly) throw refusal(`logs of its kind (${recipe.parser}) are not supported`);
    return recipeTests(instance, recipe.script, read);
  }
  const project = /\/([a-z]+)/i.exec(group)?.[1] ?? "";
  const usesPytest = instance.failToPass.some((test) => test.includes(".py::"));
  const read = Object.hasOwn(pythonReaders, project) ? pythonReaders[project] : usesPytest ? pytest : undefined;
  if (pro || !read) {
    throw refusal(
      inImage ? "its record has no eval_script. Leave out --data, to get a release that has" : "it needs its image",
    );
  }
  // The first releases still spell such parameters as paths on their makers' machine.
  const spelled = (tests: string[]): string[] => (read === pytestPaths ? tests.map(shortened) : tests);
  const [failToPass, passToPass] = [spelled(instance.failToPass), spelled(instance.passToPass)];
  return pythonTests({ ...instance, failToPass, passToPass }, project, read);
}

export async function grade(
  tests: Tests,
  patch: string,
  environment: Environment,
  limits: { seconds: number; signal: AbortSignal },
): Promise<Score> {
  await tests.check?.(environment);
  return runTests(tests, patch, environment, limits).catch(onDamage((explanation) => ({ score: 0, explanation })));
}

async function runTests(
  tests: Tests,
  patch: string,
  environment: Environment,
  limits: { seconds: number; signal: AbortSignal },
): Promise<Score> {
  const applied = await applyPatch(environment, patch);
  if (applied.code !== 0) return { score: 0, explanation: `The patch does not apply: ${tail(applied.stderr, 1000)}` };
  const input = await tests.place(environment);
  const script = 'file=$(mktemp); cat > "$file"; bash "$file" 2>&1 < /dev/null';
  const { stdout: log, stopped } = await environment.exec(script, { ...limits, input, maxBytes: 2 ** 27 });
  if (stopped) return { score: 0, explanation: `The tests were stopped at their limit of ${stopped}.` };
  const failures = await tests.failures(log, environment);
  if (failures.length === 0) return { score: 1, explanation: "Every required test passed." };
  const names = failures.slice(0, 10).join("\n");
  return { score: 0, explanation: `${failures.length} required tests did not pass:\n${names}\n\n${tail(log, 3000)}` };
}
