import { flag, presetHarness } from "./external/preset.ts";

export default presetHarness({
  name: "claude-code",
  summary: "Anthropic's Claude Code",
  usual: { command: "claude", install: "npm install -g @anthropic-ai/claude-code" },
  apis: ["anthropic"],

  invoke: ({ prompt, home, target, mcp, context: { environmentKind } }) => ({
    args: [
      ...flag("--mcp-config", mcp && `${home}/mcp.json`),
      ...["--print", "--permission-mode", "bypassPermissions", "--model", target.name],
    ],
    input: prompt,
    env: {
      ...{ ...target.env, CLAUDE_CONFIG_DIR: home, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
      // The gateway sends every request to this model, so each must be written for it.
      ...Object.fromEntries(
        ["HAIKU", "SONNET", "OPUS"].map((size) => [`ANTHROPIC_DEFAULT_${size}_MODEL`, target.name]),
      ),
      // As root, it skips its permission prompts only when told that it is confined.
      ...(environmentKind.confined && { IS_SANDBOX: "1" }),
    },
    files: {
      "mcp.json": mcp && JSON.stringify({ mcpServers: { task: { type: "http", url: mcp, alwaysLoad: true } } }),
    },
  }),
});
