// People's notes on turns. They have a file of their own, so that a log holds only what happened.
import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { newerFormat } from "../log/sqlite.ts";
import { object, parsed } from "../trace/loose.ts";
import { readTextFile } from "../values/decode.ts";
import { LacunaError, messageOf } from "../values/errors.ts";
import { type Note, sameLog } from "./api.ts";

const format = 1;
const name = z.string().optional();

export const noteSchema = z
  .object({
    session: name,
    task: name,
    repeat: name,
    seq: z.int().min(1),
    time: z.number(),
    text: z.string().max(20_000),
  })
  .refine(({ session, task }) => (session === undefined) !== (task === undefined), "about a session or a task");

const fileSchema = z.object({ format: z.literal(format), notes: z.array(noteSchema) });

export function readNotes(path: string): Note[] {
  if (!existsSync(path)) return [];
  const json = parsed(readTextFile(path));
  const version = Number(object(json).format);
  if (version > format) throw newerFormat(`The notes file ${path}`, version, format);
  const notes = fileSchema.safeParse(json).data?.notes;
  if (notes) return notes;
  throw new LacunaError("invalid", `${path} is not a file of notes, and was left as it is. Mend it or move it away.`);
}

/** Replaces the turn's note, or removes it if the text is empty. Gives the notes of that log. */
export function writeNote(path: string, note: Note): Note[] {
  const notes = readNotes(path).filter(
    (old) => !(sameLog(old, note) && old.seq === note.seq && old.time === note.time),
  );
  if (note.text.trim()) notes.push(note);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, `${JSON.stringify({ format, notes }, null, 2)}\n`);
  } catch (cause) {
    const message = `The note could not be saved in ${path} (${messageOf(cause)}). Check that its folder is writable.`;
    throw new LacunaError("invalid", message, { cause });
  }
  return notes.filter((one) => sameLog(one, note));
}
