import { join } from "node:path";
import { replay } from "lacuna/testing";
import { expect, test } from "vitest";
import { Teller } from "./fixtures/v1/teller.ts";
import { copyOf, expectNewerRefused, fixture } from "./support.ts";

// Its prompts have the first release's wording.
test("a recording of format 1 replays a predict and an act", async () => {
  await using teller = new Teller({ model: replay(fixture("recording.json")) });
  expect(await teller.total([3, 4])).toBe(17);
  const receipt = await teller.read("Tea, 2.50, 2 January 2026");
  expect(receipt).toEqual({ kind: "sale", cents: 250, day: new Date("2026-01-02T00:00:00Z") });
});

test("a newer recording is refused", async () => {
  const path = join(copyOf("recording.json"), "recording.json");
  await expectNewerRefused(path, () => replay(path));
});
