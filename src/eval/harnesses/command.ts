import type { Trajectory } from "../../trace/atif.ts";
import { Builder } from "../../trace/builder.ts";
import { importTrajectories } from "../../trace/import.ts";
import { decodeText } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { programHarness } from "./external/harness.ts";
import { mostBytes, runToEnd } from "./external/process.ts";

export default programHarness({
  summary: "Any command: it gets the task on standard input, and prints its answer",
  async run(launch) {
    const { environment, home, prompt, target } = launch;
    const [promptFile, recordFile] = [`${home}/prompt.txt`, `${home}/trajectory.json`];
    await environment.writeFile(promptFile, prompt);
    const env = { ...target?.env, LACUNA_PROMPT_FILE: promptFile, LACUNA_TRAJECTORY: recordFile };
    const { lines, failure } = await runToEnd(launch, { env, input: prompt });
    const answer = lines.join("\n").trim();
    const steps = new Builder();
    steps.add("user", prompt);
    steps.add("agent", answer, { llm_call_count: 0 });
    const plain = steps.build({ name: "command" });
    if (!(await environment.stat(recordFile))) return { answer, error: failure, trajectory: plain };
    try {
      const text = decodeText(await environment.readFile(recordFile, { maxBytes: mostBytes }), "It");
      const [trajectory, ...others] = importTrajectories(text);
      if (others.length > 0) throw new Error("It holds more than one trajectory.");
      return { answer, error: failure, trajectory: trajectory as Trajectory };
    } catch (cause) {
      const error = new LacunaError("invalid", `The command wrote LACUNA_TRAJECTORY wrongly. ${messageOf(cause)}`);
      return { answer, error: failure ?? error, trajectory: plain };
    }
  },
});
