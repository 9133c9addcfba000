// Files that the user names in a message.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { CombinedAutocompleteProvider, fuzzyFilter, type SlashCommand } from "@mariozechner/pi-tui";
import { local } from "../../../environment/local.ts";
import { listFiles } from "../../../tools/files/list.ts";
import { Image } from "../../../values/media.ts";

const mostOffered = 30;

/** The library's own completion of `@` needs the program fd, which few machines have. */
export class Completion extends CombinedAutocompleteProvider implements AsyncDisposable {
  readonly #host: ReturnType<typeof local>;
  #paths: string[] = [];

  constructor(commands: SlashCommand[], folder: string) {
    super(commands, folder);
    this.#host = local({ workspace: folder });
  }

  /** Lists the files again. A folder that cannot be listed has no completion. */
  async refresh(): Promise<void> {
    const paths = await listFiles(this.#host, ".").catch(() => []);
    this.#paths = paths.filter((path) => !/[\p{Cc}"]/u.test(path));
  }

  override getSuggestions(
    lines: string[],
    line: number,
    column: number,
  ): ReturnType<CombinedAutocompleteProvider["getSuggestions"]> {
    const [, prefix, words = ""] = /(?:^|\s)(@"?([^\s"]*))$/.exec(lines[line]?.slice(0, column) ?? "") ?? [];
    if (prefix === undefined) return super.getSuggestions(lines, line, column);
    // With a list open, Enter would complete the name once more, and not send the message.
    if (this.#paths.includes(words)) return null;
    const exact = this.#paths.filter((path) => path.toLowerCase().includes(words.toLowerCase()));
    const found =
      exact.length > 0 ? exact.sort((a, b) => a.length - b.length) : fuzzyFilter(this.#paths, words, String);
    const items = found
      .slice(0, mostOffered)
      .map((path) => ({ label: path, value: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
    return items.length > 0 ? { items, prefix } : null;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#host[Symbol.asyncDispose]();
  }
}

/** The pictures that are named with `@`, or by the absolute path that a terminal types when a file is dropped on it. */
export function picturesIn(text: string, folder: string): string[] {
  const words = text.matchAll(/(?<=^|[\s(])(@?)(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+?)(?=[.,;:!?)]*(?:\s|$)))/g);
  const paths = [...words].flatMap(([, at, double, single, bare = ""]) => {
    const path = (double ?? single ?? bare.replace(/\\(.)/g, "$1")).replace(/^~(?=\/)/, homedir());
    return (at || path.startsWith("/")) && /\.(png|jpe?g|gif|webp)$/i.test(path) ? resolve(folder, path) : [];
  });
  return [...new Set(paths)].filter((path) => existsSync(path));
}

export const imagesIn = (text: string, folder: string): Promise<Image[]> =>
  Promise.all(picturesIn(text, folder).map((path) => Image.fromFile(path)));
