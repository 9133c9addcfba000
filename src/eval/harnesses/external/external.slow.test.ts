import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterEach, describe, expect, test, vi } from "vitest";
import { manualLimit } from "../../../../test/support/limit.ts";
import { tempDir } from "../../../../test/support/temp.ts";
import { portableNode } from "../../../environment/visible.ts";
import { startPlainChat } from "./fixtures/plain-chat.ts";
import { attempt } from "./fixtures/task.ts";

afterEach(() => void vi.unstubAllEnvs());

const image = process.env.LACUNA_TEST_IMAGE;
const userSaying = (...turns: { text: string; fresh?: boolean }[]) => ({ user: () => turns.shift() });

describe("command", () => {
  const run = (command: string, task = {}, request = {}) =>
    attempt({ harness: "command", environment: "local", harnessOptions: { command }, ...request }, task);

  test("gets the task as text, works in the sandbox and answers on stdout", async () => {
    const result = await run(
      'touch done.txt; cmp - "$LACUNA_PROMPT_FILE" && cat "$LACUNA_PROMPT_FILE"',
      { system: "Be brief." },
      { environment: "sandbox" },
    );
    expect(result).toMatchObject({ score: 1, answer: "Be brief.\n\nWrite done.txt, 'now' $PLEASE.", findings: [] });
    expect(result.usage.requests).toBe(0);
  });

  async function reaches(environment: string, spec: object) {
    const server = await startPlainChat(() => ({ text: "Hello", usage: { input: 100, output: 10 } }));
    for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
    const files = { "ask.mjs": readFileSync(new URL("fixtures/ask.mjs", import.meta.url)) };
    const tools = [{ name: "look", description: "", parameters: {}, run: () => "blue" }];
    const request = {
      environment,
      harnessOptions: { command: "node ask.mjs", variables: "LACUNA_API_KEY" },
      model: server.model,
    };
    const result = await run("", { files, tools, environment: spec }, request);
    expect(result.error).toBeUndefined();
    expect(result).toMatchObject({ answer: expect.stringMatching(/^Hello blue/), usage: { inputTokens: 100 } });
    expect(result.outcome?.text).toMatch(/"LACUNA_API_KEY":"lacuna-\w{48}"/);
    expect(JSON.stringify(result)).not.toMatch(/loopback-plain|\[redacted\]|\[hidden\]/);
  }

  test.each([
    ["local", undefined],
    ["sandbox", "off"],
    ["sandbox", ["example.test"]],
    ["sandbox", "open"],
  ])("in %s with the network %j reaches the model and the task's tools, and never has the key", (kind, network) =>
    reaches(kind, { network }),
  );

  test.skipIf(!image).each(["linux", "darwin"])("in a container on %s reaches them too", async (platform) => {
    // The image has no Node. On Linux the container is given this machine's for its relay.
    const { command, mounts } = portableNode();
    const node = `${tempDir()}/node`;
    writeFileSync(node, `#!/bin/sh\nexec ${command.join(" ")} "$@"`, { mode: 0o755 });
    const shown = [{ from: node, to: "/bin/node" }, ...(platform === "linux" ? [] : mounts)];
    const stub = vi.spyOn(process, "platform", "get").mockReturnValue(platform as NodeJS.Platform);
    await reaches("docker", { image, mounts: shown }).finally(() => stub.mockRestore());
  });

  test("that reaches a model by itself is taken at its word, and its variables are kept out of the record", async () => {
    vi.stubEnv("OWN", "secret-0123456789");
    const record = `[{"role":"assistant","content":"'$OWN'","usage":{"input_tokens":1000,"output_tokens":0}}]`;
    const command = `echo '${record}' > "$LACUNA_TRAJECTORY"; echo $OWN`;
    const result = await run("", {}, { harnessOptions: { command, variables: "OWN" } });
    expect(result).toMatchObject({ answer: "[hidden]", usage: { inputTokens: 1000 } });
    expect(result.trajectory?.steps).toMatchObject([{ message: "[hidden]" }]);
  });

  test("that crashes has failed the task", async () => {
    const result = await run("echo broken >&2; exit 2");
    expect(result).toMatchObject({ score: 0, stopped: expect.stringContaining("exit code 2. broken") });
  });

  test("is told the conversation so far, until a fresh turn", async () => {
    const user = userSaying({ text: "two" }, { text: "three", fresh: true });
    const { outcome, trajectory } = await run("cat", { prompt: "one", ...user });
    expect(outcome?.replies).toEqual(["one", expect.stringMatching(/User: one\n\nYou: one.*two$/s), "three"]);
    expect(trajectory?.steps).toHaveLength(6);
  });

  test.each([
    ["no-such-program", "option install or mount"],
    ['echo { > "$LACUNA_TRAJECTORY"', "wrote LACUNA_TRAJECTORY wrongly"],
  ])("%j leaves the attempt unscored", async (command, message) => {
    expect(await run(command)).toMatchObject({ status: "error", error: { message: expect.stringContaining(message) } });
  });

  test("is stopped at the time limit, and what it left is scored", async () => {
    const { seconds, expire } = manualLimit();
    const begun = `${tempDir()}/begun`;
    const running = run(`touch done.txt ${begun}; sleep 600`, {}, { limits: { seconds } });
    await vi.waitUntil(() => existsSync(begun), 60_000);
    await expire();
    expect(await running).toMatchObject({ score: 1, stopped: expect.stringContaining("seconds") });
  });

  test("may leave a server running, and is stopped if it floods its output", async () => {
    expect(await run("sleep 600 & printf started")).toMatchObject({ answer: "started" });
    const flood = await run("cat /dev/zero");
    expect(flood.stopped).toContain("64 MiB");
    expect(flood.outcome?.text.length).toBeLessThan(1000);
  });
});

describe("acp", () => {
  const command = `"${process.execPath}" "${fileURLToPath(new URL("fixtures/acp-agent.mjs", import.meta.url))}"`;
  const run = (task = {}, request = {}) =>
    attempt({ harness: "acp", environment: "local", harnessOptions: { command }, ...request }, task);

  test("holds one session over the turns, allows its calls, and records them with tokens and cost", async () => {
    const result = await run(userSaying({ text: "again" }));
    expect(result).toMatchObject({
      score: 1,
      answer: "Turn 2",
      usage: { inputTokens: 200, outputTokens: 20, usd: 0.5 },
    });
    expect(result.trajectory?.agent).toEqual({ name: "fixture", version: "2" });
    expect(result.trajectory?.steps.slice(1, 3)).toMatchObject([
      {
        message: "Working.",
        tool_calls: [{ function_name: "edit", arguments: { path: "done.txt" } }],
        observation: { results: [{ content: "written" }] },
      },
      { message: "Turn 1" },
    ]);
  });

  test.each([
    ["crash", { score: 0, stopped: expect.stringContaining("exit code 3") }],
    ["fail", { status: "error", error: { message: expect.stringContaining("Authentication required") } }],
  ])("an agent told to %s ends the attempt", async (prompt, ending) => {
    const result = await run({ prompt });
    expect(result).toMatchObject(ending);
    expect(result.trajectory?.steps[0]?.message).toBe(prompt);
    expect(result.findings).toMatchObject([{ analyzer: "exceptions", step: result.trajectory?.steps.length }]);
  });

  test("is given the task's tools as an MCP server", async () => {
    const tools = [{ name: "look", description: "", parameters: {}, run: () => "blue" }];
    expect((await run({ prompt: "look", tools })).outcome?.calls).toEqual([{ name: "look", args: {} }]);
  });

  test("is cancelled at the time limit", async () => {
    expect(await run({ prompt: "hang" }, { limits: { seconds: 2 } })).toMatchObject({
      score: 0,
      stopped: expect.stringContaining("seconds"),
    });
  });
});

test.each([
  [{ harness: "command" }, "Set its option command"],
  [{ harness: "pi" }, "needs a model"],
  [{ harness: "pi", model: "local/tiny" }, "only a model that has a server"],
  [{ harness: "pi", model: "ollama/a", settings: { temperature: 0 } }, "cannot be given the setting temperature"],
  [{ harness: "pi", model: "ollama/a", harnessOptions: { variables: "NOT_SET_HERE" } }, "NOT_SET_HERE"],
  [{ harness: "codex", model: "ollama/a" }, "cannot use ollama/a"],
  [{ harness: "mini-swe-agent", model: "ollama/a" }, "pipx install mini-swe-agent"],
])("%j is refused before it starts", async (request, message) => {
  vi.stubEnv("PATH", "");
  vi.stubEnv("LACUNA_MODEL", "");
  await expect(attempt({ environment: "local", ...request })).rejects.toThrow(message);
});
