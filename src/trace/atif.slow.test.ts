import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withSamples } from "../../test/support/samples.ts";
import { sharedData } from "../../test/support/shared.ts";
import { adderEvents, conversations } from "./fixtures/records.ts";
import { validateAtif } from "./fixtures/validate.ts";
import { importTrajectories, toAtif } from "./index.ts";

describe.skipIf(!process.env.LACUNA_TEST_PYTHON)("PyPI's atif", () => {
  test("accepts a real call with a job and a subagent, and refuses an unknown key", async () => {
    const trajectory = toAtif({ format: "events", events: await adderEvents() }, { session: "s" });
    expect(validateAtif([trajectory])).toEqual([]);
    expect(validateAtif([{ ...trajectory, score: 1 }])).toHaveLength(1);
  });

  test("accepts what comes of a thousand unruly conversations", () => {
    const samples = fc.sample(conversations, { seed: 7, numRuns: 1000 });
    expect(validateAtif(samples.map((messages) => toAtif({ format: "messages", messages })))).toEqual([]);
  });

  const folders = ["swe-agent-trajectories", "tau-bench-airline"].flatMap((name) => sharedData(name) ?? []);
  withSamples(folders.length === 2)("accepts the imported public trajectories", () => {
    const files = folders.flatMap((folder) =>
      readdirSync(folder, { recursive: true }).flatMap((name) =>
        /\.(traj|json)$/.test(String(name)) ? `${folder}/${name}` : [],
      ),
    );
    const trajectories = files.flatMap((file) => importTrajectories(readFileSync(file, "utf8")));
    expect(trajectories).toHaveLength(24);
    expect(validateAtif(trajectories)).toEqual([]);
  });
});
