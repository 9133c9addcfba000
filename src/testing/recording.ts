// The file that `record` writes and `replay` reads.
import { createHash } from "node:crypto";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ModelReply, ModelRequest } from "../models/model.ts";
import { readTextFile } from "../values/decode.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import { textOf } from "./request.ts";

export interface Turn {
  /** An earlier turn whose request this one begins with, so that a history is stored once. */
  after?: number;
  request: string[];
  /** One of these two. A prompt that did not fit is kept because the call went on from it. */
  reply?: ModelReply;
  overflow?: string;
}

export interface Recording {
  version: 1;
  model: string;
  contextTokens?: number | undefined;
  turns: Turn[];
}

/** A request as the texts that must match on replay. Ids and provider options are left out, and media is hashed. */
export function blocksOf({ system, tools, schema, settings, messages }: ModelRequest): string[] {
  const { reasoning, temperature, maxOutputTokens } = settings;
  const head = JSON.stringify({ reasoning, temperature, maxOutputTokens, tools, schema });
  const said = messages.map((message) => {
    const media = message.role === "user" ? message.parts.filter((part) => part.type === "media") : [];
    const hashes = media.map(({ data }) => `\nsha256 ${createHash("sha256").update(data).digest("hex").slice(0, 16)}`);
    return `${message.role}: ${textOf(message)}${hashes.join("")}`;
  });
  return withoutKeys([`system: ${system}`, `options: ${head}`, ...said].map((block) => block.replaceAll("\r\n", "\n")));
}

/** Replaces the value of each secret in the environment with its name, since a cell may print one. */
export function withoutKeys<T>(data: T): T {
  let json = JSON.stringify(data);
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (!/(KEY|TOKEN|SECRET|PASSWORD)$/i.test(name) || value.trim().length < 12) continue;
    json = json.replaceAll(JSON.stringify(value.trim()).slice(1, -1), () => `[${name.replace(/\W/g, "_")}]`);
  }
  return JSON.parse(json);
}

/** How many blocks two requests have in common at their start. */
export function sharedLength(a: readonly string[], b: readonly string[]): number {
  const at = a.findIndex((block, index) => block !== b[index]);
  return at < 0 ? a.length : at;
}

export function save(path: string, recording: Recording): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    // Renamed into place, so that a killed test leaves a whole file.
    writeFileSync(`${path}.part`, `${JSON.stringify(recording, null, 2)}\n`);
    renameSync(`${path}.part`, path);
  } catch (cause) {
    throw new LacunaError("invalid", `The recording could not be written to ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads a recording, and gives each turn its whole request. */
export function load(path: string): Recording {
  const refuse = (problem: string): never => {
    throw new LacunaError("invalid", `${path} cannot be replayed: ${problem}. Make it again with record(model, path).`);
  };
  let recording: Recording | null = null;
  try {
    recording = JSON.parse(readTextFile(path));
  } catch (error) {
    if (error instanceof LacunaError) throw error;
    refuse(messageOf(error));
  }
  if (recording?.version === undefined) return refuse("it is not a recording");
  if (recording.version !== 1)
    refuse(`it has version ${JSON.stringify(recording.version)}, and this Lacuna reads version 1`);
  if (!Array.isArray(recording.turns)) refuse("it has no turns");
  const turns: Turn[] = [];
  for (const turn of recording.turns) {
    const start = turn?.after === undefined ? [] : turns[turn.after]?.request;
    const answered = typeof turn?.overflow === "string" || isReply(turn?.reply);
    if (!start || !answered || !Array.isArray(turn.request)) return refuse(`turn ${turns.length + 1} is damaged`);
    turns.push({ ...turn, request: [...start, ...turn.request.map(String)] });
  }
  return { ...recording, turns };
}

function isReply(reply: ModelReply | undefined): boolean {
  if (!Array.isArray(reply?.parts) || !reply.usage || !/^(stop|length|filter)$/.test(reply.finish)) return false;
  return reply.parts.every((part) => {
    if (part?.type === "call") return [part.id, part.name, part.input].every((field) => typeof field === "string");
    return /^(text|reasoning)$/.test(part?.type) && typeof part.text === "string";
  });
}
