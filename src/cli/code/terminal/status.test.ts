import { expect, test } from "vitest";
import { noUsage } from "../../../values/usage.ts";
import { Status } from "./status.ts";

test("the gauge follows the conversation's own replies, and not a subagent's", () => {
  const status = Object.assign(new Status(), { window: 200_000 });
  const reply = (callId: string, inputTokens: number) => ({
    type: "reply",
    callId,
    usage: { ...noUsage, inputTokens },
  });
  const events = [reply("main", 80_000), { type: "call.start", callId: "side", parentId: "main" }, reply("side", 1000)];
  for (const event of events) status.apply(event as never);
  expect(status.footer.render(100)[0]).toContain("context ▰▰▱▱▱ 40% of 200K · 81K tokens in");
});
