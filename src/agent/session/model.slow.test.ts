import { join } from "node:path";
import { describe, test } from "vitest";
import { noPostgres, postgresUrl } from "../../../test/support/postgres.ts";
import { inChildProcess, inThisProcess, rerunAtRandom } from "../../../test/support/state/rerun.ts";
import { walkAtRandom } from "../../../test/support/state/walk.ts";
import { tempDir } from "../../../test/support/temp.ts";

const stores = { SQLite: async () => join(tempDir(), "sessions.db"), PostgreSQL: postgresUrl };

for (const [name, fresh] of Object.entries(stores)) {
  describe.skipIf(name === "PostgreSQL" && noPostgres)(name, () => {
    test("random steps give the reference's state or its error", async () => {
      await walkAtRandom(await fresh(), { seed: 2, numRuns: 100 });
    });

    test("so they do with cells in the sandbox", async () => {
      await walkAtRandom(await fresh(), { seed: 3, numRuns: 30, sandbox: true });
    });

    test("a program with keys that is killed at any write ends as one that ran once", async () => {
      await rerunAtRandom(await fresh(), inThisProcess, { seed: 2, numRuns: 60 });
    });

    test("so does one whose process is killed", async () => {
      await rerunAtRandom(await fresh(), inChildProcess, { seed: 3, numRuns: 2 });
    });
  });
}
