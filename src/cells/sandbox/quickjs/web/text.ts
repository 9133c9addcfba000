import { concat, fromBase64, toBase64, viewOf } from "./bytes.ts";
import { typeError } from "./define.ts";
import { native } from "./native.ts";

export class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return fromBase64(native("encode", `${text}`, "utf8"));
  }

  encodeInto(text: unknown, target: unknown): { read: number; written: number } {
    if (typeof text !== "string" || !(target instanceof Uint8Array)) {
      throw typeError("ERR_INVALID_ARG_TYPE", "encodeInto takes a string and a Uint8Array.");
    }
    const { read, base64 } = native("encodeInto", text, target.length);
    const bytes = fromBase64(base64);
    target.set(bytes);
    return { read, written: bytes.length };
  }
}

/** Node keeps no decoder between calls, so chunks that end within a character are sent again with the next one. */
interface Stream {
  chunks: Uint8Array[];
  /** How much text `chunks` have given already. */
  given: number;
  isPastStart: boolean;
}

export class TextDecoder {
  readonly #encoding: string;
  readonly #fatal: boolean;
  readonly #ignoreBOM: boolean;
  #stream: Stream | undefined;

  constructor(label: unknown = "utf-8", options?: { fatal?: unknown; ignoreBOM?: unknown }) {
    this.#encoding = native("decoderEncoding", `${label}`);
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#fatal;
  }

  get ignoreBOM(): boolean {
    return this.#ignoreBOM;
  }

  decode(input: unknown = new Uint8Array(), options?: { stream?: unknown }): string {
    const { chunks = [], given = 0, isPastStart = false } = this.#stream ?? {};
    const bytes = concat([...chunks, viewOf(input)]);
    const goesOn = Boolean(options?.stream);
    const keepsBOM = this.#ignoreBOM || isPastStart;
    this.#stream = undefined;
    const { decoded, atRest } = native("decodeText", toBase64(bytes), this.#encoding, this.#fatal, keepsBOM, goesOn);
    if (goesOn) {
      this.#stream = atRest
        ? { chunks: [], given: 0, isPastStart: isPastStart || bytes.length > 0 }
        : { chunks: [bytes], given: decoded.length, isPastStart };
    }
    return decoded.slice(given);
  }
}
