// What counts as saying the same, which is the only reason for which a record leaves recall unasked.
import type { Database } from "../log/sqlite.ts";

const wording = (text: string): string =>
  text
    .normalize("NFC")
    .trim()
    .replace(/(?<=[\p{L}\p{N}\p{M}])[.。]$/u, "");

/** Only a final full stop and surrounding space may differ. Case or a comma can change a fact: "10 Mb", "No, refunds". */
export const saySame = (a: string, b: string): boolean => wording(a) === wording(b);

/** With each record come the texts, present and earlier, of those that it was merged into. */
const archivedUnasked = `SELECT seq, archived, text, (
    SELECT json_group_array(text) FROM (
      SELECT kept.text FROM links JOIN records kept ON kept.seq = origin
        WHERE target = records.seq AND relation = 'supersedes'
      UNION ALL SELECT history.text FROM links JOIN history ON record = origin
        WHERE target = records.seq AND relation = 'supersedes')
  ) AS kept FROM records WHERE archived IN ('faded', 'merged')`;

/** Files and exports of 0.1.0 hold records that were archived for their age, or for being merely alike. They come back. */
export function reviveLost(db: Database): void {
  const lost = (): number[] =>
    db
      .all<{ seq: number; archived: string; text: string; kept: string }>(archivedUnasked)
      .filter(({ archived, text, kept }) => archived === "faded" || !JSON.parse(kept).some(saySame.bind(null, text)))
      .map(({ seq }) => seq);
  if (lost().length === 0) return;
  db.transaction(() => {
    const seqs = JSON.stringify(lost());
    const among = "IN (SELECT value FROM json_each(?))";
    db.run(`UPDATE records SET archived = NULL WHERE seq ${among}`, seqs);
    db.run(`UPDATE OR REPLACE links SET relation = 'related' WHERE relation = 'supersedes' AND target ${among}`, seqs);
  });
}
