import ignore, { type Ignore } from "ignore";

/** Tests paths against lines in the form of .gitignore. A folder's path ends in a slash. */
export function matcher(lines: readonly string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(lines);
}

/** The ignore rules in force in one folder. The same files give the same object again, so a scan can keep its answers. */
export class Rules {
  readonly #lines: readonly string[];
  readonly #last: readonly string[];
  readonly #matcher: Ignore;
  readonly #below = new Map<string, { text: string; rules: Rules }>();

  /** Every .gitignore wins over `lines`, and `last` wins over all. */
  constructor(lines: readonly string[] = [], last: readonly string[] = []) {
    this.#lines = lines;
    this.#last = last;
    this.#matcher = matcher([...lines, ...last]);
  }

  ignores(path: string, isFolder: boolean): boolean {
    return this.#matcher.ignores(path + (isFolder ? "/" : ""));
  }

  /** The rules inside `folder`, whose .gitignore holds `text`. */
  within(folder: string, text: string): Rules {
    const known = this.#below.get(folder);
    if (known?.text === text) return known.rules;
    const lines = text.replace(/^\uFEFF/gm, "").split(/\r?\n/);
    const own = lines.filter((line) => line.trim() && !line.startsWith("#")).map((line) => rebased(folder, line));
    const rules = new Rules([...this.#lines, ...own], this.#last);
    this.#below.set(folder, { text, rules });
    return rules;
  }
}

/** A pattern that matches this path alone. */
export function literal(path: string): string {
  return `/${path.replace(/[\\*?[\]]/g, "\\$&")}`;
}

/** A line of the folder's .gitignore, as it would be written in the top one. */
function rebased(folder: string, line: string): string {
  if (!folder) return line;
  const not = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(not.length);
  const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
  return `${not}${literal(folder)}/${isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}
