import type { Environment, ExecOptions } from "../../../environment/environment.ts";
import { onDamage } from "../shared/damage.ts";
import { must } from "./commands.ts";
import { resolved } from "./environment.ts";
import { notRun, type Rewards, readRewards, verifierLogs } from "./rewards.ts";
import type { HarborOptions, HarborTask, TaskStep } from "./task.ts";

const verifierSeconds = 600;
const logBytes = 4000;

export const script = (path: string, output: string): string => `chmod +x ${path} && ${path} >${output} 2>&1`;

export function variablesOf({ config }: HarborTask, step: TaskStep, options: HarborOptions): Record<string, string> {
  return resolved({ ...config.verifier.env, ...step.config?.verifier.env }, options);
}

export function clearVerifier(environment: Environment, tests: boolean): Promise<void> {
  const command = `rm -rf ${verifierLogs} ${tests ? "/tests" : ""} && mkdir -p ${verifierLogs}`;
  return must(environment, command, "Clearing the verifier's folders");
}

/** Places the tests of the step at `index`, and runs them. */
export async function verify(
  environment: Environment,
  task: HarborTask,
  index: number,
  { options, imageHasTests }: { options: HarborOptions; imageHasTests: boolean },
): Promise<Rewards> {
  const step = task.steps[index] as TaskStep;
  const seconds = step.config?.verifier.timeout_sec ?? task.config.verifier.timeout_sec ?? verifierSeconds;
  const env = variablesOf(task, step, options);
  // The agent may have left a reward, or a conftest.py, of its own.
  return clearVerifier(environment, !imageHasTests)
    .then(() => runTests(environment, step, { env, seconds }))
    .catch(onDamage(notRun));
}

async function runTests(environment: Environment, step: TaskStep, options: ExecOptions): Promise<Rewards> {
  for (const folder of step.tests) await environment.upload(folder, "/tests");
  const output = `${verifierLogs}/test-stdout.txt`;
  const { stopped } = await environment.exec(script("/tests/test.sh", output), options);
  const log = (await environment.exec(["tail", "-c", String(logBytes), output])).stdout.trim();
  return { ...(stopped ? { problem: `took over ${options.seconds} seconds` } : await readRewards(environment)), log };
}
