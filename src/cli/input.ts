import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { decodeText, withLineFeeds } from "../values/decode.ts";
import { messageOf } from "../values/errors.ts";
import { UsageError } from "./usage.ts";

/** The text of an `@file` argument, with LF line ends. `-` is stdin. */
export async function readInput(path: string): Promise<string> {
  const name = path === "-" ? "Standard input" : path;
  const bytes = await (path === "-" ? buffer(process.stdin) : readFile(path)).catch((error: unknown) => {
    throw new UsageError(`${name} cannot be read: ${messageOf(error)}`);
  });
  try {
    return withLineFeeds(decodeText(bytes, name));
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}
