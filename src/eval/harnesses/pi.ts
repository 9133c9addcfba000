import { piApis, piProvider } from "./external/pi-models.ts";
import { flag, presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "pi",
  summary: "The pi coding agent",
  usual: { command: "pi", install: "npm install -g @earendil-works/pi-coding-agent" },
  apis: ["anthropic", "openai", "google", "chat"],
  settings: ["reasoning"],

  invoke({ prompt, home, target, mcp, context: { settings } }) {
    const { provider, name, hosted, api } = target;
    const own = { api: piApis[api], models: [{ id: name, reasoning: settings.reasoning !== undefined }] };
    const thinking = flag("--thinking", settings.reasoning === "none" ? "off" : settings.reasoning);
    return {
      args: ["--print", "--no-session", "--provider", provider, "--model", name, ...thinking],
      input: prompt,
      env: { PI_CODING_AGENT_DIR: home, PI_OFFLINE: "1", PI_TELEMETRY: "0" },
      files: {
        "models.json": JSON.stringify({ providers: { [provider]: { ...piProvider(target), ...(!hosted && own) } } }),
        "mcp.json": mcp && JSON.stringify({ mcpServers: { task: { url: mcp, exposure: "direct" } } }),
      },
    };
  },
});
