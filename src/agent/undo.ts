import { markFields } from "../values/undo.ts";
import { innermostAgent } from "./callers.ts";
import { coreOfAgent } from "./core.ts";
import { placesDownTo } from "./plan.ts";
import { isService } from "./session/fields.ts";
import { newId, type Place } from "./session/session.ts";

/**
 * Runs `work`, and if it throws puts the agent's data fields back in place, so every alias stays valid. The fields are
 * not stored meanwhile. The default is the agent whose method is running, if there is one.
 */
export async function withUndo<T>(work: () => Promise<T>, agent?: object): Promise<T> {
  const core = agent ? coreOfAgent(agent, "withUndo") : innermostAgent();
  if (!core) return work();
  const { fields } = core;
  const [{ inTransaction }] = await Promise.all([import("./session/saving.ts"), fields.loadContract()]);
  return inTransaction(placesDownTo(core, newId()).at(-1)?.place as Place, async () => {
    const undo = markFields(fields.agent, { membersOf: fields.membersOf, isService });
    try {
      return await work();
    } catch (error) {
      undo();
      throw error;
    }
  });
}
