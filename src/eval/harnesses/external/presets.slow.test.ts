// Runs the real programs in the sandbox, where they reach nothing but a scripted model on loopback.
// .ci/setup/real-agents.sh installs them below LACUNA_TEST_AGENTS, with their `bin` folders in LACUNA_TEST_AGENTS_PATH.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { type Answer, type Api, startProvider } from "../../../../test/support/providers/index.ts";
import { validateAtif } from "../../../trace/fixtures/validate.ts";
import { startPlainChat } from "./fixtures/plain-chat.ts";
import { attempt } from "./fixtures/task.ts";

const { LACUNA_TEST_AGENTS: mount = "", LACUNA_TEST_AGENTS_PATH: path = "" } = process.env;
const command = "echo made-it | tee done.txt; env | grep -i key";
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

async function serve(api: Api | "plain", answer: (turn: number) => Answer) {
  const server =
    api === "plain"
      ? await startPlainChat(answer)
      : await startProvider(api, ({ turn }) => answer(turn), { reasoning: false });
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

  test("does the task, and its record becomes ATIF with tokens and without the key", async () => {
    const server = await serve(api, (turn) => ({ ...(turn === 0 ? { calls: [{ name, input }] } : last), usage }));
    const result = await attempt({ ...request, model: server.model });
    expect(result.error).toBeUndefined();
    expect(result).toMatchObject({ score: 1, answer: "All done.", findings: [] });
    expect(result.usage).toMatchObject({ requests: 2, inputTokens: 200, outputTokens: 20 });
    expect(server.requests[0]?.text).toContain("Write done.txt, 'now' $PLEASE.");
    const step = result.trajectory?.steps.find(({ tool_calls }) => tool_calls);
    expect(JSON.stringify(step?.tool_calls)).toContain("tee done.txt");
    expect(step?.observation?.results[0]?.content).toContain("made-it");
    expect(JSON.stringify(result)).not.toContain(server.key);
    expect(validateAtif([result.trajectory])).toEqual([]);
  });

  test("leaves the attempt unscored when the model refuses the request", async () => {
    const server = await serve(api, () => ({ status: 404 }));
    const result = await attempt({ ...request, model: server.model });
    expect(result).toMatchObject({ status: "error", error: { code: "provider", retryable: true } });
  });
});
