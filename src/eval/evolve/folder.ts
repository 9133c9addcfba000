import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { newerFormat } from "../../log/sqlite.ts";
import { readTextFile } from "../../values/decode.ts";
import { lockFile } from "../../values/lock.ts";
import { withoutSecrets } from "../../values/secrets.ts";
import { noUsage, type Usage } from "../../values/usage.ts";
import { isRecord, parseJson } from "../data/records.ts";
import { mustMatch, withLaterOptions } from "../folder/manifest.ts";
import { refusal } from "../request/check.ts";
import type { RunRequest } from "../request/request.ts";
import type { Program } from "./confined/modules.ts";
import type { Search } from "./search.ts";

const format = 1;
const name = "evolution.json";

export interface State extends Search {
  format: number;
  identity: Record<string, unknown>;
  /** What the proposer used. Each run's folder has its own total. */
  proposing: Usage;
}

export function readState(folder: string): State | undefined {
  const path = join(folder, name);
  if (!existsSync(path)) return undefined;
  const state = parseJson(readTextFile(path), path);
  if (isRecord(state) && Number(state.format) > format) throw newerFormat(path, Number(state.format), format);
  if (isRecord(state) && state.format === format && Array.isArray(state.history)) return state as unknown as State;
  throw refusal(`${path} is not the record of an evolution. Choose another --out.`);
}

export function writeState(folder: string, state: State): void {
  writeFileAtomic.sync(join(folder, name), `${JSON.stringify(state, null, 2)}\n`);
}

/** Starts an evolution in the folder or takes up the one that is there, and holds it until `unlock`. */
export function openFolder(
  folder: string,
  setup: Pick<State, "identity" | "alpha" | "rounds"> & { program: Program; target: { file: string }; run: RunRequest },
): { state: State; unlock(): void } {
  mkdirSync(folder, { recursive: true });
  const names = readdirSync(folder);
  if (!names.includes(name) && names.some((other) => !other.startsWith(".") && !other.startsWith(name))) {
    throw refusal(`${folder} is not empty, and holds no evolution. Choose another --out.`);
  }
  const unlock = lockFile(join(folder, ".lock"), folder);
  try {
    const { alpha, rounds, program, target } = setup;
    const identity = withoutSecrets(setup.identity);
    const original = program.files.get(target.file) ?? "";
    const saved = readState(folder);
    // One that was refused before its first run must not stand in the way of the mended request.
    const state = (names.includes("runs") && saved) || {
      format,
      identity,
      alpha,
      rounds,
      original,
      history: [],
      proposing: noUsage,
    };
    mustMatch(
      withLaterOptions(state.identity, identity, setup.run),
      identity,
      `${folder} holds another evolution`,
      "Choose another --out, or undo the change.",
    );
    writeState(folder, state);
    return { state, unlock };
  } catch (error) {
    unlock();
    throw error;
  }
}
