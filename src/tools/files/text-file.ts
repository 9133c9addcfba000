import { createHash } from "node:crypto";
import { decodeText, encodingOf } from "../../values/decode.ts";

/** Puts `text` in place of the characters `from` to `to`. */
export interface Splice {
  from: number;
  to: number;
  text: string;
}

export const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

export function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** A file's text with LF line ends and no BOM, which remembers how it was stored. Only Unicode text is taken. */
export class TextFile {
  readonly text: string;
  readonly bytes: Buffer;
  readonly #path: string;
  /** With the line ends that it has on disk. */
  readonly #raw: string;

  constructor(path: string, bytes: Buffer) {
    this.bytes = bytes;
    this.#path = path;
    this.#raw = decodeText(bytes, path);
    this.text = withLf(this.#raw);
  }

  get hash(): string {
    return createHash("sha256").update(this.bytes).digest("base64url").slice(0, 12);
  }

  /** The file after these splices, which are in order. All else keeps its bytes, also where line ends are mixed. */
  spliced(splices: readonly Splice[]): TextFile {
    const crlf = this.#raw.length - this.text.length;
    const usesCrlf = crlf * 2 > countLines(this.text) - 1;
    let [offset, rawOffset] = [0, 0];
    const advance = (to: number): string => {
      const start = rawOffset;
      for (; offset < to; offset++) rawOffset += crlf > 0 && this.#raw.startsWith("\r\n", rawOffset) ? 2 : 1;
      return this.#raw.slice(start, rawOffset);
    };
    let raw = "";
    for (const { from, to, text } of splices) {
      raw += advance(from) + (usesCrlf ? text.replace(/\r?\n/g, "\r\n") : text);
      advance(to);
    }
    raw += this.#raw.slice(rawOffset);
    return new TextFile(this.#path, this.#encode(raw));
  }

  /** In this file's encoding, and with a BOM if it has one. */
  #encode(text: string): Buffer {
    const marked = text.startsWith("\uFEFF") ? text : `\uFEFF${text}`;
    const encoding = encodingOf(this.bytes);
    if (encoding === "utf-8") return Buffer.from(this.bytes.toString("utf8", 0, 3) === "\uFEFF" ? marked : text);
    const bytes = Buffer.from(marked.toWellFormed(), "utf16le");
    return encoding === "utf-16be" ? bytes.swap16() : bytes;
  }
}
