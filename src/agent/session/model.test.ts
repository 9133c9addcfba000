import { join } from "node:path";
import { test } from "vitest";
import { inThisProcess, rerunAtRandom } from "../../../test/support/state/rerun.ts";
import { walkAtRandom } from "../../../test/support/state/walk.ts";
import { tempDir } from "../../../test/support/temp.ts";

test("random writes, calls, kills, replicas and deploys give the reference's state or its error", async () => {
  await walkAtRandom(join(tempDir(), "sessions.db"), { seed: 1, numRuns: 30 });
});

test("a program with keys that is killed at any write ends as one that ran once", async () => {
  await rerunAtRandom(join(tempDir(), "sessions.db"), inThisProcess, { seed: 1, numRuns: 15 });
});
