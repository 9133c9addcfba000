import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withSamples } from "../../test/support/samples.ts";
import { sharedData } from "../../test/support/shared.ts";
import { adderEvents, conversations } from "./fixtures/records.ts";
import { importTrajectories, toAtif } from "./index.ts";
import { usageOf } from "./usage.ts";

const stored = JSON.parse(readFileSync(new URL("fixtures/trajectory-1.8.json", import.meta.url), "utf8"));
const fromMessages = (messages: unknown[]) =>
  toAtif({ format: "messages", messages }, { session: "one", agent: "test", model: "a/b" });
const stamped = (events: object[]) => events.map((event, seq) => ({ seq, time: 0, callId: "c", ...event })) as never;

describe("Lacuna's events", () => {
  test("keep invoked methods, late job results, subagents, slips and cost", async () => {
    const trajectory = toAtif({ format: "events", events: await adderEvents() });
    const [first, second, broken, last] = trajectory.steps.filter(({ source }) => source === "agent");
    expect(first).toMatchObject({ reasoning_content: "First add.", metrics: { prompt_tokens: 100, cost_usd: 0.25 } });
    expect(first?.tool_calls?.[0]?.extra?.invoked).toContainEqual({ method: "add", args: "1, 2", result: "3" });
    expect(first?.observation?.results.at(-1)).toMatchObject({
      source_call_id: first?.tool_calls?.[0]?.tool_call_id,
      content: "late news",
      extra: { job: { name: "slow" }, status: "done" },
    });
    const [subagent] = trajectory.subagent_trajectories ?? [];
    expect(second?.observation?.results[0]?.subagent_trajectory_ref).toEqual([
      { trajectory_id: subagent?.trajectory_id },
    ]);
    expect(subagent).toMatchObject({ agent: { name: "Checker" }, final_metrics: { total_prompt_tokens: 100 } });
    expect(broken?.tool_calls?.[0]).toMatchObject({ arguments: {}, extra: { raw_arguments: '{"code": ' } });
    expect(last).toMatchObject({ tool_calls: [{ arguments: { code: "finish(3)" } }], extra: { result: "3" } });
    expect(usageOf(trajectory)).toMatchObject({ requests: 5, inputTokens: 500, cachedTokens: 200, usd: 1.25 });
    expect(toAtif({ format: "atif", trajectory })).toEqual(trajectory);
  });

  test("of concurrent calls are not interleaved, and a waiting message shows once", () => {
    const start = (callId: string) => ({ type: "call.start", callId, thread: callId });
    const events = stamped([
      { type: "message", callId: "", id: "m", text: "hello" },
      ...[start("a"), start("b")],
      ...["a", "b"].map((callId) => ({ type: "task", callId, text: `task ${callId}` })),
      { type: "message", callId: "a", id: "m", text: "hello" },
      { type: "call.end", callId: "b", error: { code: "limit", message: "Out of turns." } },
    ]);
    const { steps } = toAtif({ format: "events", events });
    expect(steps.map(({ message }) => message)).toEqual(["task a", "hello", "task b", "Out of turns."]);
    expect(steps[3]?.extra?.error?.code).toBe("limit");
  });
});

describe("messages", () => {
  const [ask, answer] = [
    { role: "user", content: "Where is order 7?" },
    { role: "assistant", content: "In Oslo." },
  ];
  const call = { name: "find", arguments: '{"id":7}' };
  const shapes = {
    "Chat Completions": [
      {
        role: "assistant",
        content: null,
        reasoning_content: "Look it up.",
        tool_calls: [{ id: "c1", function: call }],
      },
      { role: "tool", tool_call_id: "c1", content: "Oslo" },
    ],
    Responses: [
      { type: "reasoning", summary: [{ type: "summary_text", text: "Look it up." }] },
      { type: "function_call", call_id: "c1", ...call },
      { type: "function_call_output", call_id: "c1", output: "Oslo" },
    ],
    Anthropic: [
      {
        role: "assistant",
        content: [
          { type: "thinking", thinking: "Look it up." },
          { type: "tool_use", id: "c1", name: "find", input: { id: 7 } },
        ],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "c1", content: [{ type: "text", text: "Oslo" }] }],
      },
    ],
    "AI SDK": [
      {
        role: "assistant",
        content: [
          { type: "reasoning", text: "Look it up." },
          { type: "tool-call", toolCallId: "c1", toolName: "find", input: { id: 7 } },
        ],
      },
      { role: "tool", content: [{ type: "tool-result", toolCallId: "c1", output: { type: "text", value: "Oslo" } }] },
    ],
  };
  test.each(Object.entries(shapes))("in the shape of %s give the same trajectory", (_, middle) => {
    expect(fromMessages([ask, ...middle, answer])).toEqual(stored);
  });

  test("calls that share an id are answered in order", () => {
    const calls = ["a", "b"].map((name) => ({ id: "0", function: { name, arguments: "{}" } }));
    const results = ["A", "B"].map((content) => ({ role: "tool", tool_call_id: "0", content }));
    const [step] = fromMessages([{ role: "assistant", tool_calls: calls }, ...results]).steps;
    const ids = step?.tool_calls?.map(({ tool_call_id }) => tool_call_id);
    expect(new Set(ids).size).toBe(2);
    expect(step?.observation?.results.map(({ source_call_id }) => source_call_id)).toEqual(ids);
  });

  test("of any order give valid ATIF and lose no result", () => {
    const holds = fc.property(conversations, (messages) => {
      const trajectory = fromMessages(messages);
      expect(toAtif({ format: "atif", trajectory })).toEqual(trajectory);
      const results = trajectory.steps.flatMap(({ observation }) => observation?.results ?? []);
      expect(results).toHaveLength(messages.filter(({ role }) => role === "tool").length);
    });
    fc.assert(holds, { seed: 7, numRuns: 150 });
  });
});

test("older ATIF is upgraded, nulls go and unknown keys move to extra", () => {
  const trajectory = { ...stored, schema_version: "ATIF-v1.4", notes: null, vendor: 1 };
  expect(toAtif({ format: "atif", trajectory })).toEqual({ ...stored, extra: { vendor: 1 } });
});

describe("importing", () => {
  const chat = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: "Hello" },
  ];
  const lines = (items: unknown[]) => items.map((item) => JSON.stringify(item)).join("\r\n\r\n");

  test("tells one conversation from many, with a BOM and CRLF", () => {
    expect(importTrajectories(`\uFEFF${lines(chat)}`)).toMatchObject([{ steps: [{}, {}] }]);
    expect(importTrajectories(lines([{ messages: chat }, chat, stored]))).toHaveLength(3);
  });

  test.each([
    ["", "empty"],
    ['{"messages": [', "not JSON"],
    [`${lines(chat)}\n{"role":`, "Line 4"],
    ['{"score": 1}', "No trajectory was found among score"],
    [
      lines([{ messages: chat }, { messages: [{ role: "robot" }] }]),
      'Record 2: Message 1 has the unknown role "robot"',
    ],
    [JSON.stringify({ ...stored, steps: stored.steps.slice(1) }), "steps[0].step_id must be 1"],
    [JSON.stringify({ ...stored, agent: { name: 1 } }), "agent.name must be a string"],
  ])("refuses %j with its cause", (text, cause) => {
    expect(() => importTrajectories(text)).toThrow(cause);
  });

  test("keeps a reply that mini-SWE-agent could not use, with its tokens", () => {
    const response = { choices: [{ message: { content: "Hm." } }], usage: { prompt_tokens: 9, completion_tokens: 1 } };
    const messages = [
      chat[0],
      { role: "user", content: "No tool call.", extra: { interrupt_type: "FormatError", response } },
      { role: "exit", content: "LimitsExceeded", extra: { exit_status: "LimitsExceeded" } },
    ];
    const [trajectory] = importTrajectories(JSON.stringify({ trajectory_format: "mini-swe-agent-1.1", messages }));
    expect(trajectory?.steps.slice(1)).toMatchObject([
      { message: "Hm.", metrics: { prompt_tokens: 9 }, extra: { malformed: "No tool call." } },
      { extra: { error: { code: "limit" } } },
    ]);
  });

  const folder = sharedData("swe-agent-trajectories");
  withSamples(folder).each([
    ["pydicom__pydicom-1458.traj", "swe-agent", 12, "bash", 1.26719],
    ["marshmallow-code__marshmallow-1867.traj", "swe-agent", 11, "create", 0],
    ["mini-swe-agent/github_issue.traj.json", "mini-swe-agent", 10, "bash", undefined],
  ])("reads each action of %s as a call with its result", (file, name, count, first, usd) => {
    const [trajectory] = importTrajectories(readFileSync(`${folder}/${file}`, "utf8"));
    const replies = trajectory?.steps.filter(({ source }) => source === "agent") ?? [];
    expect([trajectory?.agent.name, replies.length, trajectory?.final_metrics?.total_cost_usd]).toEqual([
      name,
      count,
      usd,
    ]);
    expect(replies[0]?.tool_calls?.[0]?.function_name).toBe(first);
    for (const { tool_calls = [], observation } of replies) {
      expect(observation?.results).toMatchObject([{ source_call_id: tool_calls[0]?.tool_call_id }]);
    }
  });
});
