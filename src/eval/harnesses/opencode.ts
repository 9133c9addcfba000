import { presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "opencode",
  summary: "The OpenCode agent",
  usual: { command: "opencode", install: "npm install -g opencode-ai" },
  apis: ["anthropic", "openai", "google", "chat"],

  invoke({ prompt, home, mcp, target: { provider, name, url, key, hosted } }) {
    const id = hosted ? provider : "lacuna";
    const own = { options: { baseURL: url, apiKey: key }, models: { [name]: {} } };
    const config = {
      ...{ permission: "allow", autoupdate: false, share: "disabled" },
      provider: { [id]: hosted ? own : { ...own, npm: "@ai-sdk/openai-compatible" } },
      mcp: mcp && { task: { type: "remote", url: mcp, oauth: false } },
    };
    const folders = ["CONFIG", "DATA", "STATE", "CACHE"].map((kind) => [`XDG_${kind}_HOME`, `${home}/${kind}`]);
    return {
      // Without a title, it would spend a request on making one.
      args: ["run", "--title", "Task", "--model", `${id}/${name}`],
      input: prompt,
      env: {
        ...Object.fromEntries(folders),
        OPENCODE_CONFIG: `${home}/config.json`,
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      },
      files: { "config.json": JSON.stringify(config) },
    };
  },
});
