import { object, parsed, string } from "../../trace/loose.ts";
import { forLiteLlm } from "./external/model.ts";
import { presetHarness } from "./external/preset.ts";
import { mostBytes } from "./external/process.ts";

/** JSON is YAML, except that YAML does not take these characters as they are. */
function asYaml(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g, escaped);
}

export default presetHarness({
  name: "mini-swe-agent",
  summary: "mini-SWE-agent, which has only a shell",
  usual: { command: "mini", install: "pipx install mini-swe-agent" },
  apis: ["anthropic", "openai", "google", "chat"],
  settings: ["reasoning", "temperature", "maxOutputTokens"],
  withoutMcp: true,

  invoke({ prompt, home, target, context: { settings } }) {
    const { model, url } = forLiteLlm(target);
    const { reasoning: reasoning_effort, temperature, maxOutputTokens: max_tokens } = settings;
    const config = {
      run: { task: prompt },
      // The gateway holds it to the attempt's limits.
      agent: { step_limit: 0, cost_limit: 0 },
      model: {
        cost_tracking: "ignore_errors",
        model_kwargs: { api_base: url, api_key: target.key, reasoning_effort, temperature, max_tokens },
      },
    };
    return {
      args: [
        ...["--agent-class", "default", "--model", model, "--output", `${home}/trajectory.json`],
        ...["--config", "mini.yaml", "--config", `${home}/config.yaml`],
      ],
      env: { MSWEA_CONFIGURED: "true", MSWEA_GLOBAL_CONFIG_DIR: home, LITELLM_LOCAL_MODEL_COST_MAP: "True" },
      files: { "config.yaml": asYaml(config) },
    };
  },

  // What it submits is the output of its last command, which the model is never sent.
  async answer(_, { environment, home }) {
    const { stdout } = await environment.exec(["cat", `${home}/trajectory.json`], { maxBytes: mostBytes });
    return string(object(object(parsed(stdout)).info).submission)?.trim() || undefined;
  },
});
