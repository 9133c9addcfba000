import type { FieldFacts } from "../../contract/fields.ts";
import type { Peek } from "../../log/snapshot/fields.ts";
import { LacunaError } from "../../values/errors.ts";
import { own } from "../../values/walk.ts";
import { named } from "./field-faults.ts";

/** For each field, makes its value from what an earlier version of the class saved: its own, and all the others'. */
export type Migrations = Record<string, ((saved: unknown, all: Record<string, unknown>) => unknown) | undefined>;

interface Stored {
  stored: Record<string, unknown>;
  peek: Peek;
  faultOf(facts: FieldFacts): LacunaError | undefined;
  migrate: Migrations;
}

/** Judges each saved value before any is restored, and gives the new values of those that a migration has mended. */
export function migratedFields(
  agent: object,
  data: readonly FieldFacts[],
  { stored, peek, faultOf, migrate }: Stored,
): Map<string, unknown> {
  const names = Object.keys(stored);
  const hasOrphan = names.some((old) => !data.some(({ name }) => name === old));
  const migrated = new Map<string, unknown>();
  for (const facts of data) {
    const { name } = facts;
    const fault = faultOf(facts);
    const migration = own(migrate, name) as Migrations[string];
    if (fault && !migration) throw fault;
    if (!migration || !(fault || (hasOrphan && !names.includes(name)))) continue;
    const all = Object.fromEntries(names.map((old) => [old, own(peek(old), "value")]));
    const value = migration(all[name], all);
    const [problem] = facts.problems(value);
    if (problem)
      throw new LacunaError("invalid", `The migration of ${named(agent, name)} gave a wrong value: ${problem}.`);
    migrated.set(name, value);
  }
  return migrated;
}
