import { string } from "../../trace/loose.ts";
import { forLiteLlm } from "./external/model.ts";
import { presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "openhands",
  summary: "The OpenHands CLI",
  usual: { command: "openhands", install: "pipx install --python python3.12 openhands" },
  apis: ["anthropic", "openai", "google", "chat"],

  invoke({ prompt, home, target, mcp }) {
    const { model, url } = forLiteLlm(target);
    return {
      args: ["--headless", "--json", "--override-with-envs", `--task=${prompt}`],
      env: {
        ...{ LLM_MODEL: model, LLM_BASE_URL: url, LLM_API_KEY: target.key, OPENHANDS_PERSISTENCE_DIR: home },
        ...{ OPENHANDS_SUPPRESS_BANNER: "1", LITELLM_LOCAL_MODEL_COST_MAP: "True", DO_NOT_TRACK: "1" },
      },
      files: { "mcp.json": mcp && JSON.stringify({ mcpServers: { task: { transport: "http", url: mcp } } }) },
    };
  },

  answer({ steps }) {
    const call = steps.findLast(({ source }) => source === "agent")?.tool_calls?.at(-1);
    return call?.function_name === "finish" ? string(call.arguments.message) : undefined;
  },
});
