import { presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "codex",
  summary: "OpenAI's Codex CLI",
  usual: { command: "codex", install: "npm install -g @openai/codex" },
  apis: ["openai"],
  settings: ["reasoning"],

  invoke({ prompt, home, target, mcp, context: { settings } }) {
    const config = [
      ...(settings.reasoning ? [`model_reasoning_effort = "${settings.reasoning}"`] : []),
      ...['model_provider = "lacuna"', "check_for_update_on_startup = false", "[analytics]", "enabled = false"],
      ...["[model_providers.lacuna]", 'name = "Lacuna"', 'wire_api = "responses"', 'env_key = "OPENAI_API_KEY"'],
      `base_url = ${JSON.stringify(target.url)}`,
      ...(mcp ? ["[mcp_servers.task]", `url = ${JSON.stringify(mcp)}`, "required = true"] : []),
    ];
    const unattended = ["--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"];
    return {
      args: ["exec", ...unattended, "--model", target.name, "-"],
      input: prompt,
      env: { CODEX_HOME: home, OPENAI_API_KEY: target.key },
      files: { "config.toml": config.join("\n") },
    };
  },
});
