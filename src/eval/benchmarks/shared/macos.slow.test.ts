// No Mac is at hand. This takes the code's path for one, with the command run bare in place of under sandbox-exec.
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { runBenchmark } from "../../../../test/support/benchmarks.ts";
import { withSamples } from "../../../../test/support/samples.ts";
import { sharedData } from "../../../../test/support/shared.ts";

vi.mock("@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js", () => ({
  wrapCommandWithSandboxMacOS: ({ command }: { command: string }) => command.replace(/^exec /, ""),
}));

const samples = sharedData("");

withSamples(samples).each(["humaneval", "humaneval-x-js", "mbpp", "exercism"])(
  "%s asks for nothing that the sandbox of macOS refuses",
  async (benchmark) => {
    const request = { benchmark, data: join(samples ?? "", benchmark), limit: 1 };
    // This loads the native parts for the real system first.
    await runBenchmark({ ...request, harness: "nop" });
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
    onTestFinished(() => platform.mockRestore());
    const { results } = await runBenchmark({ ...request, harness: "oracle" });
    expect(results.map(({ score, error }) => score ?? error?.message)).toEqual([1]);
  },
);
