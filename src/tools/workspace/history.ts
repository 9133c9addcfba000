import { randomUUID } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { isLocked, lockFile, withLock } from "../../values/lock.ts";
import { type Checkpoint, type Listings, listCheckpoints, putCheckpoint, readCheckpoint } from "./checkpoints.ts";
import { writeWhole } from "./objects.ts";
import { restore } from "./restore.ts";
import { Scanner } from "./scan.ts";
import { differences, onDisk, type Tree } from "./tree.ts";

const patience = { seconds: 600 };
const beatMs = 1000;
/** How long after its last beat a killed process, or a command of its, may still have written. */
const graceMs = 5000;

export interface Location {
  folder: string;
  /** The git repository, which forks share. */
  store: string;
  /** Holds this folder's locks and pledges. */
  state: string;
  /** Its checkpoints are under `refs/GROUP`. */
  group: string;
  ignore: readonly string[];
}

/** One folder and its checkpoints. Each change to it is pledged first, so that the next process can complete it. */
export class History {
  readonly at: Location;
  readonly #scanner: Scanner;
  readonly #pledges: string;
  /** Holds a lock for each pledge, under the same name, which lasts as long as the pledge's process. */
  readonly #pledgeLocks: string;
  readonly #listings: Listings = new Map();

  constructor(at: Location) {
    this.at = at;
    this.#scanner = new Scanner(at.folder, at.store, at.ignore);
    this.#pledges = join(at.state, "pledges");
    this.#pledgeLocks = join(at.state, "pledge-locks");
    for (const folder of [this.#pledges, this.#pledgeLocks]) mkdirSync(folder, { recursive: true });
  }

  /** Runs `work` while no other transaction, merge or rollback does. */
  exclusive<T>(work: () => Promise<T>): Promise<T> {
    return withLock(join(this.at.state, "turn"), work, patience);
  }

  scan(like?: Tree, rules?: "now"): Promise<Tree> {
    return this.#alone(() => this.#scanner.scan(like, rules));
  }

  save(tree: Tree, label: string): string {
    return putCheckpoint(this.at.store, this.at.group, tree, label, this.#listings);
  }

  read(id: string): Promise<Tree> {
    return readCheckpoint(this.at.store, id);
  }

  list(): Promise<Checkpoint[]> {
    return this.#alone(() => listCheckpoints(this.at.store, this.at.group));
  }

  /** Gives a checkpoint of the state that it replaced. */
  rollback(id: string): Promise<string> {
    return this.#alone(async () => {
      const target = await this.read(id);
      const now = await this.#scanner.scan(target);
      const before = this.save(now, `before the rollback to ${id.slice(0, 12)}`);
      await this.move(now, target, id);
      return before;
    });
  }

  /** Turns the folder from the state `now` into `target`, which is the checkpoint `id`. */
  move(now: Tree, target: Tree, id: string): Promise<void> {
    return this.#alone(() => this.pledged(id, () => restore(this.at.folder, this.at.store, now, target)));
  }

  /** If the process dies during `work`, the next one to use the folder brings it to the checkpoint `id`. */
  async pledged<T>(id: string, work: () => Promise<T>): Promise<T> {
    const name = randomUUID();
    const file = join(this.#pledges, name);
    const unlock = lockFile(join(this.#pledgeLocks, name));
    const beat = setInterval(() => touch(file), beatMs).unref();
    try {
      writeWhole(this.at.store, file, `${id} ${performance.timeOrigin + performance.now()}`);
      return await work();
    } finally {
      clearInterval(beat);
      this.#removePledge(name);
      unlock();
    }
  }

  #removePledge(name: string): void {
    for (const folder of [this.#pledges, this.#pledgeLocks]) rmSync(join(folder, name), { force: true });
  }

  #alone<T>(work: () => Promise<T>): Promise<T> {
    const recovered = (): Promise<T> => this.#recover().then(work);
    return withLock(join(this.at.state, "files"), recovered, patience);
  }

  async #recover(): Promise<void> {
    const { folder, store } = this.at;
    const pledges = readdirSync(this.#pledges)
      // A pledge that was kept meanwhile has no lock either, but it is gone.
      .filter((name) => !isLocked(join(this.#pledgeLocks, name)) && existsSync(join(this.#pledges, name)))
      .map((name) => {
        const file = join(this.#pledges, name);
        const [id = "", made] = readFileSync(file, "utf8").split(" ");
        return { name, file, id, made: Number(made), beat: statSync(file).mtimeMs };
      })
      .sort((a, b) => a.made - b.made);
    const [outermost] = pledges;
    if (!outermost) return;
    const { id, file } = outermost;
    const target = await this.read(id);
    const now = await this.#scanner.scan(target);
    const died = Math.max(...pledges.map(({ beat }) => beat)) + graceMs;
    const paths = differences(now, target);
    const files = paths.filter((path) => now.entries.get(path)?.blob);
    const changedAt = (path: string): number =>
      lstatSync(onDisk(folder, path), { throwIfNoEntry: false })?.ctimeMs ?? 0;
    if (files.some((path) => changedAt(path) > died)) {
      process.emitWarning(
        `Work in ${folder} was cut off, and files have been edited since, so it is left as it is. The checkpoint ${id} holds the state that it would have been brought to.`,
      );
    } else if (paths.length > 0) {
      const found = this.save(now, "found after a kill");
      // So that what is restored here does not pass for a later edit, if this process is killed too.
      touch(file);
      await this.pledged(id, () => restore(folder, store, now, target));
      process.emitWarning(
        `Work in ${folder} was cut off, so it was brought to the checkpoint ${id}. The checkpoint ${found} holds what was there.`,
      );
    }
    for (const pledge of pledges.toReversed()) this.#removePledge(pledge.name);
  }
}

function touch(file: string): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // The store was deleted, which the work itself will report.
  }
}
