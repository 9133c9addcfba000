import { z } from "zod";
import { type Attachment, attach } from "../../agent/extend.ts";
import type { Environment } from "../../environment/environment.ts";
import { EncodingError } from "../../values/decode.ts";
import { LacunaError, messageOf } from "../../values/errors.ts";
import { Image } from "../../values/media.ts";
import { callback, checkOptions, optionsOf } from "../../values/options.ts";
import { clip } from "../../values/text.ts";
import { savedState } from "../saved.ts";
import { checkText, environmentOption, holders, runningSignal, Site } from "../site.ts";
import { unifiedDiff } from "./diff.ts";
import { listFiles, shortPath } from "./list.ts";
import { lookUp } from "./lookup.ts";
import { hitSplice, matches, Positions } from "./match.ts";
import { page } from "./page.ts";
import { type FilePatch, parsePatch, splicesOf } from "./patch.ts";
import { type Hit, searchFiles } from "./search.ts";
import { symbolsOf } from "./symbols.ts";
import { type Splice, TextFile, withLf } from "./text-file.ts";

const diffChars = 2000;
/** How many of the latest files are still known to have been read after a restart. */
const savedHashes = 100;

/** One change to a file. The texts have LF line ends and no BOM. */
export interface Edit {
  /** From the workspace, or absolute if it is outside. */
  path: string;
  /** Undefined for a new file. */
  before: string | undefined;
  after: string;
  /** A unified diff. */
  diff: string;
}

export interface FilesOptions {
  /** Where the files are. Default: a sandbox on the current folder. */
  environment?: Environment | undefined;
  /** Told of each change once it is written. A throw becomes a process warning. */
  onEdit?: ((edit: Edit) => unknown) | undefined;
}

/** A file before and after a patch. Undefined where there is none. */
interface Staged {
  before: TextFile | undefined;
  after: TextFile | undefined;
  steps: [text: string, splices: Splice[]][];
  mode?: string | undefined;
}

const filesOptions = optionsOf<FilesOptions>({ environment: environmentOption, onEdit: callback });
const replaceOptions = optionsOf({ all: z.boolean() });

/**
 * Paths start at the workspace, wherever the shell is. `where` is a file, folder or glob; ignored files are skipped.
 * Pass code and patches as a here-document, which is a string with nothing escaped:
 * await this.files.write(path, <<'END'
 * any text
 * END
 * );
 */
export class Files implements AsyncDisposable {
  readonly #site: Site;
  readonly #onEdit: FilesOptions["onEdit"];
  readonly #hold = holders(() => this[Symbol.asyncDispose]());
  readonly #positions = new Positions();
  /** The hash of each file as it was last read or written, latest last. */
  #seen = new Map<string, string>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: FilesOptions = {}) {
    checkOptions(filesOptions, options, "new Files");
    this.#site = new Site(options.environment);
    this.#onEdit = options.onEdit;
  }

  /** Numbered lines, for you to read: as many as fit in one cell's output. */
  async read(path: string, firstLine = 1, lastLine: number = Infinity): Promise<string> {
    try {
      return page(path, await this.text(path), firstLine, lastLine);
    } catch (error) {
      // A note, so that a cell which reads several files still shows the others.
      if (error instanceof EncodingError) return `[${error.message}]`;
      throw error;
    }
  }

  /** The whole text, to compute on. */
  async text(path: string): Promise<string> {
    return this.#inTurn(path, async (short) => {
      const file = await this.#open(short);
      this.#remember(short, file);
      return file.text;
    });
  }

  /** For `show`. */
  async image(path: string): Promise<Image> {
    return this.#inTurn(path, async (short) => new Image(await this.#site.environment.readFile(short), short));
  }

  /** Creates or overwrites a file, making its folders. Refuses one that has changed since you read it. */
  async write(path: string, text: string): Promise<void> {
    checkText("The text", text);
    await this.#inTurn(path, async (short) => {
      const old = (await this.#site.environment.stat(short)) && (await this.#open(short));
      if (old) this.#refuseChanged(short, old);
      const base = old ?? new TextFile(short, Buffer.alloc(0));
      await this.#save(short, old, base.spliced([{ from: 0, to: base.text.length, text }]));
    });
  }

  /** Replaces exact text, which must occur once unless `all` is set. Returns the diff. */
  async replace(path: string, oldText: string, newText: string, options: { all?: boolean } = {}): Promise<string> {
    checkText("oldText", oldText);
    checkText("newText", newText);
    checkOptions(replaceOptions, options, "replace");
    return this.#inTurn(path, async (short) => {
      const file = await this.#open(short);
      this.#refuseChanged(short, file);
      const places = matches(short, file.text, withLf(oldText), options.all === true);
      return this.#splice(
        short,
        file,
        places.map((place) => ({ ...place, text: newText })),
      );
    });
  }

  /** Puts new text in place of a hit's `text`, indentation included. Returns the diff. */
  async edit(hit: Hit, newText: string): Promise<string> {
    if (typeof hit?.text !== "string" || !(hit.line >= 1)) {
      throw new LacunaError("invalid", "edit takes a hit from search, definitions or references. Or use replace.");
    }
    checkText("newText", newText);
    return this.#inTurn(hit.path, async (short) => {
      const file = await this.#open(short);
      const seen = this.#seen.get(short) ?? file.hash;
      const diff = await this.#splice(short, file, [hitSplice(file.text, hit, this.#positions.lineOf(hit), newText)]);
      // A hit vouches for its own lines only, so a change elsewhere is still unseen.
      if (seen !== file.hash) this.#seen.set(short, seen);
      return diff;
    });
  }

  /** Applies a unified diff to any number of files, or else changes nothing. A bare `@@` will do for a hunk's header. */
  async patch(diff: string): Promise<string> {
    checkText("The patch", diff);
    const patches = parsePatch(diff);
    return this.#inTurn(".", async () => {
      const staged = new Map<string, Staged>();
      for (const patch of patches) await this.#stage(patch, staged);
      const diffs = [];
      // Deletions come last, so that a failed write loses no moved file.
      for (const [path, file] of [...staged].sort(([, a], [, b]) => Number(!a.after) - Number(!b.after))) {
        diffs.push(await this.#commit(path, file));
      }
      return clip(diffs.join("\n"), diffChars);
    });
  }

  /** Paths of files, at any depth. */
  async list(where = "."): Promise<string[]> {
    checkText("where", where);
    return listFiles(this.#site.environment, where);
  }

  /** The lines that hold a literal string or match a RegExp. */
  async search(pattern: string | RegExp, where = "."): Promise<Hit[]> {
    return this.#positions.track(await searchFiles(this.#site.environment, await this.list(where), pattern));
  }

  /** The whole source of what is named `total` or `Cart.total`. For TS, JS, Python, Go and Rust, as are the next two. */
  async definitions(name: string, where = "."): Promise<Hit[]> {
    return (await this.#lookUp(name, where)).definitions;
  }

  /** The lines that use a name, apart from comments and strings. */
  async references(name: string, where = "."): Promise<Hit[]> {
    return (await this.#lookUp(name, where)).references;
  }

  /** What a file defines, with line ranges. */
  async outline(path: string): Promise<string> {
    const { definitions } = await this.#inTurn(path, async (short) => symbolsOf(short, (await this.#open(short)).text));
    return definitions.map(({ hit, lastLine, kind, name }) => `${hit.line}-${lastLine} ${kind} ${name}\n`).join("");
  }

  async #lookUp(name: string, where: string): ReturnType<typeof lookUp> {
    checkText("The name", name);
    checkText("where", where);
    const found = await lookUp(this.#site.environment, name, where);
    for (const hits of Object.values(found)) this.#positions.track(hits);
    return found;
  }

  /** One at a time, so that edits made side by side all land, even through two names for one file. */
  #inTurn<T>(path: string, work: (short: string) => Promise<T>): Promise<T> {
    checkText("The path", path);
    const signal = runningSignal();
    const result = this.#queue.then(async () => {
      signal?.throwIfAborted();
      return work(await shortPath(this.#site.environment, path));
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Works out one file's part of a patch, and writes nothing. */
  async #stage({ from, to, hunks, mode }: FilePatch, staged: Map<string, Staged>): Promise<void> {
    const { environment } = this.#site;
    const [source, target] = await Promise.all([from, to].map((path) => path && shortPath(environment, path)));
    for (const path of [source, target]) {
      if (!path || staged.has(path)) continue;
      const before = (await environment.stat(path)) && (await this.#open(path));
      staged.set(path, { before, after: before, steps: [] });
    }
    const [old, next] = [staged.get(source ?? ""), staged.get(target ?? "")];
    const problem = old && !old.after ? `${source} does not exist` : next?.after && next !== old && `${target} exists`;
    if (problem) throw new LacunaError("invalid", `Nothing was changed, since ${problem}.`);
    // A hunk vouches for its own lines, but a deletion may have none.
    if (source && old?.before && !next) this.#refuseChanged(source, old.before);
    const base = old?.after ?? new TextFile(target ?? "", Buffer.alloc(0));
    const splices = splicesOf(source ?? target ?? "", base.text, hunks);
    if (old) old.after = undefined;
    if (!next) return;
    const moved = source && old !== next ? await environment.stat(source) : undefined;
    Object.assign(next, { after: base.spliced(splices), mode: mode ?? moved?.mode.toString(8) });
    if (old === next) next.steps.push([base.text, splices]);
  }

  async #commit(path: string, { before, after, steps, mode }: Staged): Promise<string> {
    const run = async (...command: string[]): Promise<void> => {
      const { code, stderr } = await this.#site.environment.exec([...command, path.replace(/^-/, "./-")]);
      if (code !== 0) throw new LacunaError("invalid", `The patch was applied only in part: ${stderr.trim()}`);
    };
    if (!after) {
      await run("rm", "-f");
      this.#seen.delete(path);
      return `Deleted ${path}.`;
    }
    const seen = this.#seen.get(path);
    const diff = await this.#save(path, before, after);
    if (seen && before && seen !== before.hash) this.#seen.set(path, seen);
    for (const [text, splices] of steps) this.#positions.record(path, text, splices);
    if (mode) await run("chmod", mode);
    return diff;
  }

  async #open(path: string): Promise<TextFile> {
    return new TextFile(path, await this.#site.environment.readFile(path));
  }

  #remember(path: string, file: TextFile): void {
    this.#seen.delete(path);
    this.#seen.set(path, file.hash);
  }

  #refuseChanged(path: string, { hash }: TextFile): void {
    if ((this.#seen.get(path) ?? hash) === hash) return;
    throw new LacunaError("conflict", `${path} has changed since you read it, so nothing was written. Read it again.`);
  }

  async #splice(path: string, file: TextFile, splices: Splice[]): Promise<string> {
    const diff = await this.#save(path, file, file.spliced(splices));
    this.#positions.record(path, file.text, splices);
    return clip(diff, diffChars);
  }

  async #save(path: string, before: TextFile | undefined, after: TextFile): Promise<string> {
    const isSame = before?.text === after.text && before.bytes.equals(after.bytes);
    if (!isSame) await this.#site.environment.writeFile(path, after.bytes);
    this.#remember(path, after);
    if (isSame) return "Nothing changed: the new text is the same as the old.";
    const diff = await unifiedDiff(path, before?.text, after.text);
    const tell = async (): Promise<unknown> => this.#onEdit?.({ path, before: before?.text, after: after.text, diff });
    tell().catch((error: unknown) => process.emitWarning(`An onEdit callback threw: ${messageOf(error)}`));
    return diff;
  }

  [attach](): Attachment {
    return {
      context: () => undefined,
      save: () => ({ version: 1, seen: [...this.#seen].slice(-savedHashes) }),
      restore: (saved) => {
        this.#seen = new Map([...this.#seen, ...savedState<{ seen: [string, string][] }>("Files", saved).seen]);
      },
      dispose: this.#hold(),
    };
  }

  /** Waits for writes under way. An environment that was given is left open. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#queue;
    await this.#site.close();
  }
}
