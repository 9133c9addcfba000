// Keeps one agent's fields in step with one session's copy of them, by the rules in docs/sessions.md.
import type { FieldFacts } from "../../contract/fields.ts";
import { equal } from "../../log/edits/json.ts";
import type { Saved } from "../../log/events.ts";
import { difference, type SavedValues } from "../../log/saved.ts";
import { define } from "../../log/snapshot/classes.ts";
import { FieldSnapshots } from "../../log/snapshot/fields.ts";
import { Refusal } from "../../log/snapshot/format.ts";
import { LacunaError } from "../../values/errors.ts";
import { fingerprint } from "../../values/fingerprint.ts";
import type { Json } from "../../values/message.ts";
import { isObject, own } from "../../values/walk.ts";
import { extrasOf, isExtra, noExtra, restoreExtra } from "./extras.ts";
import { DataRules } from "./field-rules.ts";
import { type Fields, isService } from "./fields.ts";

/** For each field, makes its value from what an earlier version of the class saved: its own, and all the others'. */
export type Migrations = Record<string, ((saved: unknown, all: Record<string, unknown>) => unknown) | undefined>;

/** What is saved beside a field: the hash of its type, and of the constructor's argument that it started from. */
type About = { type?: string; argument?: string };

export interface Taken {
  changes: (Saved & { about?: Record<string, Json> }) | undefined;
  failure: LacunaError | undefined;
}

export interface LoadOptions {
  migrate?: Migrations | undefined;
  /** Whether a stored value is to replace what has changed here. Without this, such a clash is a conflict. */
  replaces?(name: string, isChangedHere: boolean): boolean;
}

const isSame = (a: Json | Refusal | undefined, b: Json | Refusal | undefined): boolean =>
  a !== undefined && b !== undefined && !(a instanceof Refusal || b instanceof Refusal) && equal(a, b);

export class FieldSync {
  /** The last event that the fields reflect. */
  at = 0;
  /** Whether the fields have been restored or saved. Until then, nothing in them is the session's. */
  isOpen = false;
  readonly #fields: Fields;
  /** A session that the developer named must be right or fail. Any other keeps what it can, and tells the model. */
  readonly #isStrict: boolean;
  readonly #rules: DataRules;
  readonly #snapshots: FieldSnapshots;
  /** Each field as the constructor left it. */
  readonly #initial = new Map<string, Json | Refusal>();
  readonly #arguments = new Map<string, string>();
  /** The fields that the session keeps, and the extras, as they were when last saved or restored. */
  #seen = new Map<string, Json | undefined>();
  readonly #reported = new Set<string>();
  #isUnsure = false;

  /** Throws if a field is not as the session needs it at its opening. */
  constructor(fields: Fields, isStrict: boolean) {
    this.#fields = fields;
    this.#isStrict = isStrict;
    this.#rules = new DataRules(fields);
    if (isStrict) this.#checkOpening();
    const { membersOf } = this.#rules;
    this.#snapshots = new FieldSnapshots(fields.agent, Object.fromEntries(fields.all()), membersOf, this.#rules);
    for (const [name, facts] of this.#data()) {
      const value = own(fields.agent, name);
      this.#initial.set(name, this.#snapshots.alone(name, value));
      // Restoring into an object that other sessions share would undo what they did to it.
      if (facts.start === "argument" || (facts.start === "given" && isObject(value)))
        this.#arguments.set(name, this.#hashOf(value));
      const isOwnData = facts.start === "computed" ? !facts.hidden && !facts.readonly : !facts.isInitial(value);
      if (isOwnData && (this.#initial.get(name) as { $?: string } | null)?.$ !== "made")
        this.#seen.set(name, undefined);
    }
  }

  isCurrent(saved: SavedValues | undefined): boolean {
    return ![...(saved?.values() ?? [])].some(({ seq }) => seq > this.at);
  }

  /** The names whose values have changed here since they were last saved or restored. */
  changedHere(): Set<string> {
    const { json } = this.#encode();
    const hasChanged = (name: string, now: Json | Refusal): boolean =>
      !isSame(now, this.#seen.get(name) ?? noExtra(name)) &&
      !isSame(this.#alone(name), this.#seen.get(name) === undefined ? this.#initial.get(name) : undefined);
    return new Set([...json].filter(([name, now]) => hasChanged(name, now)).map(([name]) => name));
  }

  /** Takes in the entries of `saved` that are newer than `since`, and says what an earlier run could not save. */
  load(saved: SavedValues, since: number, { migrate = {}, replaces }: LoadOptions = {}): string[] {
    const data = this.#data();
    const changed = this.changedHere();
    const here = this.#encode();
    const isNew = (name: string): boolean => (saved.get(name)?.seq ?? 0) > since;
    const taken = new Map<string, Json>();
    const lost: string[] = [];
    for (const [name, { json, unsaved, about, first }] of saved) {
      const facts = data.get(name);
      if (!isNew(name) || !(facts || isExtra(name))) continue;
      // The first release saved every field at the start, also one that only held this request's argument.
      if (first && !about && facts?.start === "argument") continue;
      const reason =
        unsaved ?? ((json as { $?: string } | null)?.$ === "unsaved" ? (json as { reason: string }).reason : undefined);
      if (reason && (this.#initial.get(name) as { $?: string } | null)?.$ !== "made")
        lost.push(`this.${name} (${reason})`);
      else if (json !== undefined && (replaces?.(name, changed.has(name)) ?? true)) taken.set(name, json);
    }
    const clashes = [...taken.keys()].filter(
      (name) =>
        !replaces &&
        !this.#isUnsure &&
        !isExtra(name) &&
        changed.has(name) &&
        !isSame(here.json.get(name), taken.get(name)),
    );
    const stored = Object.fromEntries(
      [...saved].flatMap(([name, { json }]) => (json === undefined || isExtra(name) ? [] : [[name, json]])),
    );
    const migrated = this.#migrated(data, saved, stored, taken, migrate);

    const all: Record<string, Json> = {};
    for (const name of data.keys()) {
      const json = taken.get(name) ?? (here.isShared && !changed.has(name) ? stored[name] : undefined);
      if (json !== undefined && !migrated.has(name)) define(all, name, json);
    }
    const restored = this.#snapshots.restore({ ...stored, ...all }, Object.keys(all));
    for (const [name, result] of restored) {
      if (!(result instanceof Refusal)) define(this.#fields.agent, name, result.value);
      else if (this.#isStrict) throw this.#misfit(name, result.reason);
      else lost.push(`this.${name} (${result.reason})`);
    }
    for (const [name, json] of taken) if (isExtra(name)) restoreExtra(this.#fields, name, json, this.#seen.get(name));
    for (const [name, value] of migrated) define(this.#fields.agent, name, value);
    for (const name of [...taken.keys(), ...migrated.keys()]) this.#seen.set(name, undefined);
    for (const [name, json] of this.#encode().json) {
      if (taken.has(name) && !migrated.has(name) && !(json instanceof Refusal)) this.#seen.set(name, json);
    }
    this.at = Math.max(0, ...[...saved.values()].map(({ seq }) => seq));
    this.#isUnsure = false;
    this.isOpen = true;
    if (clashes.length > 0 && this.#isStrict) {
      throw new LacunaError(
        "conflict",
        `${this.#names(clashes)} changed here while another instance saved it. It now holds the session's value: make the change again. On an instance that lives long, \`await restore(agent)\` just before a write.`,
      );
    }
    return lost;
  }

  /** Forgets what it took the store to hold. The next `load` takes in all that is saved, over whatever is here. */
  startOver(): void {
    this.at = 0;
    this.#isUnsure = true;
  }

  /** Puts back the constructor's value of each of these fields. */
  reset(names: readonly string[]): void {
    const initial = names.flatMap((name) => {
      const json = this.#initial.get(name);
      return json === undefined || json instanceof Refusal ? [] : [[name, json]];
    });
    const json = Object.fromEntries(initial);
    for (const [name, result] of this.#snapshots.restore(json, Object.keys(json))) {
      if (!(result instanceof Refusal)) define(this.#fields.agent, name, result.value);
      this.#seen.delete(name);
    }
  }

  /** How the fields differ from `saved`. The caller logs that, and sets `at`. */
  take(saved: SavedValues | undefined): Taken {
    const data = this.#data();
    this.isOpen = true;
    const [set, edits, about, unsaved]: Record<string, never>[] = [{}, {}, {}, {}];
    let failure: LacunaError | undefined;
    for (const [name, json] of this.#encode().json) {
      const entry = saved?.get(name);
      if (json instanceof Refusal) {
        if (this.#isStrict) failure ??= this.#unsavable(name, json.reason);
        else if (!this.#reported.has(name)) define(unsaved as object, name, json.reason);
        this.#reported.add(name);
        continue;
      }
      this.#reported.delete(name);
      this.#seen.set(name, json);
      const before = entry ? entry.json : noExtra(name);
      const steps = before === undefined ? undefined : difference(before, json);
      if (!steps || (steps.length > 0 && (!entry || isSmall(json)))) define(set as object, name, json);
      else if (steps.length > 0) define(edits as object, name, steps);
      const argument = this.#arguments.get(name);
      const now = data.has(name) && { type: data.get(name)?.typeHash ?? "", ...(argument && { argument }) };
      if (now && !isSame(now, entry?.about)) define(about as object, name, now);
    }
    const parts = Object.entries({ set, edits, about, unsaved }).filter(
      ([, part]) => Object.keys(part ?? {}).length > 0,
    );
    return { changes: parts.length > 0 ? Object.fromEntries(parts) : undefined, failure };
  }

  #data(): Map<string, FieldFacts> {
    const isData = (facts: FieldFacts): boolean =>
      !facts.transient &&
      !facts.name.startsWith("#") &&
      (this.#isStrict || !facts.hidden) &&
      !this.#rules.isResource(own(this.#fields.agent, facts.name), facts);
    return new Map([...this.#rules.facts()].filter(([, facts]) => isData(facts)));
  }

  #alone(name: string): Json | Refusal | undefined {
    return this.#seen.get(name) === undefined && !isExtra(name)
      ? this.#snapshots.alone(name, own(this.#fields.agent, name))
      : undefined;
  }

  /** The fields that are the session's to keep, because they were made for it or have changed, and the extras. */
  #encode(): { json: Map<string, Json | Refusal>; isShared: boolean } {
    const values: Record<string, unknown> = {};
    for (const name of this.#data().keys()) {
      const initial = this.#initial.has(name) ? this.#initial.get(name) : { $: "undefined" };
      if (this.#seen.has(name) || !isSame(this.#alone(name), initial))
        define(values, name, own(this.#fields.agent, name));
    }
    const { json, isShared } = this.#snapshots.together(values);
    return { json: new Map([...json, ...extrasOf(this.#fields)]), isShared };
  }

  /** Judges each saved value before any is restored, and gives the new values of those that a migration has mended. */
  #migrated(
    data: Map<string, FieldFacts>,
    saved: SavedValues,
    stored: Record<string, Json>,
    taken: Map<string, Json>,
    migrate: Migrations,
  ): Map<string, unknown> {
    const peek = this.#snapshots.peek(stored);
    const savedValue = (name: string): unknown => (peek(name) as { value?: unknown }).value;
    const migrated = new Map<string, unknown>();
    for (const [name, facts] of data) {
      const fault = taken.has(name) ? this.#fault(facts, (saved.get(name)?.about ?? {}) as About, peek) : undefined;
      const isRenamed = !saved.has(name) && !this.#seen.get(name) && Object.keys(stored).some((old) => !data.has(old));
      const migration = own(migrate, name) as Migrations[string];
      if (migration && (fault || isRenamed)) {
        const all = Object.fromEntries(Object.keys(stored).map((old) => [old, savedValue(old)]));
        const value = migration(all[name], all);
        const [problem] = facts.problems(value);
        if (problem)
          throw new LacunaError("invalid", `The migration of ${this.#names([name])} gave a wrong value: ${problem}.`);
        migrated.set(name, value);
      } else if (fault) throw fault;
    }
    return migrated;
  }

  #fault(facts: FieldFacts, about: About, peek: ReturnType<FieldSnapshots["peek"]>): LacunaError | undefined {
    const { name } = facts;
    const argument = this.#arguments.get(name);
    const hasNewArgument = about.argument !== undefined && argument !== undefined && about.argument !== argument;
    if (!this.#isStrict || (about.type === facts.typeHash && !hasNewArgument)) return undefined;
    const result = peek(name);
    if (result instanceof Refusal) return this.#misfit(name, result.reason);
    const problems = about.type === facts.typeHash ? [] : facts.problems(result.value);
    this.#rules.eachInstance(about.type === facts.typeHash ? [] : [result.value], (instance, members) => {
      const kept = members.filter((member) => !member.transient && !member.name.startsWith("#"));
      const isMade = (this.#initial.get(name) as { $?: string } | null)?.$ === "instance" && instance === result.value;
      for (const member of isMade ? kept.filter((one) => Object.hasOwn(instance, one.name)) : kept) {
        if (problems.length === 0) problems.push(...member.problems(own(instance, member.name)));
      }
    });
    if (problems.length > 0) return this.#misfit(name, problems.slice(0, 3).join("; "));
    // An application that keeps the data itself passes the saved value back in.
    if (!hasNewArgument || this.#hashOf(result.value) === argument) return undefined;
    return new LacunaError(
      "conflict",
      `${this.#names([name])} has changed in the session, and so has what the constructor is given for it. Tag it @transient if that should always win, or choose with \`await restore(agent, { migrate: { ${name}: (saved) => … } })\`.`,
    );
  }

  #checkOpening(): void {
    const { agent } = this.#fields;
    const refuseUnreadable = (instance: object, facts: readonly FieldFacts[]): void => {
      const found = facts.find(({ name, isAssigned, transient }) => name.startsWith("#") && isAssigned && !transient);
      if (!found) return;
      throw new LacunaError(
        "invalid",
        `${instance.constructor.name}.${found.name} is changed outside the constructor, and a #field cannot be saved. Make it \`private\`, or tag it @transient if it may start afresh.`,
      );
    };
    const data = this.#data();
    refuseUnreadable(agent, [...this.#rules.facts().values()]);
    const made = [...data.values()].filter(({ start }) => start === "constant" || start === "computed");
    this.#rules.eachInstance(
      made.map(({ name }) => own(agent, name)),
      refuseUnreadable,
    );
    const written = [...data.values()].filter(({ name, isInitial }) => !isInitial(own(agent, name)));
    if (written.length === 0) return;
    throw new LacunaError(
      "invalid",
      `${this.#names(written.map(({ name }) => name))} was written before the session was opened, so the write would be lost or would overwrite what is saved. Call \`await restore(agent)\` before writing, or tag the field @transient if each instance sets its own.`,
    );
  }

  /** Of its visible data, so that a key inside it can be rotated. */
  #hashOf(value: unknown): string {
    return fingerprint(value, { membersOf: this.#fields.membersOf, isService });
  }

  #names(names: readonly string[]): string {
    return names.map((name) => `${this.#fields.agent.constructor.name}.${name}`).join(", ");
  }

  #misfit(name: string, reason: string): LacunaError {
    return new LacunaError(
      "invalid",
      `The saved value of ${this.#names([name])} cannot be used: ${reason}. Convert it with \`await restore(agent, { migrate: { ${name}: (saved) => … } })\`.`,
    );
  }

  #unsavable(name: string, reason: string): LacunaError {
    return new LacunaError(
      "invalid",
      `${this.#names([name])} cannot be saved: ${reason}. The session keeps its earlier value. Keep data there, or tag the field @transient.`,
    );
  }
}

/** A small value is easier to read whole than as edits. */
function isSmall(json: Json): boolean {
  if (typeof json === "string") return json.length < 100;
  return typeof json !== "object" || json === null;
}
