// The ways in which a field could come to be wrong, each as the error that names it and says what to do.
import type { FieldFacts } from "../../contract/fields.ts";
import { LacunaError } from "../../values/errors.ts";
import { own } from "../../values/walk.ts";
import type { DataRules } from "./field-rules.ts";

export function named(agent: object, ...names: string[]): string {
  return names.map((name) => `${agent.constructor.name}.${name}`).join(", ");
}

const migrating = (name: string): string => `\`await restore(agent, { migrate: { ${name}: (saved) => … } })\``;

/** Throws for a change that the session would never see: one made before it opens, or one to a `#field`. */
export function checkOpening(agent: object, rules: DataRules, data: readonly FieldFacts[]): void {
  const refuseUnreadable = (instance: object, facts: readonly FieldFacts[]): void => {
    const found = facts.find(({ name, isAssigned, transient }) => name.startsWith("#") && isAssigned && !transient);
    if (!found) return;
    throw new LacunaError(
      "invalid",
      `${named(instance, found.name)} is changed outside the constructor, and a #field cannot be saved. Make it \`private\`, or tag it @transient if it may start afresh.`,
    );
  };
  refuseUnreadable(agent, [...rules.facts().values()]);
  // What the agent was handed belongs to the application.
  const made = data.filter(({ start }) => start === "constant" || start === "computed");
  rules.eachInstance(
    made.map(({ name }) => own(agent, name)),
    refuseUnreadable,
  );
  const written = data.filter((facts) => !facts.isInitial(own(agent, facts.name))).map(({ name }) => name);
  if (written.length === 0) return;
  throw new LacunaError(
    "invalid",
    `${named(agent, ...written)} changed before the session was opened, so the write would be lost or would overwrite what is saved. Call \`await restore(agent)\` before writing, or tag the field @transient if each instance sets its own.`,
  );
}

export function misfit(agent: object, name: string, reason: string): LacunaError {
  return new LacunaError(
    "invalid",
    `The saved value of ${named(agent, name)} cannot be used: ${reason}. Convert it with ${migrating(name)}.`,
  );
}

export function unsavable(agent: object, name: string, reason: string): LacunaError {
  return new LacunaError(
    "invalid",
    `${named(agent, name)} cannot be saved: ${reason}. The session keeps its earlier value. Keep data there, or tag the field @transient.`,
  );
}

export function newArgument(agent: object, name: string): LacunaError {
  return new LacunaError(
    "conflict",
    `${named(agent, name)} has changed in the session, and so has what the constructor is given for it. Tag it @transient if that should always win, or choose with ${migrating(name)}.`,
  );
}

export function overtaken(agent: object, names: string[]): LacunaError {
  return new LacunaError(
    "conflict",
    `${named(agent, ...names)} changed here while another instance saved it. It now holds the session's value: make the change again. On an instance that lives long, \`await restore(agent)\` just before a write.`,
  );
}

export function unsavedBeforeRerun(agent: object, names: string[]): LacunaError {
  return new LacunaError(
    "conflict",
    `${named(agent, ...names)} has an unsaved change, which this key's stored result would undo. Save it with \`await restore(agent)\`, and call again.`,
  );
}
