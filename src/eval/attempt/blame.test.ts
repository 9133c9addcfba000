import { Agent, LacunaError } from "lacuna";
import { exportRun, type Harness, runEval } from "lacuna/eval";
import { scripted } from "lacuna/testing";
import { expect, test } from "vitest";
import { attemptsIn, doubled, doubling, harnessOf, saved } from "../../../test/support/eval.ts";
import { tempDir } from "../../../test/support/temp.ts";

class Asker extends Agent {
  /** Answer. */
  ask(question: string): Promise<string> {
    return this.predict({ question });
  }
}

const down = (): LacunaError => new LacunaError("provider", "It is down.", { retryable: true });
/** Its scorer passes anything, as one does that only checks that no tool was called. */
const lenient = doubling(1, { score: () => 1 });
const run = (work: Harness["run"], more = {}) =>
  runEval({ benchmark: lenient, harness: harnessOf(work), environment: "local", out: tempDir(), ...more });

test("an agent that throws on 19 of 20 cases scores 5%", async () => {
  const harness = harnessOf(async ({ id, prompt }) => {
    if (id !== "t0") throw new TypeError("bug");
    return { answer: doubled(prompt) };
  });
  const benchmark = doubling(20, { score: (_, { text }) => ({ score: +(text === "0"), metrics: { said: +!!text } }) });
  expect(await runEval({ benchmark, harness, out: tempDir() })).toMatchObject({
    ...{ score: 0.05, scored: 20, incomplete: false, stopped: 19, metrics: { said: 0.05 } },
    causes: [{ message: "The agent threw TypeError: bug", count: 19 }],
  });
});

const cyclic: Record<string, unknown> = {};
cyclic.self = cyclic;

test.each<[string, Harness["run"], RegExp]>([
  ["throws text", () => Promise.reject("oops"), /threw oops/],
  ["throws nothing", () => Promise.reject(), /threw nothing/],
  ["passes a wrong option", () => Promise.reject(new LacunaError("invalid", "No such option")), /No such option/],
  ["aborts itself", () => Promise.reject(new LacunaError("aborted", "Gave up")), /Gave up/],
  ["runs out of turns", () => Promise.reject(new LacunaError("limit", "No turns")), /^No turns/],
  ["says that it was stopped", async () => ({ stopped: "Tired" }), /^Tired/],
  ["gives an answer that cannot be saved", async () => ({ answer: cyclic }), /no JSON/],
])("an agent that %s gets a zero with its cause, whatever the scorer would say", async (_, work, cause) => {
  const { out, ...summary } = await run(work);
  expect(summary).toMatchObject({ score: 0, incomplete: false });
  expect(attemptsIn(out)[0]!.explanation).toMatch(cause);
});

const asking = (reply: Parameters<typeof scripted>[0], caught?: () => string): Harness["run"] => {
  return async () => ({ answer: await new Asker({ model: scripted(reply) }).ask("Why?").catch(caught) });
};

test.each<[string, Harness["run"]]>([
  ["is thrown", () => Promise.reject(down())],
  ["is wrapped", () => Promise.reject(new Error("Triage failed", { cause: down() }))],
  ["is one of several", () => Promise.any([Promise.reject(down())])],
  ["is answered with a guess", asking([new LacunaError("provider", "It is down.")], () => "other")],
])("an outage that %s leaves the score incomplete", async (_, work) => {
  expect(await run(work)).toMatchObject({ score: null, incomplete: true, failures: [{ message: "It is down." }] });
});

test("a model that declines gets a zero", async () => {
  expect(await run(asking([{ text: "", finish: "filter" }]))).toMatchObject({ score: 0, incomplete: false });
});

test("an agent that a scorer uses is charged as a judge", async () => {
  const judge = new Asker({ model: scripted([{ value: "yes", usage: { usd: 2 } }]) });
  const benchmark = doubling(1, { score: async (_, { text }) => (await judge.ask(text)) === "yes" });
  expect(await run(async () => ({ answer: "0" }), { benchmark })).toMatchObject({
    ...{ score: 1, usage: { requests: 0 } },
    ...{ helperUsage: { usd: 2 }, spent: { usd: 2 } },
  });
});

test("every export of an incomplete run says so, and JUnit fails for attempts that were never made", async () => {
  const model = scripted(({ last }) => ({ text: doubled(last), usage: { usd: 1 } }));
  const request = { benchmark: doubling(3), harness: "chat", model, concurrency: 1, out: tempDir() };
  const texts = () => (["csv", "jsonl", "junit"] as const).map((as) => [...exportRun(saved(request.out), as)].join(""));
  expect(await runEval({ ...request, budget: { usd: 1 } })).toMatchObject({ score: 1, incomplete: true });
  for (const text of texts()) expect(text).toMatch(/incomplete/i);
  expect(texts()[2]).toContain('tests="2" failures="0" errors="1"');
  await runEval(request);
  for (const text of texts()) expect(text).not.toMatch(/incomplete/i);
});
