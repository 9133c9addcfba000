import { readdirSync, statSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { vi } from "vitest";

/** Breaks the connection once the download in LACUNA_CACHE has this size. A break drops bytes that were not yet read. */
export async function cutOnceSaved(response: ServerResponse, bytes: number): Promise<void> {
  const cache = process.env.LACUNA_CACHE!;
  const hasSize = (name: string) => statSync(join(cache, name), { throwIfNoEntry: false })?.size === bytes;
  const isSaved = () => readdirSync(cache, { recursive: true, encoding: "utf8" }).some(hasSize);
  await vi.waitUntil(isSaved, { timeout: 30_000, interval: 5 });
  response.destroy();
}
