import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { type Api, startProvider } from "../../../test/support/providers/index.ts";
import { tempDir } from "../../../test/support/temp.ts";
import { resolveModel } from "../../models/index.ts";
import { defineBenchmark, runEval } from "../index.ts";
import { nameOf } from "./models.ts";

afterEach(() => void vi.unstubAllEnvs());

/** A server that answers with its own key, which is held by `variable`. */
async function served(api: Api, variable: string) {
  const server = await startProvider(api, () => ({ text: `It is ${server.key}.` }));
  onTestFinished(server.close);
  vi.stubEnv(variable, server.key);
  return { ...server, own: `${server.model}@${server.url}#${variable}` };
}

const benchmark = defineBenchmark({
  about: { summary: "A user and a judge" },
  needs: ["judge", "user-model"],
  load: () => [{ id: "one" }],
  prepare: (_, { askUser }) => ({
    prompt: "",
    user: async (answer) => (answer ? undefined : { text: await askUser("Hi") }),
  }),
  score: async (_, { text }, { judge }) => ({ score: 1, explanation: await judge(text) }),
});

test("each model of a list, the judge and the user have their own server and key, and no key is saved", async () => {
  const [first, second] = [await served("compatible", "FIRST"), await served("compatible", "SECOND")];
  const [judge, user] = [await served("anthropic", "JUDGE_2"), await served("openai", "USER_3")];
  const out = tempDir();
  const request = { model: [first.own, second.own], judge: judge.own, userModel: user.own };
  expect(await runEval({ benchmark, harness: "chat", environment: "local", out, ...request })).toMatchObject([
    { score: 1, model: `compatible/mock@${first.url}` },
    { score: 1, model: `compatible/mock@${second.url}` },
  ]);
  expect([first, second, judge, user].map(({ requests }) => requests.length)).toEqual([1, 1, 2, 2]);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const saved = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join("");
  expect(saved).toContain("It is [redacted].");
  expect(saved).not.toContain("loopback-");
});

test.each(["anthropic", "openai", "google", "openrouter", "ollama", "compatible"] as const)(
  "the usual key of %s is not sent to an address of the model's own",
  async (api) => {
    const server = await startProvider(api, () => ({ text: "Let in." }));
    onTestFinished(server.close);
    for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
    const model = `${server.model}@${server.url}`;
    const summary = await runEval({ benchmark, harness: "chat", environment: "local", out: tempDir(), model });
    expect(JSON.stringify(summary)).toContain("#KEY_VARIABLE follows the model's address");
    expect(server.requests).toEqual([]);
  },
);

test.each([
  ["openai/a#sk-secret-0123", "never the key itself"],
  ["openai/a@https://me:secret@example.test/v1", "no password or query"],
  ["openai/a@https://example.test/v1?key=secret", "no password or query"],
  ["openai/a@example.test/v1#A_KEY", "must start with http"],
  ["openai/a@localhost:8000", "must start with http"],
  ["local/a@http://example.test", "can have no address"],
  ["compatible/a@http://127.0.0.1:9#NOT_SET_HERE", "Set NOT_SET_HERE"],
])("%s is refused, unquoted, before anything is saved", async (model, message) => {
  const out = tempDir();
  const error = await runEval({ benchmark, harness: "chat", environment: "local", out, model }).catch((cause) => cause);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("secret");
  expect(readdirSync(out)).toEqual([]);
});

test("a name may hold an @ of its own, and an agent takes no address", async () => {
  for (const name of ["compatible/@cf/meta/llama-3.1", "anthropic/claude@20250929", "compatible/qwen@q4_k_m"]) {
    expect(nameOf(`${name}#A_KEY`)).toBe(name);
    expect(nameOf(`${name}@http://[::1]:8/v1#A_KEY`)).toBe(`${name}@http://[::1]:8/v1`);
  }
  await expect(resolveModel("ollama/a@http://127.0.0.1:9#A_KEY")).rejects.toThrow("Only an evaluation");
});
