import { join } from "node:path";
import { dynamicTool, jsonSchema, type ToolSet, tool } from "ai";
import { Agent, type AgentOptions, pendingApprovals } from "lacuna";
import { scripted } from "lacuna/testing";
import { beforeEach, expect, test, vi } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { modes } from "../../../test/support/modes.ts";
import { tempDir } from "../../../test/support/temp.ts";

let paid: unknown[] = [];
let context: { toolCallId: string; abortSignal?: AbortSignal } | undefined;
beforeEach(() => {
  [paid, context] = [[], undefined];
});

const pay = (input: unknown): string => `paid ${paid.push(input)}`;

interface Order {
  id: string;
  /** @hidden */
  card: string;
}

const even = {
  version: 1 as const,
  vendor: "own",
  validate: (n: unknown) => (Number(n) % 2 === 0 ? { value: n } : { issues: [{ message: "must be even" }] }),
};

const shared = {
  refund: tool({
    description: "Refund an order, in cents.",
    inputSchema: z.object({ order: z.string().describe("e.g. A-1001"), cents: z.number().int().max(5000) }),
    needsApproval: true,
    execute: async (input, given) => {
      context = given;
      return pay(input);
    },
  }),
  tip: tool({
    inputSchema: z.object({ euros: z.number().transform((euros) => euros * 100), note: z.string().default("thanks") }),
    needsApproval: async ({ euros }) => euros > 500,
    execute: pay,
  }),
  old: tool({ inputSchema: z3.object({ n: z3.number().max(3) }), execute: pay }),
  plain: tool({
    inputSchema: jsonSchema<{ n: number }>({ type: "object", properties: { n: { type: "integer", maximum: 3 } } }),
    execute: pay,
  }),
  standard: dynamicTool({ inputSchema: { "~standard": even }, execute: pay }),
  "look-up": tool({
    inputSchema: z.object({}),
    async *execute(): AsyncGenerator<Order> {
      yield { id: "searching", card: "" };
      yield { id: "A-1", card: "SECRET" };
    },
  }),
  digest: tool({
    inputSchema: z.object({}),
    execute: () => ({ rows: ["SECRET"] }),
    toModelOutput: ({ output }) => ({ type: "json", value: { count: output.rows.length } }),
  }),
  wait: tool({
    inputSchema: z.object({}),
    execute: (_, given) => {
      context = given;
      return new Promise<void>(() => {});
    },
  }),
};

class Desk extends Agent {
  tools = shared;
  more: ToolSet = {};
  nested = { billing: { refund: tool({ ...shared.refund }) } };

  /** Answer. */
  go(values: object = {}, signal?: AbortSignal): Promise<unknown> {
    return this.act<unknown>(values, { signal });
  }
}

/** What the model is told of each cell. */
async function outputs(cells: string[], options: AgentOptions = {}, values = {}) {
  const model = scripted([...cells, "finish(1)"]);
  await new Desk({ model, ...options }).go(values);
  return model.requests.slice(1).map(({ last }) => last);
}

test("the prompt has each tool's description, schema and result, and little else", async () => {
  const model = scripted("finish(1)");
  await new Desk({ model }).go();
  const { text } = model.requests[0];
  expect(text).toMatch(/Refund an order, in cents\.[\s\S]*e\.g\. A-1001[\s\S]*@maximum 5000/);
  expect(text).toMatch(/look-up.*Promise<Order>/);
  expect(text).not.toMatch(/inputSchema|toolCallId|ModelMessage/);
});

test.each(modes)("input is checked, then approved, and execute is no way round (sandbox: %s)", async (sandbox) => {
  const approve = vi.fn(({ args }) => args[0].cents < 100);
  const big = "{ order: 'A', cents: 999999 }";
  const told = await outputs(
    [
      `await this.tools.refund(${big})`,
      "await this.tools.refund({ order: 'A', cents: 500 })",
      "const input = { order: 'A', cents: 50 }; const done = this.tools.refund(input); input.cents = 999999; await done",
      `await this.tools.refund.execute(${big}, {})`,
      `await this.nested.billing.refund.execute(${big}, {})`,
      `await given.execute(${big}, {})`,
    ],
    { sandbox, approve, check: false },
    { given: tool({ ...shared.refund }) },
  );
  expect(told[0]).toMatch(/refund was not called: input\.cents.*5000/);
  expect(told[1]).toMatch(/tools\.refund/);
  expect(told[2]).toContain("paid 1");
  expect(paid).toEqual([{ order: "A", cents: 50 }]);
  expect(approve.mock.calls.map(([{ method, args }]) => [method, args[0].cents])).toEqual([
    ["tools.refund", 500],
    ["tools.refund", 50],
  ]);
  expect(context?.toolCallId).toBe(approve.mock.calls[1][0].id);
});

test("a cell with a wrong argument is refused before it has any effect", async () => {
  await outputs(["await this.tools.old({ n: 1 }); await this.tools.old({ n: 'one' })"]);
  expect(paid).toEqual([]);
});

test("every kind of schema is enforced, and needsApproval gets the schema's output", async () => {
  const calls = ["old({ n: 4 })", "plain({ n: 4 })", "standard(3)", "tip({ euros: 6 })"];
  const good = ["old({ n: 3 })", "plain({ n: 3 })", "standard(4)", "tip({ euros: 5 })"];
  const told = await outputs([...calls, ...good].map((call) => `await this.tools.${call}`));
  expect(told[2]).toContain("must be even");
  expect(paid).toEqual([{ n: 3 }, { n: 3 }, 4, { euros: 500, note: "thanks" }]);
});

test("a generator gives its last value, and results show only what their type or toModelOutput allows", async () => {
  const told = await outputs(['await this.tools["look-up"]()', "await this.tools.digest()"]);
  expect(told).toEqual([expect.stringContaining("A-1"), expect.stringContaining("count: 1")]);
  expect(told.join()).not.toContain("SECRET");
});

test("a tool's signal fires when its call is aborted", async () => {
  const stop = new AbortController();
  const call = new Desk({ model: scripted("await this.tools.wait()") }).go({}, stop.signal);
  await vi.waitUntil(() => context, { timeout: 50_000 });
  expect(context?.abortSignal?.aborted).toBe(false);
  stop.abort();
  await expect(call).rejects.toMatchObject({ code: "aborted" });
  expect(context?.abortSignal?.aborted).toBe(true);
});

test("an approval that is put off runs once, in another instance, with the schema applied once", async () => {
  const saved = { store: join(tempDir(), "s.db"), session: "a", approve: () => "later" as const };
  await outputs(["await this.tools.tip({ euros: 9 })"], saved);
  const desk = new Desk(saved);
  const [pending] = await pendingApprovals(desk);
  expect([pending.method, paid]).toEqual(["tools.tip", []]);
  for (const _ of [1, 2]) expect(await desk.decide(pending.id, true)).toEqual({ status: "done", text: '"paid 1"' });
  expect(paid).toEqual([{ euros: 900, note: "thanks" }]);
});

test("the developer's code still has tools, and may add some between calls", async () => {
  const desk = new Desk({
    model: scripted("finish(1)", "await this.more.old({ n: 1 }); finish(await this.tools.extra({ n: 2 }))"),
  });
  await desk.go();
  expect(shared.refund).toBeTypeOf("object");
  expect(desk.tools.refund.inputSchema).toBe(shared.refund.inputSchema);
  expect(await desk.tools.refund.execute?.({ order: "A", cents: 1 }, { toolCallId: "", messages: [] })).toBe("paid 1");
  desk.more = { ...desk.tools };
  Object.assign(desk.tools, { extra: shared.old });
  expect(await desk.go()).toBe("paid 3");
});

test.each([
  [{ ask: tool({ inputSchema: z.object({}) }) }, /more\.ask is no tool with an `execute`/],
  [shared.old, /The field more is one AI SDK tool/],
])("what a cell could not call is an error", async (more, message) => {
  const desk = Object.assign(new Desk({ model: scripted("finish(1)") }), { more });
  await expect(desk.go()).rejects.toMatchObject({ code: "invalid", message: expect.stringMatching(message) });
});
