// Runs the real programs in the sandbox, where they reach nothing but a scripted model on loopback.
// .ci/setup/real-agents.sh installs them below LACUNA_TEST_AGENTS, with their `bin` folders in LACUNA_TEST_AGENTS_PATH.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type Answer, type Api, startProvider } from "../../../../test/support/providers/index.ts";
import { validateAtif } from "../../../trace/fixtures/validate.ts";
import { requestsOf } from "../../index.ts";
import { startPlainChat } from "./fixtures/plain-chat.ts";
import { attempt } from "./fixtures/task.ts";

const { LACUNA_TEST_AGENTS: mount = "", LACUNA_TEST_AGENTS_PATH: path = "" } = process.env;
const command = "echo made-it | tee done.txt; env";
const usage = { input: 100, output: 10 };
const done: Answer = { text: "All done." };
const submit = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo All done.";

const presets: [harness: string, api: Api | "plain", tool: string, input: object, last?: Answer][] = [
  ["pi", "compatible", "bash", { command }],
  ["pi", "anthropic", "bash", { command }],
  ["mini-swe-agent", "plain", "bash", { command }, { calls: [{ name: "bash", input: { command: submit } }] }],
  ["claude-code", "anthropic", "Bash", { command }],
  ["codex", "openai", "exec_command", { cmd: command }],
  ["opencode", "compatible", "bash", { command, description: "Write the file" }],
  ["openclaw", "compatible", "exec", { command }],
  ["openhands", "plain", "terminal", { command, security_risk: "LOW" }],
];

async function serve(api: Api | "plain", answer: (turn: number, body: any) => Answer) {
  const server =
    api === "plain"
      ? await startPlainChat(answer)
      : await startProvider(api, ({ turn, body }) => answer(turn, body), { reasoning: false });
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  vi.stubEnv("PATH", `${path}:${process.env.PATH}`);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    if ("close" in server) await server.close();
  });
  return server;
}

describe.skipIf(!mount).each(presets)("%s on the %s API", (harness, api, name, input, last = done) => {
  const request = { harness, harnessOptions: { mount }, limits: { seconds: 1200 } };
  const takesTools = harness !== "mini-swe-agent";

  test("does the task with its shell and the task's tool, on a token, and its requests are the trajectory", async () => {
    const parameters = { type: "object", properties: { of: { type: "string" } }, required: ["of"] };
    const tools = takesTools
      ? [{ name: "colour", description: "Tells a colour.", parameters, run: () => "sky-blue" }]
      : [];
    const server = await serve(api, (turn, body) => {
      const offered = /"name":"(\w*colour)"/.exec(JSON.stringify(body.tools))?.[1] ?? "colour";
      const call = {
        name: harness === "codex" ? `mcp__task/${offered}` : offered,
        input: { of: "sky", ...(harness === "openhands" && { security_risk: "LOW" }) },
      };
      const asks = takesTools ? [{ calls: [call] }] : [];
      return { ...[{ calls: [{ name, input }] }, ...asks, last][turn], usage };
    });
    const result = await attempt({ ...request, model: server.model }, { tools });
    expect(result.error).toBeUndefined();
    expect(result).toMatchObject({ score: 1, answer: "All done.", findings: [] });
    const requests = 2 + tools.length;
    expect(result.usage).toMatchObject({ requests, inputTokens: 100 * requests, outputTokens: 10 * requests });
    expect(result.outcome?.calls).toMatchObject(tools.map(() => ({ name: "colour", args: { of: "sky" } })));

    const trajectory = result.trajectory!;
    expect(Array.from(requestsOf(trajectory), ({ body }) => body)).toEqual(server.requests.map(({ body }) => body));
    expect(JSON.stringify(trajectory.steps.map(({ message }) => message))).toContain("Write done.txt, 'now' $PLEASE.");
    const [shell, tool] = trajectory.steps.filter(({ tool_calls }) => tool_calls);
    expect(JSON.stringify(shell?.tool_calls)).toContain("tee done.txt");
    expect(shell?.observation?.results[0]?.content).toContain("made-it");
    if (takesTools) expect(tool?.observation?.results[0]?.content).toContain("sky-blue");
    // The command printed the program's variables, and the model's server got that before anything was blanked out.
    expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toContain(server.key);
    expect(validateAtif([trajectory])).toEqual([]);
  });

  if (!/claude-code|codex/.test(harness)) return;

  test("is stopped as it reaches its tokens, with all that it used counted", async () => {
    const server = await serve(api, () => ({ calls: [{ name, input }], usage }));
    const result = await attempt({ ...request, model: server.model, limits: { tokens: 200 } });
    expect(result).toMatchObject({ stopped: expect.stringContaining("limits.tokens"), usage: { inputTokens: 200 } });
    expect(server.requests).toHaveLength(2);
  });

  test("cannot have the provider search the web, where the task has no network", async () => {
    const searches: Answer[] = harness === "codex" ? [] : [{ calls: [{ name: "WebSearch", input: { query: "sky" } }] }];
    const server = await serve(api, (turn) => searches[turn] ?? done);
    expect(await attempt({ ...request, model: server.model })).toMatchObject({ status: "scored", answer: "All done." });
    const sent = JSON.stringify(server.requests.map(({ body }) => body));
    expect(sent).not.toContain('"type":"web_search');
    expect(sent.includes("This task has no network")).toBe(searches.length > 0);
  });

  test("leaves the attempt unscored when the model refuses the request", async () => {
    const server = await serve(api, () => ({ status: 404 }));
    const result = await attempt({ ...request, model: server.model });
    expect(result).toMatchObject({ status: "error", error: { code: "provider", retryable: true } });
  });
});
