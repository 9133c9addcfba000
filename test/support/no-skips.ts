import type { Reporter, TestCase, TestModule } from "vitest/node";

/** Why `withSamples` skips a test. The samples are no part of the repository, so CI cannot install them. */
export const samplesAbsent = "its public samples are not in ../shared/data";

function faultOf(test: TestCase): string | undefined {
  const result = test.result();
  if (result.state === "skipped" && result.note !== samplesAbsent) return "was skipped";
  if (test.options.retry) return "may be retried";
}

/** Fails a run in which a test was skipped or may be retried, since either would let a fault pass unseen. */
export class NoSkips implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]): void {
    const faults = modules
      .flatMap((module) => [...module.children.allTests()])
      .filter(faultOf)
      .map((test) => `  ${test.module.relativeModuleId} > ${test.fullName}: ${faultOf(test)}`);
    if (faults.length === 0) return;
    console.error(
      `In CI every test must run, and only once. Have .ci/setup/ install what is missing.\n${faults.join("\n")}`,
    );
    process.exitCode = 1;
  }
}
