import type { Embedding } from "../../runtime.ts";

/** What differs between the guest in a process and the guest in QuickJS. */
export interface Platform extends Pick<Embedding, "import" | "require" | "awaiting" | "iterating" | "beforeHalt"> {
  send(line: string): void;
  /** Blocks until the host answers. */
  receive(): string;
  /** How many stack frames the handling of one answer may need. */
  spareFrames: number;
  collectGarbage(): void;
  /** A blob's contents, at once. */
  bytesOf(blob: Blob): Uint8Array;
}

export let platform: Platform;

export function usePlatform(given: Platform): void {
  platform = given;
}
