import type { Trajectory } from "../../trace/atif.ts";
import { Builder } from "../../trace/builder.ts";
import { importTrajectories } from "../../trace/import.ts";
import { decodeText } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { programHarness } from "./external/harness.ts";
import { mostBytes, runToEnd } from "./external/process.ts";

export default programHarness({
  name: "command",
  summary: "Any command: it gets the task on standard input, and prints its answer",
  async run(launch) {
    const { environment, home, prompt, target, mcp } = launch;
    const [promptFile, recordFile] = [`${home}/prompt.txt`, `${home}/trajectory.json`];
    await environment.writeFile(promptFile, prompt);
    const env = {
      ...target?.env,
      ...(mcp && { LACUNA_MCP_URL: mcp }),
      LACUNA_PROMPT_FILE: promptFile,
      LACUNA_TRAJECTORY: recordFile,
    };
    const { output, failure } = await runToEnd(launch, { env, input: prompt });
    const answer = output.trim();
    const steps = new Builder();
    steps.add("user", prompt);
    steps.add("agent", answer, { llm_call_count: 0 });
    const plain = (await launch.finish()) ? undefined : steps.build({ name: "command" });
    if (!(await environment.stat(recordFile))) return { answer, error: failure, trajectory: plain };
    try {
      const text = decodeText(await environment.readFile(recordFile, { maxBytes: mostBytes }), "It");
      const [trajectory, ...others] = importTrajectories(text);
      if (others.length > 0) throw new Error("It holds more than one trajectory.");
      return { answer, error: failure, trajectory: trajectory as Trajectory };
    } catch (cause) {
      const error = new LacunaError("unsupported", `The command wrote LACUNA_TRAJECTORY wrongly. ${messageOf(cause)}`);
      return { answer, error: failure ?? error, trajectory: plain };
    }
  },
});
