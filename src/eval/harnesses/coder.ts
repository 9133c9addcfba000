import type { Coder } from "../../coder/index.ts";
import { defineHarness } from "../harness.ts";
import { converse, withValues } from "./shared/conversation.ts";

export default defineHarness({
  summary: "Lacuna's coding agent, with a shell and files in the task's environment",
  supports: ["environment", "user"],
  cells: true,
  needsEnvironment: true,
  async run(task, context) {
    const [coders, environment] = await Promise.all([import("../../coder/index.ts"), context.environment()]);
    let coder: Coder | undefined;
    try {
      const answer = await converse(task, async ({ text, fresh, first, system }) => {
        if (fresh) await coder?.[Symbol.asyncDispose]();
        if (fresh || !coder) coder = new coders.Coder({ environment });
        const request = [fresh && system, first ? withValues(text, task) : text].filter(Boolean).join("\n\n");
        return (await coder.work(request || "(no text)", { signal: context.signal })).summary;
      });
      return { answer };
    } finally {
      await coder?.[Symbol.asyncDispose]();
    }
  },
});
