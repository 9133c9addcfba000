import type { FieldMarks, Scope } from "../values/undo.ts";
import { Agent } from "./agent.ts";
import { currentCall } from "./call/enclosing.ts";
import { innermostAgent } from "./callers.ts";
import { type Core, coreOf, coreOfAgent } from "./core.ts";
import { placesDownTo } from "./plan.ts";
import { isAttachable } from "./session/attachments.ts";
import { withSubagents } from "./session/place.ts";
import { newId, type Place } from "./session/session.ts";

/**
 * Runs `work`, and if it throws puts the fields of the agent and its subagents back in place, so every alias stays
 * valid. The error then names what could not be put back. The fields are not stored meanwhile. The default is the agent
 * whose method is running, if there is one.
 */
export async function withUndo<T>(work: () => Promise<T>, agent?: object): Promise<T> {
  const core = agent ? coreOfAgent(agent, "withUndo") : innermostAgent();
  if (!core) return work();
  const [{ inTransaction }, { FieldMarks, namingLeftovers }] = await Promise.all([
    import("./session/saving.ts"),
    import("../values/undo.ts"),
    core.fields.loadContract(),
  ]);
  const chain = placesDownTo(core, newId()).map(({ place }) => place);
  // A field may point back at one of these, which is no subagent: undoing it would undo its other workers too.
  const callers = [...chain, ...(currentCall()?.lineage ?? []).map(({ place }) => place)].filter(
    ({ fields }) => fields !== core.fields,
  );
  let run = async (): Promise<T> => {
    const undo = markAgents(core, callers, (scope) => new FieldMarks(core.fields.agent, scope));
    try {
      return await work();
    } catch (error) {
      throw namingLeftovers(error, undo());
    }
  };
  // A subagent that loaded its stored fields during the work would lose them to the undoing.
  for (const place of storedPlaces(chain.at(-1) as Place, callers).reverse()) {
    await place.fields.loadContract();
    const inner = run;
    run = () => inTransaction(place, inner);
  }
  return run();
}

/** Where the agent and its subagents are stored, also those that have a session of their own. */
function storedPlaces(top: Place, callers: readonly Place[]): Place[] {
  const found = withSubagents(top, [...callers]);
  for (let at = callers.length; at < found.length; at++) {
    const place = found[at] as Place;
    for (const [, value] of place.fields.all()) {
      const below = coreOf(value)?.home.placeUnder(place);
      if (below) withSubagents(below, found);
    }
  }
  return found.slice(callers.length).filter(({ session }) => session.log.stored);
}

/** The returned function undoes, and names what it could not. */
function markAgents(top: Core, callers: readonly Place[], mark: (scope: Scope) => FieldMarks): () => string[] {
  const foreign = new Set<unknown>(callers.map(({ fields }) => fields.agent));
  const restores: (() => void)[] = [];
  const meet = ({ options, fields }: Core): void => {
    const { context, events, jobs } = fields.agent as Agent;
    for (const part of [options.store, options.model, context, events, jobs].flat()) foreign.add(part);
    for (const [field, value] of fields.all()) {
      const attachment = fields.attachments.of(field, value);
      if (!attachment?.save || !attachment.restore) continue;
      const saved = JSON.stringify(attachment.save());
      restores.push(() => JSON.stringify(attachment.save?.()) === saved || attachment.restore?.(JSON.parse(saved)));
    }
  };
  const roleOf: Scope["roleOf"] = (value) => {
    if (foreign.has(value)) return "foreign";
    const core = coreOf(value);
    if (core) meet(core);
    return !core && isAttachable(value) ? "service" : "data";
  };
  const marks = mark({ membersOf: top.fields.membersOf, base: Agent.prototype, roleOf });
  return () => {
    for (const restore of restores) restore();
    return marks.undo();
  };
}
