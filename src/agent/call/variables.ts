import type { Executor } from "../../cells/executor.ts";
import { savedJson } from "../../log/saved.ts";
import { Snapshots } from "../../log/snapshot/index.ts";
import { notes } from "../../prompt/wording.ts";
import { losses } from "../session/saving.ts";
import type { Call } from "./call.ts";
import { Job } from "./job.ts";

const jobName = (id: number): string => `the value of job ${id}`;
/** A handle is saved as a string with this start, which no program's text has. */
const handleMark = "\0job ";

type Owner = Pick<Call, "place" | "task" | "log" | "jobs">;

/** Saves a call's variables and the results of its jobs, and brings them back after a restart. */
export class SavedVariables {
  readonly #call: Owner;
  readonly #executor: Executor;
  readonly #snapshots: Snapshots;

  constructor(call: Owner, executor: Executor) {
    this.#call = call;
    this.#executor = executor;
    this.#snapshots = new Snapshots(call.place.fields.membersOf);
    // The snapshots must learn which objects the program supplies before any cell runs.
    if (this.#canResume) this.#snapshots.restore({}, call.task.values, call.place.fields.anchors());
  }

  /** Only a call with an identity can go on later. Without a store that is a keyed call, which can be retried. */
  get #canResume(): boolean {
    return this.#call.log.record.start.identity !== undefined;
  }

  async save(): Promise<void> {
    if (!this.#canResume) return;
    const call = this.#call;
    const variables = Object.entries(await this.#executor.variables()).map(([name, value]) => [
      name,
      value instanceof Job ? handleMark + value.id : value,
    ]);
    const results = call.jobs
      .all()
      .flatMap(({ job }) => (job.value === undefined ? [] : [[jobName(job.id), job.value]]));
    const changes = this.#snapshots.take(Object.fromEntries([...variables, ...results]), call.place.fields.anchors());
    if (changes) call.log.emit({ type: "save", ...changes });
  }

  /** Defines the saved variables again, and says which could not be restored. */
  restore(): string[] {
    const call = this.#call;
    const saved = call.log.record.variables;
    const given = call.task.values;
    const { values, lost } = this.#snapshots.restore(savedJson(saved), given, call.place.fields.anchors());
    for (const [id, { name, status }] of call.log.record.jobs) {
      if (status === "running" || call.jobs.get(id)) continue;
      const outcome = status === "done" ? values[jobName(id)] : new Error(`Job ${id} (${name}) was ${status}.`);
      call.jobs.restore(id, name, status, outcome);
      if (status === "done" && !saved.has(jobName(id))) lost[jobName(id)] = notes.notYetSaved;
    }
    for (const [name, value] of Object.entries(values)) {
      const isHandle = typeof value === "string" && value.startsWith(handleMark);
      if (!name.includes(" "))
        this.#executor.define(name, isHandle ? call.jobs.get(Number(value.slice(handleMark.length))) : value);
    }
    return losses(saved, lost).map(
      ([name, reason]) => `${Object.hasOwn(given, name) ? "any changes to " : ""}${name} (${reason})`,
    );
  }
}
