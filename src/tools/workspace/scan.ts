import fs, { type Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { Rules } from "../ignore-rules.ts";
import { git, readWhole } from "./git.ts";
import { putLarge, putObject } from "./objects.ts";
import { temporaryName } from "./restore.ts";
import { child, type Entry, lineage, nameOf, onDisk, type Path, parentOf, shown, type Tree } from "./tree.ts";

const ignoredByDefault = ["node_modules", "__pycache__/"];
const largeBytes = 4 << 20;
/** The longest that a scan keeps other work waiting. */
const stretchMs = 20;
const ifPresent = { throwIfNoEntry: false } as const;
export const readFlags = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

/** A name in a folder, with what the last scan learned of it. */
interface Item {
  readonly path: Path;
  readonly place: string | Buffer;
  /** Covered whatever the rules say. */
  isKept?: boolean;
  isOpenDatabase?: boolean;
  judged?: { rules: Rules; isFolder: boolean; isIgnored: boolean };
  /** Its stats when `entry` or `items` was read, if any later change must alter them. */
  stats?: Stats | undefined;
  entry?: Entry;
  items?: Map<string, Item>;
}

interface Walk {
  tree: Tree;
  like: Tree | undefined;
  /** The text of each .gitignore in `like`, by folder. */
  ignoreFiles: Map<Path, string> | undefined;
  withheld: ReadonlySet<string> | undefined;
  started: number;
  rested: number;
}

/** Reads a folder into the store. A file is read again only if its size, times or inode have changed. */
export class Scanner {
  readonly #folder: string;
  readonly #store: string;
  readonly #rules: Rules;
  readonly #indexes = new Map<Path, { stats: Stats; paths: Set<Path> }>();
  readonly #root: Item;

  constructor(folder: string, store: string, ignore: readonly string[]) {
    this.#folder = folder;
    this.#store = store;
    this.#rules = new Rules(ignoredByDefault, ignore);
    this.#root = { path: "", place: folder };
  }

  /**
   * With `like`, it covers what that tree covered and goes by that tree's .gitignore files. So editing one neither hides
   * a new file from a rollback nor exposes an ignored file to it. With `rules: "now"`, new paths go by today's files.
   * The blobs in `withheld` are listed and not stored.
   */
  async scan(like?: Tree, rules?: "now", withheld?: ReadonlySet<string>): Promise<Tree> {
    const tree: Tree = { entries: new Map(), skipped: new Set() };
    const ignoreFiles = like && !rules ? await this.#ignoreFilesOf(like) : undefined;
    const walk: Walk = { tree, like, ignoreFiles, withheld, started: Date.now(), rested: Date.now() };
    const stats = fs.lstatSync(this.#folder, ifPresent);
    if (stats?.isDirectory()) await this.#enter(walk, this.#root, stats, this.#rules, new Set());
    return tree;
  }

  async #ignoreFilesOf({ entries }: Tree): Promise<Map<Path, string>> {
    const files = [...entries].filter(([path, { kind }]) => kind === "file" && nameOf(path) === ".gitignore");
    const blobs = files.map(([, { blob }]) => blob);
    const texts = await readWhole(this.#store, blobs);
    return new Map(files.map(([path], index) => [parentOf(path), `${texts[index]}`]));
  }

  async #enter(walk: Walk, folder: Item, stats: Stats, above: Rules, trackedAbove: Set<Path>): Promise<void> {
    const { tree, like, ignoreFiles } = walk;
    tree.entries.set(folder.path, { kind: "folder", mode: stats.mode & 0o7777, blob: "" });
    await this.#readable(folder, stats, 0o500, async () => {
      const items = this.#list(walk, folder, stats);
      const text = ignoreFiles ? ignoreFiles.get(folder.path) : readIgnoreFile(items.get(".gitignore"));
      const rules = text ? above.within(shown(folder.path), text) : above;
      const tracked = items.has(".git") ? await this.#tracked(folder.path) : trackedAbove;
      for (const [name, item] of items) {
        const { path } = item;
        const found = name === ".git" ? undefined : fs.lstatSync(item.place, ifPresent);
        if (!found) continue;
        const isFolder = found.isDirectory();
        const isLeftOut = isIgnored(item, rules, isFolder) && !tracked.has(path) && !like?.entries.has(path);
        if (isLeftOut || item.isOpenDatabase || (ignoreFiles && like?.skipped.has(path))) tree.skipped.add(path);
        else if (isFolder) await this.#enter(walk, item, found, rules, tracked);
        else if (item.entry && isUnchanged(item.stats, found)) tree.entries.set(path, item.entry);
        else if (found.isFile() || found.isSymbolicLink()) {
          await this.#readable(item, found, found.isFile() ? 0o400 : 0, async () => {
            item.entry = await this.#read(item, found, walk);
            item.stats = walk.withheld?.has(item.entry.blob) ? undefined : settled(walk, found);
            tree.entries.set(path, item.entry);
          });
          await rest(walk);
        }
      }
    });
    await rest(walk);
  }

  #list(walk: Walk, folder: Item, stats: Stats): Map<string, Item> {
    if (folder.items && isUnchanged(folder.stats, stats)) return folder.items;
    const names = new Set(fs.readdirSync(folder.place, "latin1"));
    const items = new Map<string, Item>();
    for (const name of names) {
      const path = child(folder.path, name);
      const item = folder.items?.get(name) ?? { path, place: onDisk(this.#folder, path) };
      item.isKept = name === ".gitignore" || name === temporaryName;
      item.isOpenDatabase = isOpenDatabase(name, names);
      items.set(name, item);
    }
    Object.assign(folder, { items, stats: settled(walk, stats) });
    return items;
  }

  /** Runs `read` with the owner's permission `bits` lent to the path. What is another user's and closed is an error. */
  async #readable({ path, place }: Item, stats: Stats, bits: number, read: () => Promise<void>): Promise<void> {
    const lends = (stats.mode & bits) !== bits && stats.uid === process.getuid?.();
    try {
      if (lends) fs.chmodSync(place, stats.mode | bits);
      try {
        await read();
      } finally {
        if (lends) fs.chmodSync(place, stats.mode);
      }
    } catch (cause) {
      if (cause instanceof LacunaError) throw cause;
      if (!fs.lstatSync(place, ifPresent)) return;
      const message = `${join(this.#folder, shown(path))} cannot be saved (${messageOf(cause)}). Mend that, or list it in \`ignore\`.`;
      throw new LacunaError("invalid", message, { cause });
    }
  }

  async #read({ place }: Item, stats: Stats, { withheld }: Walk): Promise<Entry> {
    if (stats.isSymbolicLink()) {
      return { kind: "link", mode: 0, blob: putObject(this.#store, "blob", fs.readlinkSync(place, "buffer")) };
    }
    const mode = stats.mode & 0o7777;
    // An empty file may be a lock, which this process would lose by opening and closing it.
    if (stats.size === 0) return { kind: "file", mode, blob: putObject(this.#store, "blob", Buffer.alloc(0)) };
    const fd = fs.openSync(place, readFlags);
    try {
      const large = stats.size > largeBytes ? await putLarge(this.#store, fd, stats.size, withheld) : undefined;
      const blob = large ?? putObject(this.#store, "blob", fs.readFileSync(fd), withheld);
      return { kind: "file", mode, blob };
    } finally {
      fs.closeSync(fd);
    }
  }

  /** What the repository in `folder` tracks, which git covers even if it is ignored. Only its index is read. */
  async #tracked(folder: Path): Promise<Set<Path>> {
    const index = join(this.#folder, shown(folder), ".git", "index");
    const stats = fs.existsSync(index) ? fs.lstatSync(index) : undefined;
    if (!stats?.isFile()) return new Set();
    const known = this.#indexes.get(folder);
    if (known && isUnchanged(known.stats, stats)) return known.paths;
    const listing = await git(this.#store, ["ls-files", "-z"], { env: { GIT_INDEX_FILE: index }, allow: 128 });
    const files = listing.toString("latin1").split("\0");
    const paths = new Set(files.flatMap((file) => lineage(child(folder, file))));
    this.#indexes.set(folder, { stats, paths });
    return paths;
  }
}

function readIgnoreFile(item: Item | undefined): string | undefined {
  const stats = item && fs.lstatSync(item.place, ifPresent);
  return item && stats?.isFile() && stats.mode & 0o400 ? fs.readFileSync(item.place, "utf8") : undefined;
}

function isIgnored(item: Item, rules: Rules, isFolder: boolean): boolean {
  if (item.judged?.rules !== rules || item.judged.isFolder !== isFolder) {
    item.judged = { rules, isFolder, isIgnored: rules.ignores(shown(item.path), isFolder) };
  }
  return item.judged.isIgnored && !item.isKept;
}

async function rest(walk: Walk): Promise<void> {
  if (Date.now() - walk.rested < stretchMs) return;
  await setImmediate();
  walk.rested = Date.now();
}

/** Undefined for fresh stats: a second write within one tick of the disk's clock would leave them as they are. */
function settled({ started }: Walk, stats: Stats): Stats | undefined {
  return started - stats.ctimeMs > (stats.ctimeMs % 10 === 0 ? 2100 : 50) ? stats : undefined;
}

function isUnchanged(a: Stats | undefined, b: Stats): boolean {
  return (
    a?.ctimeMs === b.ctimeMs && a.mtimeMs === b.mtimeMs && a.size === b.size && a.ino === b.ino && a.mode === b.mode
  );
}

/** A SQLite file in use, such as the agent's own store, would be corrupted by replacing it or the files beside it. */
export function isOpenDatabase(name: string, names: Pick<Set<string>, "has">): boolean {
  const database = name.replace(/-(wal|shm|lock-[\w-]+)$/, "");
  return names.has(`${database}-shm`) && names.has(database);
}
