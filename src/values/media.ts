import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { decodeText, encodingOf } from "./decode.ts";
import { LacunaError } from "./errors.ts";
import type { MediaPart } from "./message.ts";

/** The largest request that the listed providers all accept is about this size. */
const maxBytes = 20 * 1024 * 1024;

const signatures: [mediaType: string, start: RegExp][] = [
  ["image/png", /^89504e47/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^47494638/],
  ["image/webp", /^52494646.{8}57454250/],
  ["application/pdf", /^255044462d/],
];

function sniff(bytes: Uint8Array): string | undefined {
  const head = Buffer.from(bytes.subarray(0, 12)).toString("hex");
  return signatures.find(([, start]) => start.test(head))?.[0];
}

/** A PNG, JPEG, GIF or WebP picture, which a model can see. */
export class Image {
  readonly bytes: Uint8Array;
  readonly mediaType: string;
  readonly name: string | undefined;

  constructor(bytes: Uint8Array, name?: string) {
    const mediaType = bytes instanceof Uint8Array ? sniff(bytes) : undefined;
    if (!mediaType?.startsWith("image/")) {
      throw new LacunaError("invalid", `${name ?? "The data"} is not the bytes of a PNG, JPEG, GIF or WebP image.`);
    }
    this.bytes = bytes;
    this.mediaType = mediaType;
    this.name = name;
  }

  static async fromFile(path: string | URL): Promise<Image> {
    return new Image(await readFile(path), basename(path instanceof URL ? fileURLToPath(path) : path));
  }
}

export type Media = Image | Blob;

export function isMedia(value: unknown): value is Media {
  return value instanceof Image || value instanceof Blob;
}

/** Whether a file of this type is sent to a model as text. */
export function isTextType(mediaType: string): boolean {
  return /^text\/|[/+](json|x-ndjson|jsonl|xml|yaml|x-yaml|toml|javascript|typescript|sql|x-sh)$/.test(mediaType);
}

export function canBeShown(mediaType: string): boolean {
  return isTextType(mediaType) || signatures.some(([known]) => known === mediaType);
}

export async function toMediaPart(media: Media): Promise<MediaPart> {
  const name = "name" in media && typeof media.name === "string" ? media.name : undefined;
  const size = media instanceof Image ? media.bytes.length : media.size;
  if (size > maxBytes) {
    throw new LacunaError("limit", `${name ?? "The file"} has ${size} bytes; at most ${maxBytes} can be sent.`);
  }
  const bytes = media instanceof Image ? media.bytes : new Uint8Array(await media.arrayBuffer());
  const stated = media instanceof Image ? media.mediaType : media.type.split(";")[0];
  const isBinary = encodingOf(bytes) === "utf-8" && bytes.includes(0);
  const mediaType = stated || sniff(bytes) || (isBinary ? "application/octet-stream" : "text/plain");
  // A file in another encoding is refused here, before it is logged.
  if (isTextType(mediaType)) decodeText(bytes, name ?? "The file");
  return { type: "media", mediaType, data: Buffer.from(bytes).toString("base64"), ...(name && { name }) };
}
