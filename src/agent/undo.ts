import type { FieldMarks, Scope } from "../values/undo.ts";
import { Agent } from "./agent.ts";
import { currentCall } from "./call/enclosing.ts";
import { currentCallers, innermostAgent } from "./callers.ts";
import { type Core, coreOf, coreOfAgent } from "./core.ts";
import { placesDownTo } from "./plan.ts";
import { isAttachable } from "./session/attachments.ts";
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
  const callers = callersOf(core);
  let run = async (): Promise<T> => {
    const undo = markAgents(core, callers, (scope) => new FieldMarks(core.fields.agent, scope));
    try {
      return await work();
    } catch (error) {
      throw namingLeftovers(error, undo());
    }
  };
  // A subagent that loaded its stored fields during the work would lose them to the undoing.
  for (const place of placesFrom(placesDownTo(core, newId()).at(-1)?.place as Place, callers).reverse()) {
    if (place.session.log.stored) await place.fields.loadContract();
    const inner = run;
    run = () => inTransaction(place, inner);
  }
  return run();
}

/** A field may point back at one of these, which is no subagent: undoing it would undo its other workers too. */
function callersOf(core: Core): Set<unknown> {
  const above = [...currentCallers(), ...(currentCall()?.lineage ?? []).map(({ place }) => place)];
  return new Set(above.map(({ fields }) => fields.agent).filter((agent) => agent !== core.fields.agent));
}

/** An agent's place, then those of the subagents on its fields, hidden ones too. */
function placesFrom(top: Place, callers: Set<unknown>): Place[] {
  const places = [top];
  for (const place of places) {
    for (const [, value] of place.fields.all()) {
      const isKnown = callers.has(value) || places.some(({ fields }) => fields.agent === value);
      const below = isKnown ? undefined : coreOf(value)?.home.placeUnder(place);
      if (below) places.push(below);
    }
  }
  return places;
}

/** The returned function undoes, and names what it could not. */
function markAgents(top: Core, callers: Set<unknown>, mark: (scope: Scope) => FieldMarks): () => string[] {
  const foreign = new Set(callers);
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
