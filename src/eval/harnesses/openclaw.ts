import { piApis, piProvider } from "./external/pi-models.ts";
import { flag, presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "openclaw",
  summary: "OpenClaw's embedded agent, without its own server",
  usual: { command: "openclaw", install: "npm install -g openclaw" },
  apis: ["anthropic", "openai", "google", "chat"],
  settings: ["reasoning"],

  invoke({ prompt, home, target, mcp, context: { settings, limits } }) {
    const { provider, name, api, hosted } = target;
    const id = hosted ? provider : "lacuna";
    const models = { providers: { [id]: { ...piProvider(target), api: piApis[api], models: [{ id: name, name }] } } };
    return {
      args: [
        ...["agent", "exec", "--json", "--message-file", "-", "--model", `${id}/${name}`],
        ...["--config", `${home}/config.json`, "--state-dir", `${home}/state`],
        // Its own deadline would otherwise be ten minutes.
        ...["--timeout", String(Math.ceil(Math.min(limits.seconds, 86_400)))],
        ...flag("--thinking", settings.reasoning === "none" ? "off" : settings.reasoning),
      ],
      input: prompt,
      env: { OPENCLAW_HOME: home, DO_NOT_TRACK: "1" },
      files: {
        "config.json": JSON.stringify({
          models,
          mcp: mcp && { servers: { task: { url: mcp, transport: "streamable-http" } } },
          update: { checkOnStart: false },
          // A task's tools are shown, as other harnesses show them, and not left to be searched for.
          tools: { fs: { workspaceOnly: false }, ...(mcp && { toolSearch: false }) },
        }),
        "state/.keep": "",
      },
    };
  },
});
