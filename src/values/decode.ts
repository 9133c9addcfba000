// The one place where the bytes of a file become text. Nothing is guessed, since a wrong guess garbles silently.
import { readFileSync } from "node:fs";
import { LacunaError } from "./errors.ts";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** UTF-8, unless the first two bytes are UTF-16's byte order mark. */
export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** Takes a file's chunks in order, and gives their text without the BOM. */
export type Decoder = (chunk: Uint8Array, options?: { more: boolean }) => string;

/** The file seems to be text, but in a code page or with damaged bytes. */
export class EncodingError extends LacunaError {}

const advice = 'Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8"), or convert it with iconv.';

/** A decoder that refuses what is not Unicode text. `name` is the file, as the message should call it. */
export function decoderFor(name: string, firstChunk: Uint8Array): Decoder {
  const decoder = new TextDecoder(encodingOf(firstChunk), { fatal: true });
  return (chunk, options) => {
    try {
      const text = decoder.decode(chunk, { stream: options?.more ?? false });
      // UTF-16 without a BOM can be valid UTF-8, with a NUL after each letter.
      if (!text.includes("\0")) return text;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const message = `${name} is not UTF-8 text: it is in another encoding, or damaged. ${advice}`;
      if (!chunk.includes(0)) throw new EncodingError("invalid", message);
    }
    const why = "With its NUL bytes it is not text, or else UTF-16 without a BOM";
    throw new LacunaError("invalid", `${name} is not UTF-8 text. ${why}. ${advice}`);
  };
}

/** The text of UTF-8, or of UTF-16 with a BOM. Anything else is `invalid`. */
export function decodeText(bytes: Uint8Array, name: string): string {
  return decoderFor(name, bytes)(bytes);
}

export function readTextFile(path: string): string {
  return decodeText(readFileSync(path), path);
}

/** With LF in place of Windows' and old Macs' line ends. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}
