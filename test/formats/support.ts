// These tests use only what users can: `lacuna`, `lacuna/*` and the command. So they hold however the code is arranged.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { tempDir } from "../support/temp.ts";

export const fixture = (name: string): string => fileURLToPath(new URL(`fixtures/v1/${name}`, import.meta.url));

/** A new folder with copies of these fixtures, since opening one may write to it. */
export function copyOf(...names: string[]): string {
  const folder = tempDir();
  for (const name of names) cpSync(fixture(name), join(folder, name), { recursive: true });
  return folder;
}

/** Marks a SQLite file, or a file of JSON or JSON Lines, as format 99. */
export function makeNewer(path: string): void {
  const bytes = readFileSync(path);
  // SQLite's header holds `user_version` at byte 60.
  if (path.endsWith(".db")) bytes.writeInt32BE(99, 60);
  writeFileSync(
    path,
    path.endsWith(".db") ? bytes : `${bytes}`.replace(/("(?:format|version)": ?)[12]\b/, (_, key) => `${key}99`),
  );
}

/** What a refusal of format 99 must say: which format it met, and what to do. */
export const refusal = /(format|version) 99\b.*(Upgrade Lacuna|again)/s;

export async function expectNewerRefused(path: string, open: () => unknown): Promise<void> {
  makeNewer(path);
  const before = readFileSync(path);
  await expect(async () => open()).rejects.toThrow(refusal);
  expect(readFileSync(path).equals(before)).toBe(true);
}
